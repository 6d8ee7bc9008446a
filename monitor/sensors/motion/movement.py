"""How much the wrist moves, and whether that is exercise.

Exercise never pauses and is even from second to second. Gestures are often larger, but come in
bursts. The thresholds were set on stationary cycling against seated interviews.
"""

import numpy as np

from monitor.contract.roles import ROLES
from monitor.contract.streams import Floats
from monitor.dsp.ring import Ring
from monitor.dsp.rolling import Tail, rolling_mean
from monitor.dsp.seconds import Seconds

RECENT_S = 30
CALM, BUSY = 3, 20  # places among those seconds, from the stillest up
EXERCISE_G = 0.025  # of the calm second; an E4 at rest shows 0.01
VIGOROUS_G = 0.25  # never calmer than this is exercise, however uneven
VERY_EVEN, EVEN = 1.5, 1.8  # the busy second over the calm one
# Less even movement must last. This also covers the first minute of recovery.
LASTING_S, LASTING_SHARE = 128, 0.4
# Slight shaking in which each sample is unrelated to the last is the sensor's own noise.
NOISE_S, NOISE_G, NOISE_CORRELATION = 32, 0.06, 0.06


class Motion:
    """Measures `movement_g`, the spread of acceleration in each second, so gravity drops out."""

    def __init__(self, role: str) -> None:
        self.ring = Ring(role, ("movement_g", "exercising"))
        self._axes = len(ROLES[role].columns)
        self._last, self._seconds = Tail(1, self._axes), Seconds(2 * self._axes)
        self._recent, self._even = Tail(RECENT_S - 1, 1), Tail(LASTING_S - 1, 1)
        self._correlations = Tail(NOISE_S - 1, 1)

    def push(self, t: Floats, values: Floats) -> None:
        values = np.where(np.isfinite(values), values, np.nan)
        steps = np.diff(self._last.extended(*values.T)).T
        if not (seconds := self._seconds.push(t, np.hstack((values, steps)))):
            return
        by_axis = seconds.variance.reshape(-1, 2, self._axes)
        variance, of_steps = np.add.accumulate(by_axis, axis=2)[:, :, -1].T
        movement_g, correlation = np.sqrt(variance), 1 - of_steps / (2 * variance + 1e-12)
        (recent,) = np.fmax(self._recent.extended(movement_g), 0.0)
        (correlations,) = np.nan_to_num(self._correlations.extended(correlation))
        ordered = np.sort(recent[np.arange(len(movement_g))[:, None] + np.arange(RECENT_S)])
        calm_g, busy_g = ordered[:, CALM], ordered[:, BUSY]
        noise = (calm_g < NOISE_G) & (rolling_mean(correlations, NOISE_S) < NOISE_CORRELATION)
        unbroken = (calm_g > EXERCISE_G) & ~noise
        certain = unbroken & (busy_g < VERY_EVEN * calm_g) | (calm_g > VIGOROUS_G)
        (even,) = self._even.extended(1.0 * (certain | unbroken & (busy_g < EVEN * calm_g)))
        exercising = certain | (rolling_mean(np.fmax(even, 0.0), LASTING_S) >= LASTING_SHARE)
        self.ring.append(seconds.t, seconds.at, movement_g=movement_g, exercising=exercising)
