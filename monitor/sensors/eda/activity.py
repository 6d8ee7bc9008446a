"""How active the skin is, second by second, against the whole recording so far.

Sensors differ fortyfold in level, and one has an unknown offset. So every measure here is a
difference of conductances, divided by the step that is usual in this recording. That reference
never forgets, which lets a long spell of activity go on reading as active.
"""

from math import asinh, floor, isnan, log1p, nan

import numpy as np

from monitor.dsp.ring import Ring
from monitor.sensors.eda.conductance import RATE_HZ

COLUMNS = ("rise", "bend", "climb")

# So that a flat signal's last digit does not pass for activity. An E4 count is 0.0013 µS.
NOISE_US = 0.001  # in a second's mean; taken off each rise and bend
MIN_STEP_US = 0.001  # a floor under the usual step

# After the first minute, no step counts toward the usual one as more than this many times it.
LEARNING_S, LARGEST_STEP = 60, 3.0
RECENT_S = 120.0  # time constant of the level from which `climb` is measured
CLIMB_STEPS = 30.0  # usual steps to one unit of `climb`
SETTLING_S = 3  # a sensor's first readings rise from zero
SILENCE_S = 2.0  # after this long without a sample, a device may be back with another offset


class SkinActivity:
    """Rates the skin's activity in each valid second that follows two others. No look-ahead.

    `rise` and `bend` are the upward step and the change of step, and `climb` is the height above
    the recent level, all in usual steps. They are compressed logarithmically, so that one artefact
    cannot outweigh a minute of responses.
    """

    def __init__(self, eda: Ring) -> None:
        self._eda, self._read = eda, 0
        self.ring = Ring("eda", COLUMNS)
        self._second, self._cells, self._sum_us, self._at = nan, 0, 0.0, -np.inf
        self._settling, self._shift_us = SETTLING_S, 0.0
        self._last_second, self._last_us, self._last_step_us = nan, 0.0, nan
        self._count, self._recent_us, self._usual_step_us = 0, 0.0, 1.0

    def update(self) -> None:
        """Read the rows that the EDA ring has gained."""
        new = self._eda.total - self._read
        if not new:
            return
        self._read = self._eda.total
        rows = []
        cells = (self._eda[column][-new:].tolist() for column in ("t", "at", "eda_us"))
        for t, at, eda_us in zip(*cells, strict=True):
            if at - self._at > SILENCE_S:
                self._settling = SETTLING_S
            if floor(t) != self._second:
                self._second, self._cells, self._sum_us = floor(t), 0, 0.0
            self._at, self._cells, self._sum_us = at, self._cells + 1, self._sum_us + eda_us
            whole = self._cells == RATE_HZ and not isnan(self._sum_us)
            if whole and (measures := self._measures(self._sum_us / RATE_HZ)):
                rows.append((self._second + 0.5, at, *measures))
        if rows:
            middle_s, known_s, *columns = np.array(rows).T
            self.ring.append(middle_s, known_s, **dict(zip(COLUMNS, columns, strict=True)))

    def _measures(self, eda_us: float) -> tuple[float, ...] | None:
        if self._settling:
            # Join the signal on where it left off.
            self._settling, self._shift_us = self._settling - 1, self._last_us - eda_us
            return None
        eda_us += self._shift_us
        step_us = eda_us - self._last_us if self._second == self._last_second + 1 else nan
        bend_us = abs(step_us - self._last_step_us)
        self._last_second, self._last_us, self._last_step_us = self._second, eda_us, step_us
        if isnan(bend_us):
            return None

        self._count += 1
        self._recent_us += (eda_us - self._recent_us) / min(self._count, RECENT_S)
        # A geometric mean: ten minutes of large responses move it far less than a plain one.
        times = (abs(step_us) + MIN_STEP_US) / self._usual_step_us
        times = min(times, LARGEST_STEP) if self._count > LEARNING_S else times
        self._usual_step_us *= times ** (1 / self._count)
        return (
            log1p(max(step_us - NOISE_US, 0.0) / self._usual_step_us),
            log1p(max(bend_us - NOISE_US, 0.0) / self._usual_step_us),
            asinh((eda_us - self._recent_us) / (CLIMB_STEPS * self._usual_step_us)),
        )
