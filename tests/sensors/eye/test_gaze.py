import numpy as np
import pytest
from pytest import approx

from tests.sensors.eye import lund
from tests.sensors.eye.eye_input import (
    during,
    fed,
    on_screen,
    shuttle,
    shuttle_deg,
    stamps,
    tracked,
    window,
)


def events(t, gaze):
    rings = fed("gaze", t, gaze).rings
    return rings["fixations"], rings["saccades"]


@pytest.mark.parametrize("rate_hz", [30, 60, 150, 500, 1200])
@pytest.mark.parametrize("noise_deg", [0.0, 0.35])
def test_every_saccade_is_found_at_any_rate_and_noise(rate_hz, noise_deg):
    t = stamps(10, rate_hz)
    fixations, saccades = events(t, shuttle(t, noise_deg))
    large = saccades["amplitude_deg"] > 3
    assert saccades["start_s"][large] == approx(np.arange(1, 20) / 2, abs=0.025)
    assert saccades["amplitude_deg"][large] == approx(10, abs=0.1 + 3 * noise_deg)
    assert (~large).sum() <= 2
    assert np.abs(fixations["x_deg"]) == approx(5, abs=0.1 + 2 * noise_deg)
    assert (fixations["end_s"] - fixations["start_s"]).sum() > 8.2


def test_saccade_measures_match_the_planted_ones():
    t = stamps(5, 1000)
    _, saccades = events(t, shuttle(t))
    assert saccades["end_s"] - saccades["start_s"] == approx(0.045, abs=0.01)
    assert saccades["peak_velocity_deg_s"] == approx(2 * 10 / 0.045, rel=0.1)
    assert saccades["peak_acceleration_deg_s2"] == approx(2 * np.pi * 10 / 0.045**2, rel=0.25)


def test_dispersion_is_the_range_in_x_plus_that_in_y():
    t = stamps(3, 200)
    fixations, _ = events(t, on_screen(0.2 * np.sin(6 * t), 0.1 * np.cos(6 * t)))
    assert fixations["dispersion_deg"] == approx([0.6], abs=0.01)


@pytest.mark.parametrize("noise_deg", [0.05, 0.35, 1.0])
def test_noise_alone_seldom_makes_a_saccade(noise_deg):
    t = stamps(100, 150)
    gaze = on_screen(*np.random.default_rng(1).normal(0, noise_deg, (2, len(t))))
    assert len(events(t, gaze)[1]) < 15


def test_a_spike_does_not_split_a_fixation():
    t = stamps(3, 150)
    x_deg = np.zeros(len(t))
    x_deg[200] = 6
    fixations, saccades = events(t, on_screen(x_deg, 0 * t))
    assert (len(fixations), len(saccades)) == (1, 0)


def test_a_flicker_is_bridged_and_a_blink_ends_a_fixation():
    t = stamps(4, 300)
    gaze = on_screen(0 * t, 0 * t)
    gaze[during(t, (1, 1.06), (2, 2.2)), :2] = np.nan
    fixations, saccades = events(t, gaze)
    assert fixations["start_s"] == approx([0, 2.2], abs=0.01)
    assert fixations["end_s"] == approx([2, 4], abs=0.01)
    assert not len(saccades)


def test_the_lid_dragging_gaze_along_is_neither_fixation_nor_saccade():
    t = stamps(4, 300)
    gaze = on_screen(0 * t, np.interp(t, [1.95, 2, 2.2, 2.3], [0, 8, 8, 0]))
    gaze[during(t, (2, 2.2)), :2] = np.nan
    fixations, saccades = events(t, gaze)
    assert fixations["end_s"][0] < 1.96 and fixations["start_s"][1] > 2.29
    assert not len(saccades)


@pytest.mark.parametrize("silence_s", [0.3, 2.0, 86_400.0])
def test_no_event_spans_a_silence(silence_s):
    t = stamps(4, 150)
    gaze = on_screen(np.where(t < 2, -5, 5), 0 * t)
    fixations, saccades = events(t + silence_s * (t >= 2), gaze)
    assert fixations["end_s"] - fixations["start_s"] == approx([2, 2], abs=0.02)
    assert not len(saccades)


def test_points_far_off_the_screen_are_a_loss():
    t = stamps(3, 60)
    gaze = on_screen(0 * t, 0 * t)
    gaze[during(t, (1, 1.5)), 0] = 6829
    gaze[during(t, (1.5, 2)), 1] = np.inf
    fixations, _ = events(t, gaze)
    assert fixations["x_deg"] == approx([0, 0], abs=0.01)


def test_pursuit_is_no_fixation_on_a_screen_but_a_head_turn_is_one_in_a_scene_camera():
    t = stamps(2, 150)
    assert not len(events(t, on_screen(8 * t - 8, 0 * t))[0])
    rings = fed("gaze", t, np.column_stack((8 * t - 8, 0 * t, 0 * t + 1))).rings
    assert rings["fixations"]["x_deg"] == approx([0], abs=0.1)
    assert np.isnan(rings["gaze"]["x"]).all()


@pytest.mark.parametrize(("rate_hz", "burst"), [(60, 2), (150, 5), (500, 25), (1200, 36)])
def test_stamps_in_bursts_give_the_velocities_of_even_ones(rate_hz, burst):
    t = stamps(30, rate_hz)
    index = np.arange(len(t))
    bursts = t[index - index % burst] + index % burst * 2e-5
    even, bursty = events(t, shuttle(t))[1], events(bursts, shuttle(t))[1]
    assert len(bursty) == len(even)
    assert bursty["peak_velocity_deg_s"][20:] == approx(even["peak_velocity_deg_s"][20:], rel=0.15)


def test_events_are_known_within_the_stated_look_ahead():
    t = stamps(10, 150)
    for ring in events(t, shuttle(t, 0.1)):
        delay_s = (ring["at"] - ring["t"])[:-1]
        assert delay_s.min() > 0 and delay_s.max() < 0.36


def test_the_trackers_own_fixations_fill_the_same_tables():
    t = stamps(2, 60)
    values = tracked(on_screen(shuttle_deg(t), 0 * t), t // 0.5)
    values[(t % 0.5 < 0.045) & (t > 0.1)] = np.nan
    rings = fed("tracker_fixations", t, values).rings
    assert rings["tracker_fixations"]["start_s"] == approx([0, 0.55, 1.05, 1.55])
    assert rings["tracker_fixations"]["x_deg"] == approx([5, -5, 5, -5])
    assert rings["tracker_saccades"]["amplitude_deg"] == approx([10] * 3)
    assert np.isnan(rings["tracker_saccades"]["peak_velocity_deg_s"]).all()


def quality(t, gaze):
    return fed("gaze", t, gaze).conditions(window(7, 10))["gaze"]


@pytest.mark.parametrize("rate_hz", [60, 300])
def test_noise_lowers_the_quality_and_saccades_do_not(rate_hz):
    t = stamps(11, rate_hz)
    clean, usual, noisy = (quality(t, shuttle(t, sd)).quality[0] for sd in (0.02, 0.25, 1.5))
    assert clean > 0.99 and usual > 0.85 and noisy < 0.35


def test_frozen_gaze_is_no_signal():
    t = stamps(11, 60)
    assert quality(t, on_screen(0 * t + 3, 0 * t)).reason[0] == "no_signal"


def test_a_remote_trackers_jumps_split_no_fixation_and_its_drift_drops_none():
    t = stamps(3, 300)
    x_deg, y_deg = np.random.default_rng(0).normal(0, 0.12, (2, len(t)))
    jumping = on_screen(x_deg + 0.55 * during(t, (1, 2)), y_deg)
    assert len(events(t, jumping)[0]) == 1
    assert len(events(t[:120], on_screen(x_deg + 6 * t, y_deg)[:120])[0]) == 1


@pytest.fixture(scope="module")
def pictures(unpacked):
    return lund.load(unpacked("gaze/lund2013"))


@pytest.mark.parametrize(
    ("rate_hz", "noise_deg", "fixation", "saccade"),
    [(500, 0, 0.8, 0.85), (150, 0, 0.8, 0.85), (150, 0.35, 0.75, 0.79), (60, 0, 0.74, 0.77)],
)
def test_events_agree_with_lunds_experts(pictures, rate_hz, noise_deg, fixation, saccade):
    rng = np.random.default_rng(0)
    recordings = [lund.degraded(one, rate_hz, noise_deg, rng) for one in pictures]
    found = lund.agreement(recordings)
    assert len(recordings) == 12
    assert found[0] > fixation and found[1] > saccade
