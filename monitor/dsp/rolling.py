"""Running filters whose output has the same bits however the input is cut.

A stage puts its `Tail` before each new piece and applies pure functions. Those keep only the
outputs that had all their input, so results of different lengths line up at their ends. Where a
tail would be too long to reduce for each piece, `TrailingMean` and `BlockStatistic` keep less.
"""

from collections.abc import Callable

import numpy as np

from monitor.contract.streams import Bools, Floats, Ints


class Tail:
    """The last `length` rows of some columns, NaN before the first."""

    def __init__(self, length: int, columns: int) -> None:
        self._kept = np.full((columns, length), np.nan)

    def extended(self, *columns: Floats | Bools) -> Floats:
        """The kept rows and then the new ones, as columns x rows."""
        joined = np.concatenate((self._kept, columns), axis=1)
        self._kept = joined[:, -self._kept.shape[1] :].copy()
        return joined


def rolling(how: np.ufunc, x: Floats, length: int) -> Floats:
    """Reduce each run of `length`, a power of two, along the last axis by doubling."""
    span = 1
    while span < length:
        x = how(x[..., :-span], x[..., span:])
        span *= 2
    return x


def rolling_mean(x: Floats, length: int) -> Floats:
    """The mean of each run; NaN if any of the run is."""
    return rolling(np.add, x, length) / length


def rolling_known_mean(x: Floats, length: int, fewest: int) -> Floats:
    """The mean of what is not NaN, or NaN with under `fewest` such values."""
    known = ~np.isnan(x)
    total, count = rolling(np.add, np.array((np.where(known, x, 0.0), known)), length)
    return total / np.where(count >= fewest, count, np.nan)


class TrailingMean:
    """The mean of the last `count` values, or of all while there are fewer."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._totals = np.zeros(1)  # running totals, up to `count` values back

    def push(self, x: Floats) -> Floats:
        """The mean before the first of `x` (NaN at the very start), then after each."""
        old = len(self._totals)
        totals = np.add.accumulate(np.concatenate((self._totals[-1:], x)))
        known = np.concatenate((self._totals[:-1], totals))
        self._totals = known[-self._count - 1 :]
        last = np.arange(old - 1, len(known))
        first = np.maximum(last - self._count, 0)
        return (totals - known[first]) / np.where(last > first, last - first, np.nan)


class BlockStatistic:
    """A statistic of consecutive blocks of values; each value is given the previous block's."""

    def __init__(self, size: int, of_rows: Callable[[Floats], Floats], first: float) -> None:
        self._size, self._of_rows, self._latest = size, of_rows, first
        self._open = np.empty(0)

    def push(self, x: Floats) -> Floats | float:
        old = len(self._open)
        x = np.concatenate((self._open, x))
        whole = len(x) - len(x) % self._size
        self._open = x[whole:]
        if not whole:
            return self._latest
        found = np.append(self._latest, self._of_rows(x[:whole].reshape(-1, self._size)))
        self._latest = float(found[-1])
        return np.repeat(found, self._size)[old : len(x)]


def held(values: Floats, valid: Bools) -> Floats:
    """Spread `TrailingMean.push(x[valid])` over all of `x`: each row gets the latest mean."""
    return values[np.add.accumulate(valid, dtype=np.int64)]


def runs(mask: Bools) -> tuple[Ints, Ints]:
    """Where each stretch of True starts, and where it stops."""
    padded = np.zeros(len(mask) + 2, dtype=bool)
    padded[1:-1] = mask
    edges = (padded[1:] != padded[:-1]).nonzero()[0]
    return edges[0::2], edges[1::2]
