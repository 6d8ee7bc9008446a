"""Brightness as the pupil follows it: late, and at several speeds, of which a fit picks two."""

from itertools import accumulate
from math import exp, isnan

import numpy as np

from monitor.signals.pupil import RATE_HZ
from monitor.streams import Floats

LATENCY_S = 0.25  # of the light reflex
TIME_CONSTANTS_S = (0.2, 0.5, 1.2, 3.0)
COLUMNS = tuple(f"light_{i}" for i in range(len(TIME_CONSTANTS_S)))


class LightDrive:
    """First-order lags. After a time of unknown brightness they start as if settled."""

    def __init__(self) -> None:
        self._levels = [np.nan] * len(COLUMNS)

    def push(self, brightness: Floats) -> dict[str, Floats]:
        steps = brightness.tolist()
        unknown = np.isnan(brightness).all()
        columns = {}
        for i, (name, tau_s) in enumerate(zip(COLUMNS, TIME_CONSTANTS_S, strict=True)):
            if unknown or steps.count(self._levels[i]) == len(steps):
                columns[name] = brightness
            else:
                columns[name] = _lagged(steps, self._levels[i], exp(-1 / (RATE_HZ * tau_s)))
            self._levels[i] = float(columns[name][-1])
        return columns


def _lagged(steps: list[float], level: float, keep: float) -> Floats:
    levels = accumulate(
        steps, lambda old, new: new if isnan(old) else new + (old - new) * keep, initial=level
    )
    return np.fromiter(levels, np.float64, len(steps) + 1)[1:]
