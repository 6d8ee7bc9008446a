"""Window features of the pupil. Sizes are shares of a reference, so the unit drops out."""

from collections.abc import Callable

import numpy as np

from monitor.contract.streams import Floats
from monitor.dsp.windows import Columns, Values, either, ratio
from monitor.sensors.eye.pupil.cleaning import RATE_HZ
from monitor.sensors.eye.pupil.light_response import LightResponse
from monitor.sensors.eye.sensor import Eye
from monitor.sensors.sensor import Baseline, Features, Group
from monitor.sensors.steps import STEPS, filled

BLINK_WINDOW_S = 60.0
MIN_BLINK_WINDOW_S = 10.0
BLINK_MARGINS_S = 0.1  # what cleaning drops around a blink
MIN_CORRECTED = 0.5  # of a window's clean rows must have had a calibrated brightness
MIN_SPREAD = 0.02  # of the usual size; keeps z-scores finite while there is little past


def _uncorrected(baseline: Baseline) -> Values:
    """The pupil's change, against the last five minutes if no baseline has the tracker's unit."""
    size, in_mm = baseline.get("pupil_size", np.nan), baseline.get("pupil_in_mm", np.nan)
    return lambda rows: rows["size"] / np.where(rows["in_mm"] == in_mm, size, rows["usual"]) - 1


def _corrected(baseline: Baseline, light: LightResponse) -> Values:
    """The change less light's part, against the rest if its light is known, or the grey steps."""
    reference, offset = light.mean_size, 0.0
    if "pupil_brightness" in baseline and baseline["pupil_in_mm"] == light.in_mm:
        reference = baseline["pupil_size"]
        offset = reference - light.size_at(np.array([baseline["pupil_brightness"]]))[0]
    return lambda rows: (rows["size"] - light.expected(rows) - offset) / reference


def _of_change(features: Features[Eye], reduce: Callable[[Values], Columns]) -> Columns:
    """Reduce the pupil's change. A window uses corrected rows or uncorrected ones, never both."""
    plain = reduce(_uncorrected(features.baseline))
    if not (light := LightResponse.of(features.baseline)):
        return plain
    corrected = reduce(_corrected(features.baseline, light))
    return either(features["light_corrected"] == 1, corrected, plain)


def _z(rows: Columns) -> Floats:
    return (rows["size"] - rows["usual"]) / np.maximum(rows["spread"], MIN_SPREAD * rows["usual"])


def _calibration(features: Features[Eye]) -> Columns:
    span, baseline = features.windows.whole(features.sensor.pupil), features.baseline
    corrected = calibrated = np.zeros(len(features.windows), dtype=bool)
    if light := LightResponse.of(baseline):
        corrected = span.count(_corrected(baseline, light)) > MIN_CORRECTED * span.count("size")
    if "pupil_in_mm" in baseline:
        calibrated = span.latest("in_mm") == baseline["pupil_in_mm"]
    return {
        "light_corrected": corrected.astype(np.float64),
        "pupil_calibrated": (calibrated | corrected).astype(np.float64),
    }


def _level(features: Features[Eye]) -> Columns:
    span = features.windows.whole(features.sensor.pupil)
    return _of_change(features, lambda change: {"pupil_change": span.mean(change)})


def _summary(features: Features[Eye]) -> Columns:
    span = features.windows.whole(features.sensor.pupil)

    def reduce(change: Values) -> Columns:
        return {
            "pupil_min": span.min(change),
            "pupil_max": span.max(change),
            "pupil_variance": span.variance(change),
            "pupil_slope": span.slope(change),
        }

    return {**_of_change(features, reduce), "pupil_z": span.mean(_z)}


def _steps(features: Features[Eye]) -> Columns:
    steps = features.windows.steps(features.sensor.pupil, STEPS)
    return _of_change(features, lambda change: {"step_pupil": filled(steps.mean(change))})


def _z_steps(features: Features[Eye]) -> Columns:
    return {"step_pupil_z": filled(features.windows.steps(features.sensor.pupil, STEPS).mean(_z))}


def _blink_rate(features: Features[Eye]) -> Columns:
    """Blinks per minute of time in which the eyes were tracked or blinking."""
    eye, windows = features.sensor, features.windows
    blinks = windows.last(eye.blinks, BLINK_WINDOW_S)
    seen_s = windows.last(eye.pupil, BLINK_WINDOW_S).count("size") / RATE_HZ
    seen_s += blinks.sum(lambda rows: rows["end_s"] - rows["start_s"] + BLINK_MARGINS_S)
    return {"blinks_per_min": ratio(60.0 * blinks.rows, seen_s * (seen_s >= MIN_BLINK_WINDOW_S))}


def _brightness(features: Features[Eye]) -> Columns:
    return {"screen_brightness": features.windows.whole(features.sensor.pupil).mean("brightness")}


GROUPS: tuple[Group[Eye], ...] = (
    Group({"light_corrected": "0/1", "pupil_calibrated": "0/1"}, ("pupil",), _calibration),
    Group({"pupil_change": "share"}, ("pupil",), _level),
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
    Group({"step_pupil": "share"}, ("pupil",), _steps, steps=STEPS),
    Group({"step_pupil_z": "SD"}, ("pupil",), _z_steps, steps=STEPS),
    Group({"blinks_per_min": "1/min"}, ("pupil",), _blink_rate),
    Group({"screen_brightness": "grey level"}, (), _brightness),
)
