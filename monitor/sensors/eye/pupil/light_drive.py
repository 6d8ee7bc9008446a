"""Brightness as the pupil follows it: late, and at several speeds, of which a fit picks two."""

from collections.abc import Callable
from itertools import accumulate
from math import exp

import numpy as np

from monitor.contract.streams import Floats
from monitor.dsp.rolling import held
from monitor.sensors.eye.pupil.cleaning import RATE_HZ

LATENCY_S = 0.25  # of the light reflex
TIME_CONSTANTS_S = (0.2, 0.5, 1.2, 3.0)
# From fast to slow. The unlagged one serves markers that are stamped late.
COLUMNS = ("brightness", *(f"light_{i}" for i in range(len(TIME_CONSTANTS_S))))


class LightDrive:
    """First-order lags of the brightness. While it is unknown they go toward the last known."""

    def __init__(self, brightness_at: Callable[[Floats], Floats]) -> None:
        self._brightness_at = brightness_at
        self._known = np.nan
        self._levels = [np.nan] * len(TIME_CONSTANTS_S)

    def push(self, t: Floats) -> dict[str, Floats]:
        """`COLUMNS` for these rows; NaN where the brightness is unknown."""
        now = self._brightness_at(t)
        unknown = np.isnan(now)
        first = 0
        if np.isnan(self._known):
            if unknown.all():
                return dict.fromkeys(COLUMNS, now)
            first = int(unknown.argmin())
            self._known = float(now[first])
            self._levels = [self._known] * len(self._levels)
        seen = self._brightness_at(t[first:] - LATENCY_S)
        known = ~np.isnan(seen)
        targets = held(np.append(self._known, seen[known]), known).tolist()
        self._known = targets[-1]
        columns = np.empty((len(COLUMNS), len(t)))
        columns[0] = now
        for i, tau_s in enumerate(TIME_CONSTANTS_S):
            lagged = _lagged(targets, self._levels[i], exp(-1 / (RATE_HZ * tau_s)))
            columns[i + 1, first:], self._levels[i] = lagged, lagged[-1]
        columns[:, unknown] = np.nan
        return dict(zip(COLUMNS, columns, strict=True))


def _lagged(targets: list[float], level: float, keep: float) -> list[float]:
    if targets.count(level) == len(targets):
        return targets
    return list(accumulate(targets, lambda old, new: new + (old - new) * keep, initial=level))[1:]
