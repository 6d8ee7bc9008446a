"""Beats from an ECG of any rate, unit and polarity."""

import numpy as np

from monitor.contract.streams import Floats
from monitor.dsp.grid import Grid
from monitor.dsp.ring import Ring
from monitor.dsp.rolling import Tail, rolling, rolling_mean
from monitor.sensors.heart.beats import Intervals

RATE_HZ = 128
NEAR, FAR = 32, 128


class Ecg:
    """Finds R peaks. `peaks` holds every heartbeat, and `intervals` those of a steady rhythm."""

    def __init__(self) -> None:
        self.peaks = Ring("ecg", ("t_s",))
        self.intervals = Intervals("ecg", fewest_steady=4)
        self._grid = Grid(RATE_HZ, 0.1)
        self._tail, self._beats = Tail(2 * FAR + 10, 1), Tail(1, 1)

    def push(self, t: Floats, values: Floats) -> None:
        cells = self._grid.push(t, values[:, 0])
        if not (new := len(cells.t)):
            return
        (raw,) = self._tail.extended(cells.x)
        energy = rolling_mean((raw[3:] - raw[:-3]) ** 2, 8)
        here, near = energy[FAR:-FAR], rolling(np.maximum, energy, NEAR)
        far = rolling(np.maximum, energy, 2 * FAR)[:new]
        left, right = near[FAR - NEAR :][:new], near[FAR + 1 :][:new]
        found = np.flatnonzero((here > left) & (here >= right) & (here > 0.2 * far))
        if len(found):
            beat_s, at = cells.t[found] - (FAR + 5) / RATE_HZ, cells.at[found]
            self.peaks.append(beat_s, at, t_s=beat_s)
            interval_s = np.diff(self._beats.extended(beat_s)[0])
            self.intervals.add(beat_s, at, interval_s, interval_s > 0)
