"""Skin conductance: artefact rules, tonic and phasic parts, and responses.

Any device is first brought to 4 Hz. Only the range of an absolute reading depends on the level;
with an unknown offset, adding a constant changes nothing but `eda_us` and `tonic_us`. No skin
reads below zero, so a stream that does has such an offset, whatever it declares.
"""

import numpy as np

from monitor.contract.streams import Floats, Ints
from monitor.dsp.grid import Grid
from monitor.dsp.ring import Ring
from monitor.dsp.rolling import Tail, rolling
from monitor.sensors.eda.contact import DRY_US, FLAT_US, ContactJudge

RATE_HZ = 4
MAX_STEP_S = 1.1  # slower than 1 Hz, responses cannot be seen
HIGHEST_US = 100.0  # the top of the E4's range
HIGHEST_RELATIVE_US = 1000.0
OFFSET_MEMORY_S = 600.0  # since the last negative reading, which may have been one glitch
STEEPEST_US_S = 10.0  # Kleckner et al. (2018)
SMALLEST_RESPONSE_US = 0.01  # Boucsein et al. (2012), for scoring by computer
SLOWEST_RISE_US_S = 0.004  # slower is drift; this is about one E4 count a sample
RESPONSE_OVER_NOISE = 13.0  # white noise makes no rise of this many times its typical bend
ONSET_SHARE = 0.1  # of a response's steepest step; slower is the drift before it
JUMP_SHARE = 0.305  # a jump at the electrodes keeps 5/16 of its size in one smoothed step

# In cells of the grid.
LONGEST_RISE = 64
SMOOTHING_LAG = 2
TONIC_CELLS = 32


class Eda:
    """Cleans skin conductance, 0.75 s behind, and finds each response 1 s after its peak.

    `eda_us` is smoothed to about 0.7 Hz, `tonic_us` is its lowest value in the last 8 s, and
    `phasic_us` is the rest. `step_us` is the change since the cell before.
    """

    def __init__(self) -> None:
        columns = ("eda_us", "tonic_us", "phasic_us", "step_us", "relative", "contact")
        self.ring = Ring("eda", columns)
        self.responses = Ring("eda", ("start_s", "end_s", "amplitude_us"))
        self._grid = Grid(RATE_HZ, MAX_STEP_S)
        self._raw, self._clean = Tail(2 * SMOOTHING_LAG, 1), Tail(LONGEST_RISE + 3, 1)
        self._judge = ContactJudge()
        self._negative_s = -np.inf

    def push(self, t: Floats, values: Floats) -> None:
        eda_us, relative = values.T
        highest_us = np.where(relative == 1, HIGHEST_RELATIVE_US, HIGHEST_US)
        cells = self._grid.push(t, np.where(np.abs(eda_us) <= highest_us, eda_us, np.nan))
        if not (new := len(cells.t)):
            return
        negative_s = np.maximum.accumulate(np.where(cells.x < -DRY_US, cells.t, self._negative_s))
        self._negative_s = negative_s[-1]
        known = (relative[t.searchsorted(cells.at)] != 1) & (cells.t - negative_s > OFFSET_MEMORY_S)
        zero = known & (np.abs(cells.x) < FLAT_US)
        (raw,) = self._raw.extended(np.where(zero, np.nan, cells.x))
        step = raw[1:] - raw[:-1]
        bend = np.abs(step[1:] - step[:-1]) / 2
        smooth = np.where(np.abs(step) <= STEEPEST_US_S / RATE_HZ, raw[1:] + raw[:-1], np.nan)
        for _ in range(2 * SMOOTHING_LAG - 1):
            smooth = smooth[1:] + smooth[:-1]
        smooth /= 4**SMOOTHING_LAG

        texture = self._judge.push(smooth, step[-new:], bend[-new:], zero, known)
        (clean,) = self._clean.extended(np.where(texture.loud, np.nan, smooth))
        level, tonic = clean[-new:], rolling(np.fmin, clean, TONIC_CELLS)[-new:]
        step = clean[1:] - clean[:-1]
        centre_s = cells.t - SMOOTHING_LAG / RATE_HZ
        self.ring.append(
            centre_s,
            cells.at,
            eda_us=level,
            tonic_us=np.minimum(tonic, level),
            phasic_us=level - tonic,
            step_us=step[-new:],
            relative=~known,
            contact=texture.contact,
        )
        self._find_responses(centre_s, cells.at, texture.noise_us, clean[1:], step)

    def _find_responses(
        self, t: Floats, at: Floats, noise_us: Floats, level: Floats, step: Floats
    ) -> None:
        """Find responses, trough to peak. `level` and `step` begin with cells seen before."""
        old = len(level) - len(t)
        rising = step > SLOWEST_RISE_US_S / RATE_HZ
        after = np.flatnonzero(rising[old - 1 : -1] & ~rising[old:] & ~np.isnan(step[old:]))
        if not len(after):
            return
        peak = after + old - 1
        cells, steepest_us = _rises(step[peak[:, None] - np.arange(LONGEST_RISE + 1)])
        amplitude_us = level[peak] - level[peak - cells]
        smallest_us = np.maximum(SMALLEST_RESPONSE_US, RESPONSE_OVER_NOISE * noise_us[after])
        real = (amplitude_us >= smallest_us) & (steepest_us <= JUMP_SHARE * amplitude_us)
        end_s = t[after[real]] - 1 / RATE_HZ
        self.responses.append(
            end_s,
            at[after[real]],
            start_s=end_s - cells[real] / RATE_HZ,
            end_s=end_s,
            amplitude_us=amplitude_us[real],
        )


def _rises(backwards: Floats) -> tuple[Ints, Floats]:
    """From each peak's steps, latest first: its rise in cells (0 if unseen), and steepest step."""
    rising = np.logical_and.accumulate(backwards > SLOWEST_RISE_US_S / RATE_HZ, axis=1)
    steps = np.where(rising, backwards, 0.0)
    steepest = steps.max(axis=1, keepdims=True)
    before_steepest = np.maximum.accumulate(steps, axis=1) == steepest
    cells = (before_steepest & (steps <= ONSET_SHARE * steepest)).argmax(axis=1)
    out_of_gap = np.isnan(backwards[np.arange(len(cells)), cells])
    return np.where(out_of_gap, 0, cells), steepest[:, 0]
