import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from monitor.contract.scenes import Scene, Scenes
from monitor.dsp.windows import Windows
from monitor.sensors.eye.features import GROUPS, SEQUENCE_FEATURES, SUMMARY_FEATURES
from monitor.sensors.eye.sensor import Eye
from monitor.sensors.sensor import Features
from tests.sensors.eye.eye_input import (
    SCREEN,
    both_eyes,
    during,
    features,
    fed,
    grey,
    on_screen,
    shuttle,
    stamps,
    tracked,
    window,
)

pytestmark = pytest.mark.filterwarnings("error")

LEFT_AND_RIGHT = {
    "eyes": [(0, 0), (0.5, 0), (0.5, 1), (0, 1)],
    "mouth": [(0.5, 0), (1, 0), (1, 1), (0.5, 1)],
}


def troubled(role, rate_hz, seed):
    """Twelve seconds with noise, spikes, losses, silences and uneven stamps."""
    rng = np.random.default_rng(seed)
    t = stamps(12, rate_hz)
    values = shuttle(t, rng.choice([0.01, 0.4]), seed)
    if role == "pupil":
        values = both_eyes(4 + np.sin(t))
        values[:, :2] += rng.normal(0, 0.03, (len(t), 2))
    if role == "tracker_fixations":
        values = tracked(values, t // 0.5)
        values[:, 3] = t % 0.5
    values[rng.random(len(t)) < 0.01, 0] *= 1.3
    values[rng.random(len(t)) < 0.05, 1] = np.nan
    for start_s in rng.uniform(0, 12, 6):
        values[during(t, (start_s, start_s + rng.exponential(0.15))), :2] = np.nan
    steps_s = rng.choice([0.01, 1, 1.99], len(t), p=rng.permutation([0.8, 0.1, 0.1]))
    steps_s = steps_s / steps_s.mean() / rate_hz
    steps_s[rng.integers(0, len(t), 4)] += (0.12, 0.5, 0.76, 70)
    return np.cumsum(steps_s) - 0.3, values


def scenes():
    shown = grey([(1, 0.2), (3, None), (4, 0.9)])
    shown.show(5, Scene(5, brightness=0.4, regions=LEFT_AND_RIGHT))
    return shown


def assert_same_rings(one, other):
    for name, ring in one.rings.items():
        assert (np.diff(ring["t"]) >= 0).all() and (np.diff(ring["at"]) >= 0).all()
        for column in ring.columns:
            np.testing.assert_array_equal(ring[column], other.rings[name][column], name + column)


@pytest.mark.parametrize("role", Eye.roles)
@given(st.sampled_from([30, 60, 150, 250, 1200]), st.integers(0, 10_000))
def test_rings_do_not_depend_on_chunking(role, rate_hz, seed):
    t, values = troubled(role, rate_hz, seed)
    cuts = np.random.default_rng(seed).integers(0, len(t), 40)
    assert_same_rings(fed(role, t, values, scenes()), fed(role, t, values, scenes(), cuts))


@pytest.mark.parametrize("role", Eye.roles)
def test_each_row_appears_with_the_sample_that_its_at_names(role):
    t, values = troubled(role, 150, 3)
    eye = Eye(SCREEN, scenes())
    for i in range(len(t)):
        before = {name: ring.total for name, ring in eye.rings.items()}
        eye.push(role, t[i : i + 1], values[i : i + 1])
        for name, ring in eye.rings.items():
            assert (ring.since(before[name])["at"] == t[i]).all()
    whole = Eye(SCREEN, scenes())
    whole.push(role, t, values)
    assert sum(map(len, eye.rings.values())) > 100
    assert_same_rings(whole, eye)


def test_a_window_has_the_same_features_alone_as_in_a_batch():
    t = stamps(20, 150)
    eye = fed("gaze", t, shuttle(t, 0.2), scenes())
    eye.push("pupil", *troubled("pupil", 60, 1))
    ends = np.arange(1.0, 20.0)
    batch = Features(eye, GROUPS, Windows.ending(ends, 3.0))
    for i, end in enumerate(ends):
        for name, value in features(eye, end - 3, end).items():
            np.testing.assert_array_equal(value, batch[name][i], name)


def test_a_trial_gives_all_of_the_papers_features():
    t = stamps(10, 150)
    eye = fed("gaze", t, shuttle(t), Scenes(Scene(regions=LEFT_AND_RIGHT)))
    eye.push("pupil", t, both_eyes(np.where(during(t, (5, 5.3)), np.nan, 4 + 0.1 * t)))
    found = features(eye, 3.9, 6.9, {"pupil_size": 4.0, "pupil_in_mm": 1.0})
    assert all(np.isfinite(found[name]).all() for name in SEQUENCE_FEATURES + SUMMARY_FEATURES)
    assert found["step_pupil"] == approx(0.025 * np.linspace(4, 6.8, 15), abs=0.003)
    assert (found["step_saccade_amplitude"] > 9).nonzero()[0].tolist() == [0, 3, 5, 8, 10, 13]
    assert found["step_share_eyes"] + found["step_share_mouth"] == approx(np.ones(15))
    assert found["step_share_mouth"][[1, 4]] == approx([1, 0])
    assert (found["share_eyes"], found["share_mouth"], found["share_nose"]) == (0.5, 0.5, 0)
    assert found["fixation_duration_median"] == approx(0.46, abs=0.015)
    assert found["pupil_slope"] == approx(0.025, abs=1e-3)


def test_a_steady_look_has_a_region_before_its_fixation_ends():
    t = stamps(10, 60)
    eye = fed("gaze", t, on_screen(0 * t - 5, 0 * t), Scenes(Scene(regions=LEFT_AND_RIGHT)))
    found = features(eye, 4, 7)
    assert (found["gaze_region"], found["share_eyes"], found["fixations_per_s"]) == (0, 1, 0)


def test_without_a_face_on_the_screen_no_region_is_claimed():
    t = stamps(10, 60)
    found = features(fed("gaze", t, shuttle(t)), 4, 7)
    assert np.isnan([found["gaze_region"], found["share_outside"]]).all()


def test_the_trackers_fixations_serve_only_where_there_is_no_raw_gaze():
    t = stamps(20, 60)
    theirs = tracked(on_screen(0 * t + 7, 0 * t), t // 0.25)
    eye = fed("tracker_fixations", t, theirs)
    eye.push("gaze", t[:600], shuttle(t[:600]))
    assert features(eye, 4, 7)["fixations_per_s"] == 2
    assert features(eye, 14, 17)["fixations_per_s"] == approx(4, abs=0.4)
    assert eye.conditions(window(14, 17))["gaze"].reason[0] == ""


@pytest.mark.parametrize("role", ["gaze", "pupil"])
def test_conditions_tell_a_blink_from_closed_eyes_and_from_a_dead_tracker(role):
    t = stamps(40, 60)
    values = shuttle(t) if role == "gaze" else both_eyes(0 * t + 4)
    values[during(t, (5, 5.3), (10, 20)), :2] = np.nan
    sent = ~during(t, (25, 35))
    conditions = fed(role, t[sent], values[sent]).conditions(
        Windows.ending(np.array([7.0, 12.0, 18.0, 24.0, 27.0, 36.0, 60.0]), 3.0)
    )
    assert conditions.pop(role).reason.tolist() == [
        *("", "eyes_closed", "eyes_closed", ""),
        *("no_signal", "no_signal", "no_signal"),
    ]
    assert set(conditions.popitem()[1].reason) == {"no_signal"}


def test_pupil_change_is_against_the_rest_once_one_is_declared():
    t = stamps(40, 60)
    eye = fed("pupil", t, both_eyes(np.interp(t, [20, 21], [4, 4.4])))
    before, after = (features(eye, 30, 33, b) for b in ({}, eye.rest_baseline(window(2, 18), {})))
    assert (before["pupil_calibrated"], after["pupil_calibrated"]) == (0, 1)
    assert after["pupil_change"] == approx(0.1)
    assert before["pupil_change"] == approx(4.4 / 4.14 - 1, abs=0.005)


def test_neutral_trials_are_pooled_unless_there_was_a_rest():
    t = stamps(40, 60)
    eye = fed("pupil", t, both_eyes(np.interp(t, [20, 21], [4, 5])))
    first = eye.neutral_baseline(window(5, 8), {})
    assert eye.neutral_baseline(window(30, 33), first)["pupil_size"] == approx(4.5)
    rest = eye.rest_baseline(window(2, 18), first)
    assert eye.neutral_baseline(window(30, 33), rest) is rest


def test_a_rest_with_closed_eyes_keeps_the_baseline_there_was():
    t, before = stamps(40, 60), {"pupil_size": 4.0}
    assert fed("pupil", t, both_eyes(t * np.nan)).rest_baseline(window(2, 30), before) is before
