from itertools import accumulate

import numpy as np
import pytest
from pytest import approx

from monitor.dsp.windows import Windows
from monitor.sensors.eye.features import GROUPS
from monitor.sensors.sensor import Features
from tests.sensors.eye.eye_input import both_eyes, during, features, fed, grey, stamps, window

RATE_HZ = 60
LEVELS = np.array([0.0, 0.57, 0.14, 0.86, 0.29, 1.0, 0.43, 0.71])
STEPS = Windows(8.0 * np.arange(8), 8.0 * np.arange(1, 9))
TRIALS_S = np.arange(64.0, 364.0, 3.0)
CURVES = {
    "exponential": lambda grey: 2.5 + 3.5 * np.exp(-2.5 * grey),
    "linear": lambda grey: 5.5 - 2.5 * grey,
    # Moon and Spencer's formula, on a screen of 200 cd/m² with a gamma of 2.2.
    "log-luminance": lambda grey: 4.9 - 3 * np.tanh(0.4 * np.log10(0.5 + 200 * grey**2.2)),
}


def visit(curve, latency_s=0.25, closing_s=0.3, opening_s=1.5, steps=LEVELS):
    """Grey steps, then 3 s trials of random brightness: stamps, the light's own effect, scenes."""
    starts = np.append(STEPS.start, TRIALS_S)
    levels = np.append(steps, np.random.default_rng(0).uniform(0, 1, len(TRIALS_S)))
    t = stamps(364, RATE_HZ)
    settled = curve(levels[np.maximum(starts.searchsorted(t - latency_s) - 1, 0)])

    def follow(size, goal):
        return goal + (size - goal) * np.exp(
            -1 / RATE_HZ / (closing_s if goal < size else opening_s)
        )

    return t, np.array(list(accumulate(settled, follow))), grey(zip(starts, levels, strict=True))


def changes(eye, baseline):
    """Each second of the trials."""
    found = Features(eye, GROUPS, Windows.ending(np.arange(66.0, 364.0), 1.0), baseline)
    return found["pupil_change"], found["light_corrected"]


@pytest.mark.parametrize("curve", CURVES)
@pytest.mark.parametrize(
    "dynamics", [(0.25, 0.3, 1.5), (0.2, 0.5, 0.5), (0.35, 0.8, 3.0), (0.0, 0.01, 0.01)]
)
def test_correction_removes_the_light_and_keeps_a_planted_dilation(curve, dynamics):
    t, size, scenes = visit(CURVES[curve], *dynamics)
    size = size + np.random.default_rng(1).normal(0, 0.03, len(t))
    size[t % 4.3 > 4.1] = np.nan
    eye = fed("pupil", t, both_eyes(size), scenes)
    baseline = eye.light_baseline(STEPS, LEVELS, {})
    (raw, flag), (corrected, corrected_flag) = changes(eye, {}), changes(eye, baseline)
    assert corrected.var() < 0.1 * raw.var()
    assert not flag.any() and corrected_flag.all()

    dilated = fed("pupil", t, both_eyes(size + 0.3 * during(t, (200, 230))), scenes)
    found = changes(dilated, baseline)[0]
    planted = during(np.arange(66.0, 364.0), (201, 231))
    assert found[planted].mean() - found[~planted].mean() == approx(
        0.3 / np.nanmean(size), rel=0.25
    )


@pytest.mark.parametrize("dynamics", [(0.2, 0.5, 0.5), (0.0, 0.01, 0.01), (0.35, 0.8, 3.0)])
def test_steps_that_only_brighten_still_remove_most_of_the_light(dynamics):
    rising = np.sort(LEVELS)
    t, size, scenes = visit(CURVES["exponential"], *dynamics, steps=rising)
    eye = fed("pupil", t, both_eyes(size), scenes)
    corrected = changes(eye, eye.light_baseline(STEPS, rising, {}))[0]
    assert corrected.var() < 0.2 * changes(eye, {})[0].var()


def test_a_rest_in_known_light_sets_the_zero_of_a_stored_fit():
    t, size, scenes = visit(CURVES["exponential"])
    stored = fed("pupil", t, both_eyes(size), scenes).light_baseline(STEPS, LEVELS, {})
    t = stamps(60, RATE_HZ)
    size = CURVES["exponential"](np.where(t < 30, 0.2, 0.8)) + 0.5
    eye = fed("pupil", t, both_eyes(size), grey([(-1, 0.2), (30, 0.8)]))
    assert features(eye, 50, 53, stored)["pupil_change"] > 0.1
    baseline = eye.rest_baseline(window(5, 25), stored)
    assert features(eye, 50, 53, baseline)["pupil_change"] == approx(0, abs=0.015)


def test_unknown_or_uncalibrated_brightness_is_reported_as_uncorrected():
    t, size, scenes = visit(CURVES["linear"])
    eye = fed("pupil", t, both_eyes(size), scenes)
    dim = LEVELS < 0.6
    baseline = eye.light_baseline(Windows(STEPS.start[dim], STEPS.end[dim]), LEVELS[dim], {})
    eye = fed("pupil", t, both_eyes(size), grey([(0, 0.3), (20, 1.0), (40, None)]))
    flags = [features(eye, s, s + 3, baseline)["light_corrected"] for s in (10, 30, 50)]
    assert flags == [1, 0, 0]
    assert features(eye, 50, 53, baseline)["pupil_change"] == features(eye, 50, 53)["pupil_change"]


@pytest.mark.parametrize("fault", ["flat", "noise", "opens in light", "closed"])
def test_steps_that_the_pupil_did_not_follow_change_nothing(fault, caplog):
    t, size, scenes = visit(CURVES["linear"])
    size = {
        "flat": 0 * t + 4,
        "noise": np.random.default_rng(0).normal(4, 0.05, len(t)),
        "opens in light": 9 - size,
        "closed": t * np.nan,
    }[fault]
    before = {"pupil_size": 4.0}
    assert fed("pupil", t, both_eyes(size), scenes).light_baseline(STEPS, LEVELS, before) is before
    assert "did not follow" in caplog.text
