import numpy as np
import pytest
from pytest import approx

from tests.sensors.eye.eye_input import both_eyes, during, features, fed, stamps, window


def wave_mm(t):
    return 4 + 0.4 * np.sin(t)


def cleaned(t, values):
    trace = fed("pupil", t, values).pupil
    return trace["t"], trace["size"]


@pytest.mark.parametrize("rate_hz", [10, 25, 60, 150, 1200])
def test_a_clean_pupil_passes_unchanged_and_undelayed(rate_hz):
    t = stamps(20, rate_hz)
    when, size = cleaned(t, both_eyes(wave_mm(t)))
    inside = during(when, (0.2, 19.7))
    assert inside.sum() == approx(195, abs=1)
    assert size[inside] == approx(wave_mm(when[inside]), abs=0.002)


@pytest.mark.parametrize("artefact_mm", [0.0, 1.0, 2.8, 6.0, 12.0, np.inf])
@pytest.mark.parametrize("lasting_s", [0.016, 0.066])
def test_artefacts_are_dropped_and_not_averaged_in(artefact_mm, lasting_s):
    t = stamps(20, 60)
    size = wave_mm(t) + np.random.default_rng(0).normal(0, 0.01, len(t))
    size[during(t, (10, 10 + lasting_s))] = artefact_mm
    when, size = cleaned(t, both_eyes(size))
    assert np.nanmax(np.abs(size - wave_mm(when))) < 0.03
    assert np.isnan(size[during(when, (1, 19))]).sum() <= 3


def test_a_light_reflex_is_no_artefact():
    t = stamps(20, 150)
    when, size = cleaned(t, both_eyes(3 + 3 * np.exp(-np.maximum(t - 10, 0) / 0.4)))
    assert not np.isnan(size[during(when, (9, 12))]).any()


def test_the_half_closed_pupil_beside_a_blink_is_dropped():
    t = stamps(10, 150)
    size = np.interp(t, [4.96, 5, 5.2, 5.24], [4, 3.7, 3.7, 4])
    size[during(t, (5, 5.2))] = np.nan
    assert np.nanmin(cleaned(t, both_eyes(size))[1]) == approx(4, abs=0.01)


def test_blinks_are_losses_neither_too_short_nor_too_long():
    t = stamps(20, 150)
    size = np.where(during(t, (3, 3.03), (6, 6.15), (9, 9.4), (12, 14)), np.nan, 4.0)
    blinks = fed("pupil", t, both_eyes(size)).blinks
    assert blinks["start_s"] == approx([6, 9], abs=0.025)
    assert blinks["end_s"] == approx([6.15, 9.4], abs=0.025)


def test_blink_rate_counts_only_the_time_that_was_seen():
    t = stamps(61, 60)
    eye = fed("pupil", t, both_eyes(np.where((t % 4 > 3.8) | (t < 20), np.nan, 4.0)))
    assert np.isnan(features(eye, 24, 25)["blinks_per_min"])
    assert features(eye, 60, 61)["blinks_per_min"] == approx(15, abs=1)


def test_losing_one_eye_makes_no_step():
    t = stamps(20, 60)
    values = np.column_stack((wave_mm(t) - 0.3, wave_mm(t) + 0.3, np.ones(len(t))))
    values[during(t, (5, 10)), 0] = values[during(t, (12, 15)), 1] = np.nan
    when, size = cleaned(t, values)
    inside = during(when, (1, 19))
    assert size[inside] == approx(wave_mm(when[inside]), abs=0.002)


def test_one_eye_in_pixels_at_a_lower_rate_than_gaze_gives_the_same_change():
    t = stamps(20, 120)
    sparse = both_eyes(np.where(np.arange(len(t)) % 4, np.nan, 37 * wave_mm(t)), in_mm=0)
    sparse[:, 0] = np.nan
    full, thin = (features(fed("pupil", t, v), 12, 15) for v in (both_eyes(wave_mm(t)), sparse))
    assert thin["step_pupil"] == approx(full["step_pupil"], abs=1e-3)
    assert thin["blinks_per_min"] == 0


def test_a_tracker_with_another_unit_starts_a_new_history():
    t = stamps(20, 60)
    values = np.where((t < 10)[:, None], both_eyes(0 * t + 4), both_eyes(0 * t + 30, in_mm=0))
    baseline = {"pupil_size": 4.0, "pupil_in_mm": 1.0}
    found = features(fed("pupil", t, values), 12, 15, baseline)
    assert (found["pupil_change"], found["pupil_calibrated"]) == approx((0, 0))


def reason(eye, start_s, end_s):
    return eye.conditions(window(start_s, end_s))["pupil"].reason[0]


@pytest.mark.parametrize("from_s", [0, 10])
def test_a_frozen_pupil_is_no_signal_though_it_is_flagged_valid(from_s):
    t = stamps(20, 60)
    values = both_eyes(wave_mm(t))
    values[t >= from_s, :2] = 4.1
    eye = fed("pupil", t, values)
    assert not (eye.pupil["size"][eye.pupil["t"] > 1.11 * from_s] > 0).any()
    assert reason(eye, 12, 15) == "no_signal"


def test_one_frozen_eye_leaves_the_other():
    t = stamps(20, 60)
    values = both_eyes(wave_mm(t))
    values[:, 0] = 3.0
    when, size = cleaned(t, values)
    assert size[during(when, (1, 19))] == approx(wave_mm(when[during(when, (1, 19))]), abs=0.01)


@pytest.mark.parametrize("fault", ["dropped", "dropped, then invalid", "too large", "too small"])
def test_a_missing_size_is_no_eyelid(fault):
    t = stamps(20, 120)
    size, faulty = wave_mm(t), during(t, (3, 3.1), (5, 5.14), (7, 7.4), (12, 16))
    size[faulty] = 14 + t[faulty] if fault == "too large" else t[faulty] / 100
    size[np.roll(faulty, 1) & ~faulty & fault.endswith("invalid")] = np.nan
    kept = ~(faulty & fault.startswith("dropped"))
    eye = fed("pupil", t[kept], both_eyes(size)[kept])
    assert not len(eye.blinks)
    assert reason(eye, 12.5, 15.5) == "no_signal"


def test_a_few_sizes_in_another_unit_cost_no_history_however_they_are_chunked():
    t = stamps(20, 60)
    values = both_eyes(wave_mm(t))
    values[during(t, (5, 5.5), (15, 20))] *= (8, 8, 0)
    whole, pieces = (fed("pupil", t, values, cuts=cuts).pupil for cuts in ((), range(0, 1200, 7)))
    assert whole["in_mm"] == approx(1.0 * (whole["t"] < 15.5))
    for column in whole.columns:
        np.testing.assert_array_equal(pieces[column], whole[column])
