"""The running baseline of skin conductance: its usual level and activity in this recording."""

from math import isnan, nan

import numpy as np

from monitor.contract.streams import Floats
from monitor.dsp.ring import Ring
from monitor.dsp.running_baseline import RunningBaseline
from monitor.sensors.eda.conductance import RATE_HZ, SMALLEST_RESPONSE_US
from monitor.sensors.eda.contact import Contact

SKIN_STEP_S = 2.0
QUIET_US = 0.005  # added to the phasic part before its logarithm: a few counts of an E4
RESTART_S = 5.0  # after a longer gap, a relative reading may have a new offset


class SkinBaseline:
    """Tracks, every 2 s, the level against its mean, its SD, and the phasic part's means."""

    def __init__(self, eda: Ring) -> None:
        columns = ("above_usual_us", "spread_us", "usual_activity", "usual_responding", "seen_s")
        self.ring = Ring("eda", columns)
        self._eda, self._read = eda, 0
        self._level, self._activity, self._responding = (RunningBaseline() for _ in range(3))
        self._last = (-np.inf, nan)  # the last good row's time and joined level
        self._offset_us = 0.0

    def update(self) -> None:
        rows, self._read = self._eda.since(self._read), self._eda.total
        taken = np.floor(rows["t"] * RATE_HZ) % (SKIN_STEP_S * RATE_HZ) == 0
        taken &= (rows["contact"] >= Contact.DOUBTFUL) & ~np.isnan(rows["eda_us"])
        if not taken.any():
            return
        t = rows["t"][taken]
        level = self._joined(t, rows["eda_us"][taken], rows["relative"][taken])
        seconds = np.full(len(t), SKIN_STEP_S)
        mean, spread, seen_s = self._level.add(t, level, seconds)
        phasic_us = rows["phasic_us"][taken]
        self.ring.append(
            t,
            rows["at"][taken],
            above_usual_us=level - mean,
            spread_us=spread,
            usual_activity=self._activity.add(t, activity(phasic_us), seconds)[0],
            usual_responding=self._responding.add(t, responding(phasic_us), seconds)[0],
            seen_s=seen_s,
        )

    def _joined(self, t: Floats, level_us: Floats, relative: Floats) -> Floats:
        """Carry the level on across a reconnection, at which a band starts from zero again."""
        joined = []
        for now, level, is_relative in zip(t.tolist(), level_us.tolist(), relative, strict=True):
            then, before = self._last
            if is_relative == 1 and now - then > RESTART_S and not isnan(before):
                self._offset_us = before - level
            joined.append(level + self._offset_us)
            self._last = now, joined[-1]
        return np.array(joined)


def activity(phasic_us: Floats) -> Floats:
    """Phasic activity, on a scale where a doubling counts alike at a dry wrist and a wet palm."""
    return np.log(phasic_us + QUIET_US)


def responding(phasic_us: Floats) -> Floats:
    """Near 1 during a response of any size, and near 0 between responses."""
    return phasic_us / (phasic_us + SMALLEST_RESPONSE_US)
