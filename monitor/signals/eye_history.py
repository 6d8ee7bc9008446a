"""What the eye's stages remember of a signal's past. The results do not depend on chunking."""

from collections.abc import Callable

import numpy as np

from monitor.streams import Bools, Floats, Ints


class TrailingMean:
    """The mean of the last `count` values, or of all while there are fewer."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._totals = np.zeros(1)  # running totals, up to `count` values back

    def push(self, x: Floats) -> Floats:
        """The mean before the first of `x` (NaN at the very start), then after each."""
        held = len(self._totals)
        totals = np.add.accumulate(np.concatenate((self._totals[-1:], x)))
        known = np.concatenate((self._totals[:-1], totals))
        self._totals = known[-self._count - 1 :]
        last = np.arange(held - 1, len(known))
        first = np.maximum(last - self._count, 0)
        return (totals - known[first]) / np.where(last > first, last - first, np.nan)


class BlockStatistic:
    """A statistic of consecutive blocks of values; each value is given the previous block's."""

    def __init__(self, size: int, of_rows: Callable[[Floats], Floats], first: float) -> None:
        self._size, self._of_rows, self._latest = size, of_rows, first
        self._open = np.empty(0)

    def push(self, x: Floats) -> Floats | float:
        held = len(self._open)
        x = np.concatenate((self._open, x))
        whole = len(x) - len(x) % self._size
        self._open = x[whole:]
        if not whole:
            return self._latest
        found = np.append(self._latest, self._of_rows(x[:whole].reshape(-1, self._size)))
        self._latest = float(found[-1])
        return np.repeat(found, self._size)[held : len(x)]


def held(values: Floats, valid: Bools) -> Floats:
    """Spread `TrailingMean.push(x[valid])` over all of `x`: each row gets the latest mean."""
    return values[np.add.accumulate(valid, dtype=np.int64)]


def runs(mask: Bools) -> tuple[Ints, Ints]:
    """Where each stretch of True starts, and where it stops."""
    padded = np.zeros(len(mask) + 2, dtype=bool)
    padded[1:-1] = mask
    edges = (padded[1:] != padded[:-1]).nonzero()[0]
    return edges[0::2], edges[1::2]
