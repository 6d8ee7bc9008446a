"""The eye tracker as the engine sees it: its stages, its rings, and when it can be trusted."""

from collections.abc import Mapping

import numpy as np

from monitor.features import eye_baseline
from monitor.features.regions import brightness_at
from monitor.features.scenes import Scenes
from monitor.features.sensor import Baseline, Condition
from monitor.features.windows import Windows
from monitor.settings.study import Screen
from monitor.signals import pupil, pupil_light
from monitor.signals.eye_history import TrailingMean, held
from monitor.signals.ring import Ring
from monitor.streams import Floats

USUAL_PUPIL_S = 300.0  # of clean signal, over which `usual` and `spread` are taken
LEAST_USABLE = 0.5  # of a window; the usual limit for keeping a trial in pupillometry

FIXATION_COLUMNS = ("start_s", "end_s", "x_deg", "y_deg", "dispersion_deg", "region")
SACCADE_COLUMNS = (
    "start_s",
    "end_s",
    "amplitude_deg",
    "peak_velocity_deg_s",
    "peak_acceleration_deg_s2",
)


class Eye:
    roles = ("gaze", "tracker_fixations", "pupil")

    def __init__(self, screen: Screen, scenes: Scenes) -> None:
        self._scenes = scenes
        self.pupil = Ring(
            "pupil",
            ("size", "sent", "in_mm", "usual", "spread", "brightness", *pupil_light.COLUMNS),
        )
        self.blinks = Ring("pupil", ("start_s", "end_s"))
        self.rings = {
            "pupil": self.pupil,
            "blinks": self.blinks,
            "gaze": Ring("gaze", ("x", "y", "x_deg", "y_deg", "region", "sent")),
            "fixations": Ring("gaze", FIXATION_COLUMNS),
            "saccades": Ring("gaze", SACCADE_COLUMNS),
        }
        self._cleaner = pupil.PupilCleaner(self.blinks)
        self._light = pupil_light.LightDrive()
        self._mean, self._square = (TrailingMean(int(USUAL_PUPIL_S * pupil.RATE_HZ)) for _ in "ab")

    def push(self, role: str, t: Floats, values: Floats) -> None:
        if role == "pupil" and (rows := self._cleaner.push(t, values)):
            clean = ~np.isnan(rows.size)
            usual = held(self._mean.push(rows.size[clean]), clean)
            square = held(self._square.push(rows.size[clean] ** 2), clean)
            self.pupil.append(
                rows.t,
                rows.at,
                size=rows.size,
                sent=rows.sent,
                in_mm=values[-1, 2],
                usual=usual,
                spread=np.sqrt(np.maximum(square - usual * usual, 0)),
                brightness=brightness_at(self._scenes, rows.t),
                **self._light.push(brightness_at(self._scenes, rows.t - pupil_light.LATENCY_S)),
            )

    def conditions(self, windows: Windows) -> Mapping[str, Condition]:
        return {
            "pupil": _condition(windows, self.pupil, "size"),
            "gaze": _condition(windows, self.rings["gaze"], "x_deg"),
        }

    def rest_baseline(self, rest: Windows, before: Baseline) -> Baseline:
        return eye_baseline.from_rest(self.pupil, rest, before)

    def neutral_baseline(self, trial: Windows, before: Baseline) -> Baseline:
        return eye_baseline.from_neutral_trial(self.pupil, trial, before)

    def light_baseline(self, steps: Windows, brightness: Floats, before: Baseline) -> Baseline:
        return eye_baseline.from_grey_steps(self.pupil, steps, brightness, before)


def _condition(windows: Windows, ring: Ring, column: str) -> Condition:
    span = windows.whole(ring)
    expected = np.maximum((windows.end - windows.start - 0.2) * pupil.RATE_HZ, 1)
    quality = np.minimum(span.count(column) / expected, 1.0)
    why = np.where(span.sum("sent") / expected < LEAST_USABLE, "no_signal", "eyes_closed")
    return Condition(quality, np.where(quality < LEAST_USABLE, why, "").astype(object))
