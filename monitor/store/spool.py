"""Samples that were costly to get, kept for reading again without holding them in memory."""

import tempfile
import weakref
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from monitor.contract.streams import Floats, Samples, StreamInfo, Track

IN_MEMORY_BYTES = 1_000_000
BLOCK_BYTES = 1_000_000


class Spool:
    """Keeps samples: past a megabyte, in a nameless file that only its owner can read."""

    def __init__(self, info: StreamInfo) -> None:
        self.info = info
        self.count = 0
        self._start_s, self._end_s = np.inf, -np.inf
        self._row_bytes = 8 * (1 + len(info.labels))
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, stamps: Floats, values: ArrayLike) -> None:
        if not len(stamps):
            return
        rows = np.empty((len(stamps), self._row_bytes // 8))
        rows[:, 0], rows[:, 1:] = stamps, np.reshape(values, (len(stamps), -1))
        self._file.seek(0, 2)
        self._file.write(rows.data)
        self._start_s = np.fmin.reduce(stamps, initial=self._start_s)
        self._end_s = np.fmax.reduce(stamps, initial=self._end_s)
        self.count += len(stamps)

    def track(self, clock: str) -> Track:
        placed = self._start_s <= self._end_s
        start_s, end_s = (float(self._start_s), float(self._end_s)) if placed else (None, None)
        return Track(self.info, self.count, start_s, end_s, self._blocks, clock)

    def _blocks(self) -> Iterator[Samples]:
        step = BLOCK_BYTES // self._row_bytes
        for first in range(0, self.count, step):
            rows = np.empty((min(step, self.count - first), self._row_bytes // 8))
            self._file.seek(first * self._row_bytes)
            self._file.readinto(rows.data)
            yield Samples(self.info.id, rows[:, 0], rows[:, 1:])


def marker_track(id: int, name: str, stamps: ArrayLike, texts: list[str], clock: str) -> Track:
    """A track of markers. They are few, so they stay in memory."""
    info = StreamInfo(id, name, "Markers", ("text",), ("",), format="string")
    block = Samples(id, np.array(stamps, dtype=np.float64), np.array(texts, dtype=object)[:, None])
    start_s, end_s = (pick(block.stamps.tolist(), default=None) for pick in (min, max))
    return Track(info, len(texts), start_s, end_s, lambda: iter([block] if texts else []), clock)
