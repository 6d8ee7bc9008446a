"""Skin temperature, once a second."""

import numpy as np

from monitor.contract.streams import Floats
from monitor.dsp.ring import Ring
from monitor.dsp.rolling import Tail, rolling
from monitor.dsp.seconds import Seconds

# Wider than the 30-40 °C of Kleckner et al. (2018): worn bands read under 30 in a cool room.
LOWEST_C, HIGHEST_C = 20.0, 43.0
LARGEST_SWING_C = 1.0  # skin and sensor are too slow to change more within `SWING_S`
SWING_S = 4


class Temperature:
    def __init__(self) -> None:
        self.ring = Ring("temperature", ("skin_temp_c",))
        self._seconds = Seconds(1)
        self._tail = Tail(SWING_S - 1, 2)

    def push(self, t: Floats, values: Floats) -> None:
        if not (seconds := self._seconds.push(t, values)):
            return
        mean, spread = seconds.mean[:, 0], np.sqrt(seconds.variance[:, 0])
        high, low = self._tail.extended(mean + spread, mean - spread)
        swing = rolling(np.fmax, high, SWING_S) - rolling(np.fmin, low, SWING_S)
        valid = (mean >= LOWEST_C) & (mean <= HIGHEST_C) & (swing <= LARGEST_SWING_C)
        self.ring.append(seconds.t, seconds.at, skin_temp_c=np.where(valid, mean, np.nan))
