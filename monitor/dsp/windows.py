"""Half-open windows over ring buffers, and reductions for one window or a thousand at once.

Each window's result comes from its own rows alone, in their own order, so it has the same bits in
a batch as by itself. Feature code must keep that: no cumulative sums over a ring, no matrix
products across windows.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from monitor.contract.scenes import Scene
from monitor.contract.streams import Bools, Floats, Ints
from monitor.dsp.ring import Ring


@dataclass(frozen=True)
class Windows:
    """A batch of windows `[start, end)`: trials, or a kind's own. Features may look earlier."""

    start: Floats
    end: Floats
    # By role: the stamp from which samples had not arrived when a live run closed each window.
    unseen_from: Mapping[str, Floats] = field(default_factory=dict)
    scenes: Sequence[Scene] = ()  # what was shown in each; the engine always gives them

    @classmethod
    def ending(cls, end: Floats, length_s: float) -> "Windows":
        return cls(end - length_s, end)

    def __len__(self) -> int:
        return len(self.end)

    def inside(self, end: Floats, length_s: float) -> "Windows":
        """Shorter windows within this one window, which see no sample that it did not."""
        unseen = {role: np.minimum(end, limit[0]) for role, limit in self.unseen_from.items()}
        return Windows(end - length_s, end, unseen)

    def whole(self, ring: Ring) -> "Span":
        return self.between(ring, self.start, self.end)

    def last(self, ring: Ring, length_s: float) -> "Span":
        return self.between(ring, self.end - length_s, self.end)

    def steps(self, ring: Ring, count: int) -> "Span":
        """Each window in equal steps: results are windows x steps."""
        length_s = self.end - self.start
        edges = self.start[:, None] + length_s[:, None] * (np.arange(count + 1) / count)
        return self.between(ring, edges[:, :-1], edges[:, 1:])

    def between(self, ring: Ring, start: Floats, stop: Floats) -> "Span":
        """Rows with `start <= t < stop` that were known at the end of each window (axis 0)."""
        known = ring["at"].searchsorted(self.unseen_from.get(ring.role, self.end))
        known = known.reshape(known.shape + (1,) * (stop.ndim - 1))
        last = np.minimum(ring["t"].searchsorted(stop), known)
        return Span(ring, np.minimum(ring["t"].searchsorted(start), last), last)


Columns = Mapping[str, Floats]
Values = str | Callable[[Columns], NDArray[Any]]


class _Stretch(dict[str, Floats]):
    def __init__(self, ring: Ring, rows: slice) -> None:
        self._ring, self._rows = ring, rows

    def __missing__(self, column: str) -> Floats:
        return self._ring[column][self._rows]


class Span:
    """The rows `first[i]:stop[i]` of one ring, for each window i.

    `values` is a column's name, or a function of the columns that works row by row, such as
    `lambda rows: rows["x"] ** 2`. NaN is skipped, and a window with nothing left gives NaN.
    """

    def __init__(self, ring: Ring, first: Ints, stop: Ints) -> None:
        self.rows = stop - first  # how many, NaN or not
        # Only the stretch that the windows touch is read, so one live window stays cheap.
        low, high = (int(first.min()), int(stop.max())) if first.size else (0, 0)
        self._columns = _Stretch(ring, slice(low, high))
        self._first = first - low
        self._edges = np.empty(2 * first.size, dtype=np.int64)
        self._edges[0::2], self._edges[1::2] = self._first.ravel(), (stop - low).ravel()

    def _read(self, values: Values) -> Floats:
        """The values, then one NaN for the end of the last window to point at."""
        read = self._columns[values] if isinstance(values, str) else values(self._columns)
        return np.concatenate((read, _NAN))

    def _reduce(self, how: np.ufunc, read: NDArray[Any], empty: float) -> Floats:
        if not self._edges.size:
            return np.zeros(self.rows.shape)
        reduced = how.reduceat(read, self._edges)[0::2].reshape(self.rows.shape)
        return np.where(self.rows > 0, reduced, empty)

    def _count_and_sum(self, values: Values) -> tuple[Floats, Floats]:
        read = self._read(values)
        known = ~np.isnan(read)
        count = self._reduce(np.add, known.astype(np.float64), 0.0)
        return count, self._reduce(np.add, np.where(known, read, 0.0), 0.0)

    def count(self, values: Values) -> Floats:
        """How many are not NaN."""
        return self._reduce(np.add, (~np.isnan(self._read(values))).astype(np.float64), 0.0)

    def sum(self, values: Values) -> Floats:
        """Each window's sum; zero for an empty one."""
        read = self._read(values)
        return self._reduce(np.add, np.where(np.isnan(read), 0.0, read), 0.0)

    def mean(self, values: Values) -> Floats:
        count, total = self._count_and_sum(values)
        return ratio(total, count)

    def min(self, values: Values) -> Floats:
        return self._reduce(np.fmin, self._read(values), np.nan)

    def max(self, values: Values) -> Floats:
        return self._reduce(np.fmax, self._read(values), np.nan)

    def latest(self, values: Values) -> Floats:
        """The window's last row."""
        return self._read(values)[np.where(self.rows > 0, self._first + self.rows - 1, -1)]

    def padded(self, values: Values) -> Floats:
        """The rows along a new last axis, filled up with NaN. Sum them with `row_sum`."""
        offsets = np.arange(max(int(self.rows.max(initial=0)), 1))
        inside = offsets < self.rows[..., None]
        return self._read(values)[np.where(inside, self._first[..., None] + offsets, -1)]

    def quantile(self, values: Values, share: float) -> Floats:
        return row_quantile(self.padded(values), share)

    def median(self, values: Values) -> Floats:
        return self.quantile(values, 0.5)

    def variance(self, values: Values) -> Floats:
        return row_mean(centred(self.padded(values)) ** 2)

    def sd(self, values: Values) -> Floats:
        return np.sqrt(self.variance(values))

    def slope(self, values: Values) -> Floats:
        """Each window's least-squares slope, per second."""
        y = self.padded(values)
        t = centred(np.where(np.isnan(y), np.nan, self.padded("t")))
        return ratio(row_sum(t * centred(y)), row_sum(t * t))

    def skewness_and_kurtosis(self, values: Values) -> tuple[Floats, Floats]:
        """Each window's skewness and excess kurtosis. Both are zero for a constant."""
        deviation = centred(self.padded(values))
        square = deviation * deviation
        variance = row_mean(square)
        varies = np.where(variance < 1e-18, 0.0, 1.0)
        variance = np.maximum(variance, 1e-18)
        skewness = row_mean(square * deviation) / (variance * np.sqrt(variance))
        return skewness * varies, (row_mean(square * square) / (variance * variance) - 3) * varies


_NAN = np.array([np.nan])


def ratio(top: Floats, bottom: Floats) -> Floats:
    """The quotient, or NaN where `bottom` is zero."""
    return top / np.where(bottom == 0, np.nan, bottom)


def either(use: Bools, chosen: Columns, otherwise: Columns) -> dict[str, Floats]:
    """Each feature from `chosen` in the windows that `use` marks, with all their steps."""
    return {name: np.where(use, chosen[name].T, other.T).T for name, other in otherwise.items()}


def row_sum(padded: Floats) -> Floats:
    """Sum the last axis left to right: `np.sum` pairs terms by the batch's padded width."""
    return np.add.accumulate(np.where(np.isnan(padded), 0.0, padded), axis=-1)[..., -1]


def row_mean(padded: Floats) -> Floats:
    return ratio(row_sum(padded), (~np.isnan(padded)).sum(axis=-1))


def centred(padded: Floats) -> Floats:
    return padded - row_mean(padded)[..., None]


def row_quantile(padded: Floats, share: float) -> Floats:
    ordered = np.sort(padded, axis=-1)
    place = np.maximum((~np.isnan(padded)).sum(axis=-1, keepdims=True) - 1, 0) * share
    low = np.take_along_axis(ordered, np.floor(place).astype(np.int64), axis=-1)
    high = np.take_along_axis(ordered, np.ceil(place).astype(np.int64), axis=-1)
    return (low + (high - low) * (place % 1))[..., 0]
