"""Biopac AcqKnowledge (`.acq`). bioread reads the headers; samples are read a channel at a time."""

import io
import logging
import math
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import bioread
import numpy as np
from bioread.data_reader import sample_pattern

from monitor.contract.streams import Floats, Ints, Recording
from monitor.errors import MonitorError, reading
from monitor.inputs.files.channels import channel, interpret
from monitor.inputs.files.frames import CHANNEL_BYTES, Frames, scaled
from monitor.inputs.files.tracks import MAX_CHANNELS, Contents, Steady

MAX_PATTERN = 4_000_000  # channels times the samples after which their order repeats
MAX_HEADER_READS = 20_000  # a marker takes two
_WRAP = 2**32
_CLOCK = "the file's start time and rate"

logging.getLogger("bioread").disabled = True  # what it would log is raised or noted here


class _Rationed(io.BufferedReader):
    """A file that ends after so many reads, since a damaged count can send bioread in circles."""

    reads = 0

    def read(self, size: int | None = -1) -> bytes:
        self.reads += 1
        if self.reads > MAX_HEADER_READS:
            raise EOFError
        return super().read(size)


def read(path: Path) -> Recording:
    with _Rationed(io.FileIO(path)) as file:
        try:
            reader = bioread.reader_for_streaming(file)
            _check(reader, path.stat().st_size)
        except Exception as error:  # bioread lets any kind through
            raise MonitorError(f"{path} is not a whole AcqKnowledge file: {error}.") from None
    contents, channels = Contents(path, _CLOCK), reader.datafile.channels
    for index, found in enumerate(channels):
        chunks = partial(_unpacked if reader.is_compressed else _interleaved, path, reader, index)
        timing = Steady.unbroken(found.samples_per_second, found.point_count)
        info = channel(found.name, found.units, index)
        contents.tracks.append(timing.track(info, partial(_values, chunks, found), _CLOCK))
    _read_markers(reader.datafile, contents)
    interpret(contents)
    return contents.recording()


def _check(reader: Any, size: int) -> None:
    if reader.datafile is None:
        raise ValueError("its headers cannot be read")
    channels = reader.datafile.channels
    dividers = [found.frequency_divider for found in channels]
    if (
        not 0 < len(channels) <= MAX_CHANNELS
        or not 1e-3 < reader.samples_per_second < 1e7
        or min(dividers) < 1
        or min(found.point_count for found in channels) < 0
        or math.lcm(*dividers) * len(channels) > MAX_PATTERN
    ):
        raise ValueError("its channels' rates or lengths are impossible")
    packed = reader.datafile.channel_compression_headers or ()
    if reader.data_start_offset + reader.data_length > size or (
        reader.is_compressed and len(packed) != len(channels)
    ):
        raise ValueError("it is cut short")


def _values(chunks: Callable[[], Iterable[Any]], found: Any) -> Iterator[Floats]:
    for chunk in chunks():
        if len(raw := np.frombuffer(chunk, found.dtype)):
            yield scaled(raw, found.raw_scale_factor, found.raw_offset)


def _interleaved(path: Path, reader: Any, index: int) -> Iterator[Any]:
    """A channel's bytes. Slower channels skip turns, and each drops out when it has ended."""
    channels = reader.datafile.channels
    order = sample_pattern([found.frequency_divider for found in channels])
    owners: Ints = order.repeat(np.array([found.sample_size for found in channels])[order])
    left = np.array([found.data_length for found in channels])
    start = reader.data_start_offset
    while left[index]:
        shares = np.bincount(owners, minlength=len(left))
        count, frame = int((left[shares > 0] // shares[shares > 0]).min()), owners
        if count == 0:  # a frame in which some channel ends
            kept = [np.flatnonzero(owners == owner)[:rest] for owner, rest in enumerate(left)]
            count, frame = 1, owners[np.sort(np.concatenate(kept))]
        yield from Frames(path, start, len(frame), count).read(np.flatnonzero(frame == index))
        start += count * len(frame)
        left -= count * np.bincount(frame, minlength=len(left))
        owners = owners[left[owners] > 0]


def _unpacked(path: Path, reader: Any, index: int) -> Iterator[bytes]:
    header, found = (
        reader.datafile.channel_compression_headers[index],
        reader.datafile.channels[index],
    )
    unpacker, left, data = zlib.decompressobj(), found.data_length, b""
    with reading(path), path.open("rb") as file:
        file.seek(header.compressed_data_offset)
        while left:
            packed = unpacker.unconsumed_tail or file.read(CHANNEL_BYTES)
            try:
                data += unpacker.decompress(packed, min(left - len(data), CHANNEL_BYTES))
            except zlib.error as error:
                raise MonitorError(f"{found.name} in {path} is damaged: {error}.") from None
            whole = len(data) - len(data) % found.sample_size
            if not whole and (unpacker.eof or not packed):
                raise MonitorError(f"{found.name} in {path} is cut short.")
            yield data[:whole]
            data, left = data[whole:], left - whole


def _read_markers(datafile: Any, contents: Contents) -> None:
    if (markers := datafile.event_markers) is None:
        contents.notes.append("Its markers cannot be read.")
        return
    segments = [marker for marker in markers if marker.type_code == "apnd"]
    if segments and segments[0].date_created_utc:
        contents.unix_offset_s = segments[0].date_created_utc.timestamp()
    if len(segments) > 1:
        contents.notes.append(f"Its {len(segments)} segments are joined, without their pauses.")
    samples = np.array([marker.sample_index for marker in markers], np.int64)
    if segments and datafile.is_compressed:
        # A compressed file counts from elsewhere, but its first segment still begins at 0.
        samples = (samples - segments[0].sample_index) % _WRAP
    stamps = samples / datafile.samples_per_second
    end_s = max(track.end_s or 0.0 for track in contents.tracks)
    if (outside := (stamps < 0) | (stamps > end_s + 1)).any():
        contents.notes.append(
            f"{outside.sum()} markers lie outside the recording, and are left out."
        )
    contents.mark(np.where(outside, np.nan, stamps), [m.text or m.type or "" for m in markers])
