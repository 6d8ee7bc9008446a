"""The tracker's own fixations, for a stream that has no raw gaze.

Saccades are the jumps between them. Dispersion, velocity and acceleration stay unknown.
"""

import numpy as np

from monitor.config.study import Screen
from monitor.contract.streams import Floats
from monitor.sensors.eye.gaze.stage import RATE_HZ, GazeRings, Geometry, RegionsAt, middle_s

LONGEST_STEP_S = 0.25  # a longer silence ends a fixation
LONGEST_SACCADE_S = 0.15  # a longer break between fixations held a blink or a loss
LONGEST_UNREPORTED_S = 0.5  # how far back from its first sample a fixation may start


class TrackerFixations:
    """Takes a tracker's fixations, a sample behind. A saccade is known when the next one ends."""

    def __init__(self, screen: Screen, regions_at: RegionsAt) -> None:
        self.rings = GazeRings.of("tracker_fixations")
        self._geometry, self._regions_at = Geometry(screen), regions_at
        self._sample = np.array([[-np.inf], *[[np.nan]] * 4])  # t, x, y, number, elapsed time
        self._start_s = np.nan  # of the open fixation
        self._fixation = np.full((3, 1), np.nan)  # the last one's end, x and y

    def push(self, t: Floats, values: Floats) -> None:
        new = np.vstack(
            (t, self._geometry.degrees(values[:, :2].T), np.nan_to_num(values[:, 2:].T))
        )
        samples = np.concatenate((self._sample, new), axis=1)
        self._sample = samples[:, -1:]
        self._trace(samples)
        t, x_deg, _, number, elapsed_s = samples
        valid = ~np.isnan(x_deg)
        joined = valid[1:] & valid[:-1] & (number[1:] == number[:-1])
        joined &= t[1:] - t[:-1] <= LONGEST_STEP_S
        joined &= elapsed_s[1:] >= elapsed_s[:-1]
        starts_s = (t - np.clip(elapsed_s, 0, LONGEST_UNREPORTED_S))[1:][valid[1:] & ~joined]
        if valid[0]:
            starts_s = np.append(self._start_s, starts_s)
        if valid[-1]:
            self._start_s = starts_s[-1]
        last = (valid[:-1] & ~joined).nonzero()[0]
        if len(last):
            # The tracker sends a running mean, so the last sample holds the fixation's place.
            self._events(starts_s[: len(last)], samples[:3, last], t[last + 1])

    def _trace(self, samples: Floats) -> None:
        row = np.floor(samples[0] * RATE_HZ)
        first = samples[:, 1:][:, row[1:] != row[:-1]]
        t, (x, y) = first[0], self._geometry.fractions(first[1:3])
        region = self._regions_at(t, x, y)
        self.rings.gaze.append(
            t,
            t,
            x=x,
            y=y,
            x_deg=first[1],
            y_deg=first[2],
            region=region,
            sent=1,
            precision=~np.isnan(x),
        )

    def _events(self, start_s: Floats, ends: Floats, at: Floats) -> None:
        end_s, x_deg, y_deg = ends
        before = np.concatenate((self._fixation, ends[:, :-1]), axis=1)
        self._fixation = ends[:, -1:]
        start_s = np.fmax(start_s, before[0])
        self.rings.fixations.append(
            end_s,
            at,
            start_s=start_s,
            end_s=end_s,
            x_deg=x_deg,
            y_deg=y_deg,
            dispersion_deg=np.nan,
            region=self._regions_at(middle_s(start_s, end_s), *self._geometry.fractions(ends[1:])),
        )
        jump = start_s - before[0] <= LONGEST_SACCADE_S
        self.rings.saccades.append(
            start_s[jump],
            at[jump],
            start_s=before[0, jump],
            end_s=start_s[jump],
            amplitude_deg=np.hypot(*(ends - before)[1:, jump]),
            peak_velocity_deg_s=np.nan,
            peak_acceleration_deg_s2=np.nan,
        )
