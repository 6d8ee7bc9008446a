"""Whole seconds of a signal, for stages that need no finer time."""

from typing import NamedTuple

import numpy as np

from monitor.contract.streams import Floats
from monitor.dsp.grid import LARGEST_VALUE


class SecondStats(NamedTuple):
    t: Floats  # the middle of each second that held a sample
    at: Floats  # the stamp of the first sample after it
    mean: Floats  # seconds x channels; NaN if any sample was
    variance: Floats


class Seconds:
    """Reduces a signal to whole seconds. Look-ahead: to the second's end, and one sample."""

    def __init__(self, channels: int) -> None:
        self._t, self._x = np.empty(0), np.empty((0, channels))

    def push(self, t: Floats, x: Floats) -> SecondStats | None:
        t, x = np.concatenate((self._t, t)), np.concatenate((self._x, x))
        second = np.floor(t)
        stops = np.flatnonzero(second[1:] != second[:-1]) + 1
        done = stops[-1] if len(stops) else 0
        self._t, self._x = t[done:], x[done:]
        if not done:
            return None
        starts = np.concatenate(([0], stops[:-1]))
        count = (stops - starts)[:, None]
        x = np.where(np.abs(x[:done]) < LARGEST_VALUE, x[:done], np.nan)
        mean = np.add.reduceat(x, starts) / count
        variance = np.maximum(np.add.reduceat(x * x, starts) / count - mean * mean, 0.0)
        return SecondStats(second[starts] + 0.5, t[stops], mean, variance)
