"""A device's own step counter, which tells walking from gestures better than we can."""

import numpy as np

from monitor.contract.streams import Bools, Floats
from monitor.dsp.ring import Ring
from monitor.dsp.rolling import Tail
from monitor.dsp.windows import Windows

RECENT_S, FEWEST_STEPS = 60.0, 20  # fewer are a change of seat, or miscounted gestures
FASTEST_HZ = 5.0  # more is a running total, or damage


class Steps:
    """Keeps the steps that each sample adds."""

    def __init__(self) -> None:
        self.ring = Ring("steps", ("steps",))
        self._stamps = Tail(1, 1)

    def push(self, t: Floats, values: Floats) -> None:
        steps, (stamps,) = values[:, 0], self._stamps.extended(t)
        possible = (steps >= 0) & (steps <= 1 + FASTEST_HZ * (t - stamps[:-1]))
        self.ring.append(t, t, steps=np.where(possible, steps, 0.0))


def walking(steps: Ring, windows: Windows) -> Bools:
    if not len(steps):
        return np.zeros(len(windows), dtype=np.bool_)
    return windows.last(steps, RECENT_S).sum("steps") >= FEWEST_STEPS
