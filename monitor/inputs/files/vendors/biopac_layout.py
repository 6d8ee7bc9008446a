"""Where the channels and markers of an AcqKnowledge file lie.

A file is a chain of sections, most of which begin with their own length: the graph's header, one
header for each channel, a section of the hardware's settings, and each channel's type of sample.
A plain file goes on with the interleaved samples, the markers and the journal. A compressed one
has the markers and the journal first, and then one zlib stream for each channel.

The old layout is in Biopac's Application Note 156. The bioread project worked out the later ones.
"""

import struct
from dataclasses import dataclass, replace
from typing import IO, Any, NamedTuple

import numpy as np

from monitor.inputs.files.tracks import MAX_CHANNELS, MAX_MARKERS

# The file revisions at which the layout changed, named by the release of AcqKnowledge.
V3_5, V3_7, V3_8, V4_0, V4_2, V4_2_LATE, V4_3, V4_4 = 36, 38, 41, 61, 108, 121, 124, 128
MAX_GAP = 4096  # bytes of unknown use, which some files have before the types of sample
_SAMPLE_TYPES = {(8, 0): "f8", (8, 1): "f8", (2, 2): "i2"}  # by size and code
_JOURNAL_TAG = b"\x44\x33\x22\x11"


@dataclass(frozen=True)
class Channel:
    name: str
    unit: str
    count: int
    divider: int  # of the file's rate
    gain: float
    offset: float
    dtype: np.dtype[Any]
    zlib_at: int = 0

    @property
    def size(self) -> int:
        return self.count * self.dtype.itemsize


class Marker(NamedTuple):
    sample: int  # at the file's rate
    text: str
    type: str
    created_unix_s: float | None


@dataclass(frozen=True)
class Layout:
    rate_hz: float
    channels: list[Channel]
    samples_at: int | None  # None in a compressed file
    markers: list[Marker] | None  # None if they are damaged


def read_layout(file: IO[bytes]) -> Layout:
    """Read all but the samples. A `ValueError` says what is wrong with the file."""
    acq = _Sections(file)
    graph_size, count, interval_ms = acq.at(6, "ih4xd")
    if not 0 < count <= MAX_CHANNELS or not 1e-4 < interval_ms < 1e6:
        raise ValueError("its rate or its number of channels is impossible")
    compressed = acq.revision >= V3_8 and acq.at(1936 if acq.old else 972, "i") != (0,)
    place = graph_size
    for _ in range(acq.at(2398, "h")[0] if acq.revision >= V4_3 else 0):
        place += acq.at(place, "I")[0]
    channels, place = acq.channels(place, count, compressed)
    if compressed:
        markers, place = acq.markers(place)
        channels = acq.with_zlib_places(channels, acq.after_journal(place, len(markers)))
        return Layout(1000 / interval_ms, channels, None, markers)
    end = place + sum(channel.size for channel in channels)
    acq.at(end, "")
    try:
        return Layout(1000 / interval_ms, channels, place, acq.markers(end)[0])
    except ValueError:
        return Layout(1000 / interval_ms, channels, place, None)


class _Sections:
    """Reads each kind of section in the file's byte order and revision."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._size = file, file.seek(0, 2)
        self._order = "<"
        if self.at(2, "I")[0] > 0xFFFF:  # a revision is a small number
            self._order = ">"
        self.revision: int = self.at(2, "I")[0]
        self.old = self.revision < V4_0

    def at(self, place: int, fields: str) -> tuple[Any, ...]:
        size = struct.calcsize(self._order + fields)
        if not 0 <= place <= self._size - size:
            raise ValueError("it is cut short")
        self._file.seek(place)
        return struct.unpack(self._order + fields, self._file.read(size))

    def _text(self, stored: bytes) -> str:
        return stored.partition(b"\0")[0].decode("latin-1" if self.old else "utf-8", "ignore")

    def channels(self, place: int, count: int, compressed: bool) -> tuple[list[Channel], int]:
        """The channels whose headers begin at `place`, and where their types of sample end."""
        headers = []
        for _ in range(count):
            size, name, unit, samples, gain, offset = self.at(place, "I2x40s22x20sIdd")
            divider = 1
            if self.revision >= V3_7:
                divider = self.at(place + (250 if self.old else 152), "H")[0] or 1
            headers.append((self._text(name), self._text(unit), samples, divider, gain, offset))
            place += size
        types, place = self._types(place + self.at(place, "H" if self.old else "I")[0], count)
        order = "<" if compressed else self._order
        channels = []
        for (name, unit, samples, divider, gain, offset), type in zip(headers, types, strict=True):
            if type == "f8":  # already in their unit, whatever the header says
                gain, offset = 1.0, 0.0
            dtype = np.dtype(order + type)
            channels.append(Channel(name, unit, samples, divider, gain, offset, dtype))
        return channels, place

    def _types(self, start: int, count: int) -> tuple[list[str], int]:
        for place in range(start, start + MAX_GAP):
            numbers = self.at(place, f"{2 * count}h")
            pairs = list(zip(numbers[::2], numbers[1::2], strict=True))
            if all(pair in _SAMPLE_TYPES for pair in pairs):
                return [_SAMPLE_TYPES[pair] for pair in pairs], place + 4 * count
        raise ValueError("it does not say how its samples are stored")

    def markers(self, place: int) -> tuple[list[Marker], int]:
        """The markers of the section at `place`, and where they end."""
        (count,) = self.at(place + 4, "i")
        # Each of these two revisions added 8 bytes to the section's header and to every marker.
        added = 8 * (self.revision >= V4_2_LATE) + 8 * (self.revision >= V4_4)
        if self.old:
            place += 8
            head, closing_zero = (12, 1) if self.revision >= V3_5 else (10, 0)
        else:
            place, count, head, closing_zero = place + 25 + added, count - 1, 16 + added, 0
        if not 0 <= count <= (self._size - place) // head:
            raise ValueError("its markers are damaged")
        markers = []
        for _ in range(min(count, MAX_MARKERS + 1)):
            sample, length = self.at(place, f"I{head - 6}xH")
            (text,) = self.at(place + head, f"{length}s")
            type = "" if self.old else self._text(self.at(place + 10, "4s")[0])
            created = self.at(place + 14, "Q")[0] / 1000 if self.revision >= V4_4 else None
            markers.append(Marker(sample, self._text(text), type, created))
            place += head + length + closing_zero
        return markers, place

    def after_journal(self, place: int, markers: int) -> int:
        if not self.old:
            return place + self.at(place, "I")[0]
        if self.at(place, "4s") != (_JOURNAL_TAG,):
            place += 84 + 28 * markers  # their colours
        return place + 10 + self.at(place + 6, "I")[0]

    def with_zlib_places(self, channels: list[Channel], place: int) -> list[Channel]:
        if self.old:
            place += 38 + self.at(place + 34, "I")[0]
        else:
            place += (58 if self.revision >= V4_2 else 52) + sum(self.at(place + 24, "II"))
        placed = []
        for channel in channels:
            name_size, unit_size, _, zlib_size = self.at(place + 44, "4I")
            place += 60 + name_size + unit_size
            placed.append(replace(channel, zlib_at=place))
            place += zlib_size
        self.at(place, "")
        return placed
