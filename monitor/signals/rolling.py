"""Running filters whose output has the same bits however the input is cut.

A stage puts its `Tail` before each new piece and applies pure functions. Those keep only the
outputs that had all their input, so results of different lengths line up at their ends.
"""

import numpy as np

from monitor.streams import Bools, Floats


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
    """NaN if any of the run is."""
    return rolling(np.add, x, length) / length


def rolling_known_mean(x: Floats, length: int, fewest: int) -> Floats:
    """The mean of what is not NaN, or NaN with under `fewest` such values."""
    known = ~np.isnan(x)
    total, count = rolling(np.add, np.array((np.where(known, x, 0.0), known)), length)
    return total / np.where(count >= fewest, count, np.nan)
