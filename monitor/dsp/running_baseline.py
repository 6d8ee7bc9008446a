"""A person's running baseline in this recording, so that change needs no declared rest."""

from math import exp, isnan, nan, sqrt

import numpy as np

from monitor.contract.streams import Floats

MEMORY_S = 3600.0  # long beside a task, short beside a day
MIN_S = 20.0  # of signal, before anything is called usual


class RunningBaseline:
    """A mean and a spread that forget slowly."""

    def __init__(self) -> None:
        self._t = -np.inf
        self._seconds = self._mean = self._variance = 0.0

    def add(self, t: Floats, x: Floats, seconds: Floats) -> Floats:
        """Take values that count for their `seconds`; give the mean, SD and seconds after each."""
        results = []
        for now, value, weight in zip(t.tolist(), x.tolist(), seconds.tolist(), strict=True):
            if weight > 0 and not isnan(value):
                self._seconds = self._seconds * exp((self._t - now) / MEMORY_S) + weight
                share, off = weight / self._seconds, value - self._mean
                self._t, self._mean = now, self._mean + share * off
                self._variance = (1 - share) * (self._variance + share * off * off)
            known = (self._mean, sqrt(self._variance)) if self._seconds >= MIN_S else (nan, nan)
            results.append((*known, self._seconds))
        return np.array(results).reshape(-1, 3).T
