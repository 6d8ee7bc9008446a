from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.dsp.windows import Windows
from monitor.sensors.sensor import Features
from monitor.sensors.wrist import stress_features
from monitor.sensors.wrist.features import GROUPS
from monitor.sensors.wrist.paper_features import PAPER_FEATURES
from monitor.sensors.wrist.sensor import Wrist
from tests.sensors.heart.ecg.recordings import drawn
from tests.sensors.wrist_signals import (
    E4_STEP_US,
    beat_times,
    eda_rows,
    every,
    intervals,
    pulse,
    reasons,
    reported,
    skin,
    stamps,
    wrist,
)

STRESS_FEATURES = [name for group in stress_features.GROUPS for name in group.units]
SHAPES = {"eda": (4, 1), "bvp": (64, 1), "temperature": (4, 1), "motion": (32, 3)}
JUNK = {
    "zeros": lambda shape: np.zeros(shape),
    "flat": lambda shape: np.full(shape, 3.3),
    "NaN": lambda shape: np.full(shape, np.nan),
    "infinite": lambda shape: np.full(shape, np.inf),
    "huge": lambda shape: np.random.default_rng(0).normal(0, 1e200, shape),
    "last bit": lambda shape: 0.3 + E4_STEP_US * (np.random.default_rng(0).random(shape) < 0.1),
    "faint noise": lambda shape: np.random.default_rng(0).normal(0.3, 0.002, shape),
    "noise": lambda shape: np.random.default_rng(0).normal(2, 0.03, shape),
    "loud noise": lambda shape: np.random.default_rng(0).uniform(0, 5, shape),
}


def junk(kind, role, seconds, relative=0):
    rate_hz, channels = SHAPES[role]
    t = stamps(seconds, rate_hz)
    values = JUNK[kind]((len(t), channels))
    return t, eda_rows(values[:, 0], relative) if role == "eda" else values


def shaking(seconds, size_g):
    t = stamps(seconds, 32)
    return t, np.column_stack((size_g(t) * np.sin(9 * t), 0 * t, 1 + 0 * t))


def startled(level_us=2.0, relative=0):
    """Calm for 300 s, then aroused."""
    t, rows = skin(480, np.arange(300, 475, 7.0), level_us=level_us, relative=relative)
    rows[:, 0] += np.clip(t - 300, 0, 150) / 150
    return {"eda": (t, rows), "bvp": pulse(beat_times(480, lambda now: 70 + 20 * (now > 300)))}


def dry_skin(seconds):
    """A few counts of a converter, drifting by one every half minute."""
    t = stamps(seconds, 4)
    counts = 30 + t / 30 + np.random.default_rng(0).normal(0, 0.7, len(t))
    return t, eda_rows(np.round(counts) * E4_STEP_US)


@settings(max_examples=8)
@given(st.integers(0, 2**32))
def test_rings_have_the_same_bits_for_any_chunking(seed):
    random = np.random.default_rng(seed)
    roles = {
        "eda": skin(100, [20, 41, 47, 80], rate_hz=15, relative=1),
        "bvp": pulse(beat_times(100)),
        "ibi": intervals(beat_times(100)),
        "heart_rate": (stamps(100, 1), random.normal(70, 1, (100, 1))),
        "temperature": (stamps(100, 4), random.normal(33, 0.02, (400, 1))),
        "motion": shaking(100, lambda t: 0.1 + t / 1000),
        "steps": (stamps(100, 0.2), random.integers(9, size=(20, 1)) * 1.0),
    }
    whole, pieces = Wrist(), Wrist()
    for role, (t, values) in roles.items():
        kept = np.abs(t - random.uniform(50, 70)) > 3
        t, values = t[kept], values[kept]
        values[random.integers(len(t)), 0] = np.nan
        whole.push(role, t, values)
        cuts = np.unique([0, 1, 2, len(t), *random.integers(len(t), size=random.integers(200))])
        for first, stop in pairwise(cuts):
            pieces.push(role, t[first:stop], values[first:stop])
    for name, ring in whole.rings.items():
        assert len(ring) or ring.role not in roles
        for column in ring.columns:
            np.testing.assert_array_equal(ring[column], pieces.rings[name][column], name + column)


def test_a_window_has_the_same_features_alone_as_in_a_batch():
    ibi = intervals(beat_times(100))
    sensor, windows = wrist(**startled(), ibi=ibi), every(5, 480, 37)
    baseline = {"hr_bpm": 68.0, "eda_activity": -5.0}
    batch = dict(Features(sensor, GROUPS, windows, baseline))
    for row, end in enumerate(windows.end):
        for name, alone in Features(sensor, GROUPS, every(end, end), baseline).items():
            np.testing.assert_array_equal(alone, batch[name][row : row + 1], name)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("relative", [0, 1])
@pytest.mark.parametrize("kind", JUNK)
def test_junk_in_every_channel_gives_nothing(kind, relative):
    sensor = wrist(**{role: junk(kind, role, 900, relative) for role in SHAPES})
    windows = every(1, 900, 1)
    assert "" not in reasons(sensor, "eda", windows) | reasons(sensor, "pulse", windows)
    assert not len(sensor.rings["responses"]) + len(sensor.rings["beats"])
    assert sensor.rest_baseline(Windows.ending(np.array([180.0]), 180), {}) == {}


@pytest.mark.parametrize("kind", ["zeros", "flat", "NaN", "loud noise"])
@pytest.mark.parametrize(
    ("role", "lost", "kept"), [("eda", "eda", "pulse"), ("bvp", "pulse", "eda")]
)
def test_a_channel_that_turns_to_junk_is_dropped_and_the_other_stays(kind, role, lost, kept):
    roles = startled()
    t, values = roles[role]
    values[t > 200] = junk(kind, role, 490)[1][: (t > 200).sum()]
    sensor = wrist(**roles)
    assert reasons(sensor, lost, every(30, 200)) == {""}
    assert reasons(sensor, lost, every(235, 475)) == {"no_signal"}
    assert reasons(sensor, kept, every(30, 475)) == {""}


def test_noise_after_real_eda_never_comes_to_look_like_skin_at_rest():
    t, rows = skin(1200)
    rows[t > 200] = junk("loud noise", "eda", 1200)[1][t > 200]
    assert reasons(wrist(eda=(t, rows)), "eda", every(225, 1195, 1)) == {"no_signal"}


@pytest.mark.parametrize(("sd_us", "pulse_s"), [(0.001, 200), (0.006, 500), (0.015, 500)])
def test_faint_noise_after_real_eda_is_dropped_in_about_a_minute(sd_us, pulse_s):
    t, rows = skin(500, [50, 120, 170])
    rows[t > 200, 0] = np.random.default_rng(1).normal(2, sd_us, (t > 200).sum())
    wave_t, wave = pulse(beat_times(500))
    sensor = wrist(eda=(t, rows), bvp=(wave_t, wave * (wave_t < pulse_s)[:, None]))
    assert reasons(sensor, "eda", every(30, 200)) == {""}
    assert "" not in reasons(sensor, "eda", every(270, 495, 1))


def test_a_noisy_amplifier_on_resting_fingers_is_still_skin():
    t, rows = skin(300, [10, 30, 50], rate_hz=20, level_us=25, size_us=2, noise_us=0.12)
    rows[:, 0] -= np.sin(t / 20) / 4
    assert reasons(wrist(eda=(t, rows)), "eda", every(30, 295)) == {""}


def test_dry_skin_is_not_called_off_the_wrist_before_a_pulse_could_show():
    assert reasons(wrist(eda=dry_skin(50)), "eda", every(5, 30)) == {"warming_up"}


def test_very_dry_skin_is_answered_when_a_pulse_shows_that_the_band_is_worn():
    sensor = wrist(eda=dry_skin(600), bvp=pulse(beat_times(600)))
    assert np.isfinite(reported(sensor, "eda_level_rise", every(35, 595))).all()


def test_a_chest_ecg_does_not_show_that_the_band_is_worn():
    t, rows = skin(200, level_us=0.01, size_us=0)
    ecg_t, ecg = drawn(beat_times(200), 130)
    sensor = wrist(eda=(t, rows), ecg=(ecg_t, ecg[:, None]))
    assert reasons(sensor, "pulse", every(90, 195)) == {""}
    assert reasons(sensor, "eda", every(90, 195)) == {"off_wrist"}


@pytest.mark.parametrize("relative", [0, 1])
def test_taking_the_band_off_is_noticed_without_an_absolute_level(relative):
    roles = startled(relative=relative)
    t, rows = roles["eda"]
    rows[:, 0] -= 2 * relative
    open_circuit = np.random.default_rng(0).integers(0, 3, len(t)) * E4_STEP_US - 2 * relative
    rows[t > 200, 0] = open_circuit[t > 200]
    t, wave = roles["bvp"]
    wave[t > 200] = junk("noise", "bvp", 490)[1][: (t > 200).sum()]
    sensor = wrist(**roles, temperature=(stamps(480, 4), np.full((1920, 1), 29.0)))
    for signal in ("eda", "pulse", "temperature"):
        assert reasons(sensor, signal, every(235, 475)) == {"off_wrist"}


def test_an_offset_changes_no_stress_feature_and_hides_the_level():
    plain, shifted = wrist(**startled()), wrist(**startled(level_us=-7.0, relative=1))
    windows, rest = every(40, 475), Windows.ending(np.array([180.0]), 180)
    for name in (*STRESS_FEATURES, "scr_per_min"):
        one, other = (
            reported(s, name, windows, s.rest_baseline(rest, {})) for s in (plain, shifted)
        )
        assert one == pytest.approx(other, abs=1e-6), name
    assert np.isnan(reported(shifted, "eda_us", windows)).all()


def test_a_relative_reading_that_restarts_higher_is_no_rise():
    t, rows = skin(400, level_us=-1.0, relative=1)
    rows[t > 210, 0] += 1
    kept = (t < 200) | (t > 210)
    assert reported(wrist(eda=(t[kept], rows[kept])), "eda_level_rise", every(240, 395)).max() < 0.7


def test_every_stress_feature_rises_with_arousal():
    sensor = wrist(**startled())
    baseline = sensor.rest_baseline(Windows.ending(np.array([180.0]), 180), {})
    assert baseline["hr_bpm"] == pytest.approx(70, abs=1)
    for name in STRESS_FEATURES:
        calm, aroused = (
            reported(sensor, name, w, baseline) for w in (every(150, 295), every(400, 450))
        )
        assert aroused.mean() > calm.max(), name


def test_a_baseline_without_a_pulse_keeps_the_earlier_heart_rate():
    rest = Windows.ending(np.array([100.0]), 100)
    baseline = wrist(eda=skin(100)).rest_baseline(rest, {"hr_bpm": 61.0, "eda_activity": 0.0})
    assert baseline["hr_bpm"] == 61
    assert baseline["eda_activity"] < -3


def test_exercise_is_refused_and_larger_gestures_are_not():
    cycling = shaking(480, lambda t: 0.08 + 0 * t)
    gestures = shaking(480, lambda t: 0.04 + 0.6 * (t % 7 < 3))
    late = every(60, 475)
    assert reasons(wrist(**startled(), motion=cycling), "eda", late) == {"moving"}
    assert reasons(wrist(**startled(), motion=gestures), "eda", late) == {""}
    noise = cycling[0], np.random.default_rng(0).normal(0, 0.025, cycling[1].shape)
    assert reasons(wrist(**startled(), motion=noise), "eda", late) == {""}
    one_axis = cycling[0], cycling[1][:, :1]
    assert reasons(wrist(**startled(), motion_y=one_axis), "pulse", late) == {"moving"}


def test_stop_and_go_walking_is_refused():
    walking = shaking(480, lambda t: 0.3 * (t % 25 < 12) * (t < 300))
    sensor = wrist(**startled(), motion=walking)
    assert reasons(sensor, "eda", every(45, 300)) == {"moving"}
    assert reasons(sensor, "eda", every(360, 475)) == {""}


def test_counted_steps_are_walking_though_the_hand_is_still_and_a_few_are_not():
    t = stamps(480, 0.2)
    sensor = wrist(**startled(), steps=(t, 8.0 * ((t == 100) | (t > 200) & (t <= 260))[:, None]))
    assert reasons(sensor, "pulse", every(30, 210)) == {""}
    assert reasons(sensor, "pulse", every(220, 305)) == {"moving"}
    total = wrist(**startled(), steps=(t, np.full((len(t), 1), 4210.0)))
    assert reasons(total, "pulse", every(30, 475)) == {""}


def test_the_papers_features_have_their_planted_values():
    t = stamps(120, 1)
    sensor = wrist(
        eda=skin(120, [85, 94]),
        heart_rate=(t, 70 + 4 * np.sin(t * np.pi / 4)[:, None]),
        temperature=(t, 33 + t[:, None] / 100),
    )
    features = Features(sensor, GROUPS, every(100, 100))
    found = {name: features[name][0] for name in PAPER_FEATURES}
    assert len(found) == 21
    assert np.isfinite(list(found.values())).all()
    assert (found["eda_peaks"], found["hr_peaks"]) == (2, 2)
    assert found["eda_peak_amplitude_us"] == pytest.approx(0.4, abs=0.06)
    assert (found["hr_min_bpm"], found["hr_max_bpm"]) == pytest.approx((66, 74))
    assert found["skin_temp_mean_c"] == pytest.approx(33.89)


def test_an_erratic_temperature_is_not_reported():
    values = np.random.default_rng(0).normal(33, 2, (400, 1))
    sensor = wrist(temperature=(stamps(100, 4), values))
    assert np.isnan(reported(sensor, "skin_temp_c", every(5, 95))).all()


@pytest.mark.parametrize("level_us", [-7.0, -0.5])
def test_a_negative_reading_shows_an_offset_that_its_stream_did_not_declare(level_us):
    plain, shifted = wrist(**startled()), wrist(**startled(level_us))
    windows = every(40, 475)
    for name in ("eda_level_rise", "eda_climb", "eda_responding", "scr_per_min"):
        assert reported(shifted, name, windows) == pytest.approx(reported(plain, name, windows))
    assert np.isnan(reported(shifted, "eda_us", windows)).all()


def test_one_negative_glitch_does_not_hide_the_level_for_good():
    t, rows = skin(900)
    rows[100, 0] = -5
    assert reported(wrist(eda=(t, rows)), "eda_us", every(700, 895)) == pytest.approx(2, abs=0.1)


def test_a_declared_offset_may_exceed_the_range_of_an_absolute_reading():
    assert reasons(wrist(**startled(150.0, relative=1)), "eda", every(40, 475)) == {""}
    assert reasons(wrist(**startled(150.0)), "eda", every(40, 475)) == {"no_signal"}
