"""What one pass over a stream's stamps shows, in memory that grows only with its jumps."""

from typing import NamedTuple

import numpy as np

from monitor.contract.streams import Bools, Floats, Ints

# A longer step between stamps, either way, is a gap, a stray stamp or a step of the clock.
JUMP_S = 2.0
_LARGEST_STAMP = 1e19
_TRAIL_POINTS_PER_S = 4


class Runs(NamedTuple):
    """Stretches of samples with no jump inside."""

    first: Ints  # the index of each one's first sample
    size: Ints
    start_s: Floats
    end_s: Floats
    byte: Ints  # where in the file each one begins

    def cut(self, rows: Bools) -> "Runs":
        return Runs._make(column[rows] for column in self)


class Trail(NamedTuple):
    """What a clock read at some places in the file. Chunks are written as they arrive."""

    bytes: Ints
    times_s: Floats


class Survey:
    def __init__(self) -> None:
        self.count = 0
        self.disordered = 0  # stamps, within runs, that are not later than the one before
        self._last_s = np.inf
        self._starts_run: list[Bools] = []
        self._pieces: list[Runs] = []
        self._trail: list[tuple[Ints, Ints, Floats]] = []

    def add(self, stamps: Floats, chunk_bytes: Ints, chunk_lasts: Ints) -> None:
        usable = np.abs(stamps) < _LARGEST_STAMP
        indices = None if usable.all() else np.flatnonzero(usable)
        times = stamps if indices is None else stamps[indices]
        if len(times):
            steps = np.diff(times, prepend=self._last_s)
            jumps = np.abs(steps) > JUMP_S
            self.disordered += int(np.count_nonzero((steps <= 0) & ~jumps))
            self._last_s, continues, jumps[0] = times[-1], not jumps[0], True
            cuts = np.flatnonzero(jumps)
            firsts = cuts if indices is None else indices[cuts]
            spans = np.minimum.reduceat(times, cuts), np.maximum.reduceat(times, cuts)
            bytes = chunk_bytes[chunk_lasts.searchsorted(firsts)]
            counts = np.diff(cuts, append=len(times))
            self._pieces.append(Runs(self.count + firsts, counts, *spans, bytes))
            self._starts_run.append(np.arange(len(cuts)) >= continues)
            kept = usable[chunk_lasts]
            lasts = chunk_lasts[kept]
            apart = np.diff(np.floor(stamps[lasts] * _TRAIL_POINTS_PER_S), append=np.inf) != 0
            lasts = lasts[apart]
            self._trail.append((chunk_bytes[kept][apart], self.count + lasts, stamps[lasts]))
        self.count += len(stamps)

    def runs(self) -> Runs | None:
        """The stretches without a jump; None if no stamp is a number."""
        if not self._pieces:
            return None
        first, count, start_s, end_s, byte = map(np.concatenate, zip(*self._pieces, strict=True))
        cuts = np.flatnonzero(np.concatenate(self._starts_run))
        spans = np.minimum.reduceat(start_s, cuts), np.maximum.reduceat(end_s, cuts)
        return Runs(first[cuts], np.add.reduceat(count, cuts), *spans, byte[cuts])

    def trail(self) -> tuple[Ints, Trail]:
        """The last sample of each chunk: its index, its place and its stamp."""
        bytes, indices, stamps = map(np.concatenate, zip(*self._trail, strict=True))
        return indices, Trail(bytes, stamps)


def lag_s(one: Trail, other: Trail, min_points: int = 1) -> float | None:
    """How far `one` is ahead of `other` where their chunks lie side by side.

    It is good to about half the time between chunks. None if they are not interleaved, or if the
    lag is not steady, as in a file that was not written as the samples came.
    """
    if len(one.bytes) > len(other.bytes):
        lag = lag_s(other, one, min_points)
        return None if lag is None else -lag
    after = other.bytes.searchsorted(one.bytes)
    inside = (after > 0) & (after < len(other.bytes))
    if np.count_nonzero(inside) < min_points:
        return None
    after = after[inside]
    lags = one.times_s[inside] - (other.times_s[after - 1] + other.times_s[after]) / 2
    lag = median(lags)
    return lag if median(np.abs(lags - lag)) < JUMP_S else None


def median(values: Floats) -> float:
    """The upper median, so always one of the values. `np.median` would import `numpy.ma`."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
