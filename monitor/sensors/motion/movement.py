"""How much the wrist moves, and whether that is exercise.

Exercise is even from second to second, and either never pauses or comes in bouts, as walking
does. Gestures are often larger, but come in short bursts. The thresholds were set on stationary
cycling and one walk, against seated interviews and office work.
"""

import numpy as np

from monitor.contract.roles import ROLES
from monitor.contract.streams import Bools, Floats
from monitor.dsp.ring import Ring
from monitor.dsp.rolling import Tail, rolling, rolling_mean
from monitor.dsp.seconds import Seconds

RECENT_S = 30
CALM, BUSY = 3, 20  # places among those seconds, from the stillest up
EXERCISE_G = 0.025  # of the calm second; an E4 at rest shows 0.01
VIGOROUS_G = 0.25  # never calmer than this is exercise, however uneven
VERY_EVEN, EVEN = 1.5, 1.8  # the busy second over the calm one
# Less even movement must last. This also covers the first minute of recovery.
LASTING_S, LASTING_SHARE = 128, 0.4
# A bout of walking is so many seconds of large movement, the busiest not far above the calmest.
BOUT_S, BOUT_G, BOUT_EVEN = 8, 0.13, 2.5
WALKING = ((32, 12), (64, 20))  # of so many seconds, so many in bouts
# Slight shaking in which each sample is unrelated to the last is the sensor's own noise.
NOISE_S, NOISE_G, NOISE_CORRELATION = 32, 0.06, 0.06


class Motion:
    """Measures `movement_g`, the spread of acceleration in each second, so gravity drops out."""

    def __init__(self, role: str) -> None:
        self.ring = Ring(role, ("movement_g", "exercising"))
        self._axes = len(ROLES[role].columns)
        self._last, self._seconds = Tail(1, self._axes), Seconds(2 * self._axes)
        self._recent, self._even = Tail(RECENT_S - 1, 1), Tail(LASTING_S - 1, 1)
        self._correlations, self._bouts = Tail(NOISE_S - 1, 1), Tail(WALKING[-1][0] - 1, 1)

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
        exercising |= self._walking(recent[RECENT_S - 2 * BOUT_S + 1 :])
        self.ring.append(seconds.t, seconds.at, movement_g=movement_g, exercising=exercising)

    def _walking(self, movement_g: Floats) -> Bools:
        """Find stop-and-go walking. `movement_g` begins with the seconds that two bouts reach."""
        calm_g, busy_g = (rolling(how, movement_g, BOUT_S) for how in (np.minimum, np.maximum))
        ends = np.where((calm_g > BOUT_G) & (busy_g < BOUT_EVEN * calm_g), 1.0, 0.0)
        bout = rolling(np.maximum, ends, BOUT_S)
        (bouts,) = np.fmax(self._bouts.extended(bout), 0.0)
        recently, lately = (
            rolling(np.add, bouts[1 - len(bout) - length_s :], length_s) >= fewest_s
            for length_s, fewest_s in WALKING
        )
        return recently | lately
