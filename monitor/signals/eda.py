"""Skin conductance: artefact rules, tonic and phasic parts, and responses.

Any device is first brought to 4 Hz. Apart from the range of an absolute reading, every rule works
on differences, so adding a constant to the signal changes nothing but `eda_us` and `tonic_us`.
"""

import numpy as np

from monitor.signals.grid import Grid
from monitor.signals.ring import Ring
from monitor.signals.rolling import Tail, rolling, rolling_known_mean
from monitor.streams import Floats

RATE_HZ = 4
MAX_STEP_S = 1.1  # slower than 1 Hz, responses cannot be seen
HIGHEST_US = 100.0  # the top of the E4's range, and above any skin under laboratory electrodes
STEEPEST_US_S = 10.0  # Kleckner et al. (2018)
SMALLEST_RESPONSE_US = 0.01  # Boucsein et al. (2012), for scoring by computer
SLOWEST_RISE_US_S = 0.004  # slower is drift; this is about one E4 count a sample
RESPONSE_OVER_NOISE = 8.0  # white noise makes no rise of this many times its mean bend
FLAT_US = 1e-6  # far below any converter's step

# In cells of the grid.
SHORTEST_RISE, LONGEST_RISE = 3, 40
SMOOTHING_LAG = 2
TONIC_CELLS = 32
NOISE_CELLS = 32
CONTEXT = LONGEST_RISE + NOISE_CELLS + 4 * SMOOTHING_LAG


class Eda:
    """Look-ahead: 0.75 s. A response is known 1 s after its peak.

    `ring` has, beside the level and its parts, `step_us` (the change since the cell before) and
    `bend_us` (how far the unsmoothed cell lies from the line through its neighbours).
    """

    def __init__(self) -> None:
        columns = ("eda_us", "tonic_us", "phasic_us", "step_us", "bend_us", "relative")
        self.ring = Ring("eda", columns)
        self.responses = Ring("eda", ("start_s", "end_s", "amplitude_us"))
        self._grid = Grid(RATE_HZ, MAX_STEP_S)
        self._tail = Tail(CONTEXT, 1)

    def push(self, t: Floats, values: Floats) -> None:
        eda_us, relative = values.T
        possible = np.where(relative == 1, np.abs(eda_us), np.where(eda_us > 0, eda_us, np.nan))
        cells = self._grid.push(t, np.where(possible <= HIGHEST_US, eda_us, np.nan))
        if not (new := len(cells.t)):
            return
        (raw,) = self._tail.extended(cells.x)
        step = raw[1:] - raw[:-1]
        bend = np.abs(step[1:] - step[:-1])[:-1] / 2
        smooth = np.where(np.abs(step) <= STEEPEST_US_S / RATE_HZ, raw[1:] + raw[:-1], np.nan)
        for _ in range(2 * SMOOTHING_LAG - 1):
            smooth = smooth[1:] + smooth[:-1]
        smooth /= 4**SMOOTHING_LAG
        level, tonic = smooth[-new:], rolling(np.fmin, smooth, TONIC_CELLS)[-new:]
        smooth_step = smooth[1:] - smooth[:-1]
        centre_s = cells.t - SMOOTHING_LAG / RATE_HZ
        self.ring.append(
            centre_s,
            cells.at,
            eda_us=level,
            tonic_us=np.minimum(tonic, level),
            phasic_us=level - tonic,
            step_us=smooth_step[-new:],
            bend_us=bend[-new:],
            relative=relative[t.searchsorted(cells.at)],
        )
        self._find_responses(centre_s, cells.at, smooth[1:], smooth_step, bend[2:])

    def _find_responses(self, t: Floats, at: Floats, x: Floats, step: Floats, bend: Floats) -> None:
        """Trough to peak. `t` and `at` cover the new cells; the rest begin with the context."""
        old = len(x) - len(t)
        rising = step > SLOWEST_RISE_US_S / RATE_HZ
        after = np.flatnonzero(rising[old - 1 : -1] & ~rising[old:] & ~np.isnan(step[old:]))
        if not len(after):
            return
        peak = after + old - 1
        trough = np.maximum.accumulate(np.where(rising, 0, np.arange(len(x))))[peak]
        amplitude_us, cells = x[peak] - x[trough], peak - trough
        noise_us = rolling_known_mean(bend, NOISE_CELLS, NOISE_CELLS // 2)[peak + 2 - NOISE_CELLS]
        real = (cells >= SHORTEST_RISE) & (cells <= LONGEST_RISE) & ~np.isnan(step[trough])
        real &= amplitude_us >= np.maximum(SMALLEST_RESPONSE_US, RESPONSE_OVER_NOISE * noise_us)
        end_s = t[after[real]] - 1 / RATE_HZ
        self.responses.append(
            end_s,
            at[after[real]],
            start_s=end_s - cells[real] / RATE_HZ,
            end_s=end_s,
            amplitude_us=amplitude_us[real],
        )
