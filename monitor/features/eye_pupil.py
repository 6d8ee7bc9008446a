"""Window features of the pupil. Sizes are shares of a reference, so the tracker's unit drops out."""

from collections.abc import Callable, Mapping

import numpy as np

from monitor.calibration.light import LightResponse
from monitor.features.eye_sensor import Eye
from monitor.features.eye_steps import STEPS, filled
from monitor.features.sensor import Baseline, Features, Group
from monitor.features.windows import ratio
from monitor.signals.pupil import RATE_HZ
from monitor.streams import Floats

BLINK_WINDOW_S = 60.0
LEAST_BLINK_WINDOW_S = 10.0
LEAST_CORRECTED = 0.9  # share of a window's clean rows, for it to count as corrected
LEAST_SPREAD = 0.02  # of the usual size; keeps z-scores finite while there is little past

Rows = Mapping[str, Floats]


def _change(baseline: Baseline) -> Callable[[Rows], Floats]:
    """Row by row: the size less its reference and less what light explains, over the reference.

    With no baseline in the tracker's unit, the reference is the mean of the last five minutes.
    """
    light = LightResponse.of(baseline)
    size = baseline.get("pupil_size", np.nan)

    def uncorrected(rows: Rows) -> Floats:
        same_unit = rows["in_mm"] == baseline.get("pupil_in_mm", np.nan)
        return rows["size"] / np.where(same_unit, size, rows["usual"]) - 1

    if light is None:
        return uncorrected
    reference, offset = light.mean_size, 0.0
    if "pupil_brightness" in baseline and baseline["pupil_in_mm"] == light.in_mm:
        reference = size
        offset = size - light.size_at(np.array([baseline["pupil_brightness"]]))[0]

    def corrected(rows: Rows) -> Floats:
        change = (rows["size"] - light.expected(rows) - offset) / reference
        return np.where(np.isnan(change), uncorrected(rows), change)

    return corrected


def _z(rows: Rows) -> Floats:
    return (rows["size"] - rows["usual"]) / np.maximum(rows["spread"], LEAST_SPREAD * rows["usual"])


def _level(features: Features[Eye]) -> Rows:
    span, baseline = features.windows.whole(features.sensor.pupil), features.baseline
    change = span.mean(_change(baseline))
    unknown = change * 0
    corrected = calibrated = np.zeros(len(change), dtype=bool)
    if light := LightResponse.of(baseline):
        covered = span.count(lambda rows: rows["size"] + light.expected(rows))
        corrected = covered >= LEAST_CORRECTED * span.count("size")
    if "pupil_in_mm" in baseline:
        calibrated = span.latest("in_mm") == baseline["pupil_in_mm"]
    return {
        "pupil_change": change,
        "light_corrected": corrected + unknown,
        "pupil_calibrated": (calibrated | corrected) + unknown,
    }


def _summary(features: Features[Eye]) -> Rows:
    span, change = features.windows.whole(features.sensor.pupil), _change(features.baseline)
    return {
        "pupil_min": span.min(change),
        "pupil_max": span.max(change),
        "pupil_variance": span.variance(change),
        "pupil_slope": span.slope(change),
        "pupil_z": span.mean(_z),
    }


def _sequence(
    name: str, values: Callable[[Baseline], Callable[[Rows], Floats]]
) -> Callable[[Features[Eye]], Rows]:
    def compute(features: Features[Eye]) -> Rows:
        steps = features.windows.steps(features.sensor.pupil, STEPS)
        return {name: filled(steps.mean(values(features.baseline)))}

    return compute


def _blink_rate(features: Features[Eye]) -> Rows:
    """Per minute of time in which the eyes were tracked or blinking."""
    eye, windows = features.sensor, features.windows
    blinks = windows.last(eye.blinks, BLINK_WINDOW_S)
    seen_s = windows.last(eye.pupil, BLINK_WINDOW_S).count("size") / RATE_HZ
    seen_s += blinks.sum(lambda rows: rows["end_s"] - rows["start_s"] + 0.1)
    return {"blinks_per_min": ratio(60.0 * blinks.rows, seen_s * (seen_s >= LEAST_BLINK_WINDOW_S))}


def _brightness(features: Features[Eye]) -> Rows:
    return {"screen_brightness": features.windows.whole(features.sensor.pupil).mean("brightness")}


GROUPS: tuple[Group[Eye], ...] = (
    Group(
        {"pupil_change": "share", "light_corrected": "0/1", "pupil_calibrated": "0/1"},
        ("pupil",),
        _level,
    ),
    Group(
        {
            "pupil_min": "share",
            "pupil_max": "share",
            "pupil_variance": "share²",
            "pupil_slope": "share/s",
            "pupil_z": "SD",
        },
        ("pupil",),
        _summary,
    ),
    Group({"step_pupil": "share"}, ("pupil",), _sequence("step_pupil", _change), steps=STEPS),
    Group({"step_pupil_z": "SD"}, ("pupil",), _sequence("step_pupil_z", lambda _: _z), steps=STEPS),
    Group({"blinks_per_min": "1/min"}, ("pupil",), _blink_rate),
    Group({"screen_brightness": "grey level"}, (), _brightness),
)
