"""When each heartbeat was, and which intervals lie between two normal beats.

A beat is ectopic if it has an unusual shape, or comes much sooner than this heart's own variability
explains. Breathing slows a heart abruptly but speeds it gradually, so a late beat is left alone.
"""

from collections import deque
from math import isnan, nan
from typing import NamedTuple

from monitor.sensors.heart.ecg.quality import Heartbeat

TURNING = 0.15  # beats are timed by their other apex only once that is clearly the larger
PROMINENT = 4.0  # times the noise; a lower beat is real, but too blurred for RMSSD
PREMATURE, PREMATURE_CHANGES = 0.1, 5.0  # as a share of the last interval, and in median changes
NORMAL_FOR_S, RECENT = 5.0, 31


class TimedBeat(NamedTuple):
    t: float
    interval_s: float  # NaN unless it and the beat before are normal, with no gap between
    sharp: bool  # both stand well above the noise


class BeatTimer:
    """Times beats of the usual shape all by the same apex, whether that points up or down."""

    def __init__(self) -> None:
        self._upright, self._upward, self._seen = True, 0.0, 0
        self._last_s = nan  # NaN after an ectopic beat
        self._normal_until_s = self._normal_s = nan
        self._prominent = False
        self._changes: deque[float] = deque(maxlen=RECENT)

    def add(self, beat: Heartbeat) -> TimedBeat:
        wave = beat.wave
        upright = self._follow(wave.upward) if beat.usual_shape else wave.upward > 0
        t = wave.top_s if upright else wave.bottom_s
        interval_s = t - self._last_s if wave.gap_s < self._last_s else nan
        normal = beat.usual_shape and not self._is_premature(t, interval_s)
        self._last_s, interval_s = (t, interval_s) if normal else (nan, nan)
        before, self._prominent = self._prominent, wave.height > PROMINENT * wave.noise
        return TimedBeat(t, interval_s, before and self._prominent)

    def _follow(self, upward: float) -> bool:
        """Whether beats of the usual shape point up. No interval spans a change of that."""
        self._seen = min(self._seen + 1, RECENT)
        self._upward += (upward - self._upward) / self._seen
        if (self._upward > 0) != self._upright and (abs(self._upward) > TURNING or self._seen == 1):
            self._upright, self._last_s = not self._upright, nan
        return self._upright

    def _is_premature(self, t: float, interval_s: float) -> bool:
        """Beside the last normal interval, if that is recent enough to tell."""
        if isnan(interval_s):
            return False
        if t - self._normal_until_s < NORMAL_FOR_S:
            early = 1 - interval_s / self._normal_s
            self._changes.append(abs(early))
            usual = sorted(self._changes)[len(self._changes) // 2]
            if early > max(PREMATURE, PREMATURE_CHANGES * usual):
                return True
        self._normal_until_s, self._normal_s = t, interval_s
        return False
