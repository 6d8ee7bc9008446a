"""Values that a tracker repeats, flagged as valid, after it has stopped measuring."""

import numpy as np

from monitor.contract.streams import Bools, Floats


class Frozen:
    """Tells which samples of one channel have had the very same value for over `longest_s`.

    With `doubt_first`, the first value is not believed at all until it changes.
    """

    def __init__(self, longest_s: float, *, doubt_first: bool = False) -> None:
        self._longest_s, self._doubting = longest_s, doubt_first
        self._value, self._changed_s = np.nan, -np.inf

    def push(self, t: Floats, x: Floats) -> Bools:
        if self._doubting:
            self._value, self._doubting = float(x[0]), False
        changed = np.empty(len(t), dtype=np.bool_)
        changed[0] = x[0] != self._value
        np.not_equal(x[1:], x[:-1], out=changed[1:])
        self._value = float(x[-1])
        if changed.all():
            self._changed_s = float(t[-1])
            return ~changed
        changed_s = np.maximum.accumulate(np.where(changed, t, self._changed_s))
        self._changed_s = float(changed_s[-1])
        return t - changed_s > self._longest_s
