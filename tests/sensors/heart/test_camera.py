import numpy as np
import pytest

from monitor.contract.markers import Marker
from monitor.live.demo.simulated import simulate
from monitor.sensors.heart.camera import CameraPulse
from tests.engine.driving import at_once, by_role, new_engine, of
from tests.sensors.face_colours import SKIN, colour_rows, planted

T = np.arange(0, 60, 1 / 30)


def noisy(rgb, **others):
    return colour_rows(rgb, np.random.default_rng(0), **others)


def signals(rows, t=T):
    return of(at_once({"face_colour": (t, rows)}, [], t[-1], models=[]), "signals")[15:]


def test_real_faces_are_answered_at_rest_and_seldom_wrongly_otherwise(unpacked):
    from benchmarks.camera_pulse import WITHIN_BPM, by_group, traces

    errors = by_group(traces(unpacked("heart/camera-pulse")))
    for group in ("LGI at rest", "UBFC waves", "UBFC colours"):
        answers = errors[group][np.isfinite(errors[group])]
        assert len(answers) > 0.8 * len(errors[group])
        assert np.mean(answers <= WITHIN_BPM) > 0.9
    assert np.mean(errors["LGI turning, talking, exercising"] > WITHIN_BPM) < 0.03


@pytest.mark.parametrize(("rate_bpm", "every"), [(45, 1), (72, 1), (120, 2), (160, 1), (180, 1)])
def test_a_pulse_gives_a_weak_rate_and_no_variability(rate_bpm, every):
    for message in signals(noisy(planted(T, rate_bpm))[::every], T[::every]):
        assert message["hr_bpm"] == pytest.approx(rate_bpm, abs=1.5)
        assert (message["hr_source"], message["evidence"]) == ("camera", "weak")
        assert message["inputs"] == ["pulse", "face"] and "rmssd_ms" not in message


def lamp(colour, swing):
    lit = planted(T, 84, colour, swing)
    return noisy(lit, edges=lit[:, 1])


def one_patch_only():
    rows = noisy(planted(T, 0))
    rows[:, :3] = planted(T, 72)
    return rows


def keyframes():
    jumps = np.where(np.arange(len(T)) % 30 < 3, 0.004, 0.0)
    return noisy(SKIN * (1 + np.outer(jumps, [0.3, 0.8, 0.5])))


NO_PULSE = {
    "a still picture": (colour_rows(planted(T, 0)), "pulse_unclear"),
    "sensor noise": (noisy(planted(T, 0)), "pulse_unclear"),
    "a faint white lamp": (lamp([1, 1, 1], 0.002), "pulse_unclear"),
    "a warm lamp": (lamp([1, 0.7, 0.4], 0.02), "pulse_unclear"),
    "a green lamp": (lamp([0.3, 0.8, 0.5], 0.05), "pulse_unclear"),
    "a faint green lamp": (lamp([0, 1, 0], 0.005), "pulse_unclear"),
    "a lamp on the face alone": (noisy(planted(T, 84, [1, 1, 1], 0.02)), "pulse_unclear"),
    "a rhythm in one patch": (one_patch_only(), "pulse_unclear"),
    "keyframes": (keyframes(), "pulse_unclear"),
    "an empty chair": (noisy(planted(T, 72)) * np.nan, "no_face"),
    "darkness": (noisy(planted(T, 72) / 20), "bad_light"),
    "a moving head": (noisy(planted(T, 72), speed=0.5), "face_moving"),
}


@pytest.mark.parametrize("case", NO_PULSE)
def test_there_is_a_reason_and_no_rate_with(case):
    rows, reason = NO_PULSE[case]
    assert {(m["state"], m["reason"]) for m in signals(rows)} == {("unknown", reason)}


def test_a_camera_too_slow_for_a_fast_pulse_gives_no_slower_one():
    messages = signals(noisy(planted(T, 170))[::6], T[::6])
    assert {message["reason"] for message in messages} == {"bad_light"}


def test_a_faint_pulse_is_believed_less_often_during_speech():
    faint, lips = planted(T, 72, swing=0.00016), 0.3 * np.sin(20 * T)
    silent, speaking = (signals(noisy(faint, lips_part=part)) for part in (0.0, lips))
    assert len(of(silent, "signals", state="ok")) > len(of(speaking, "signals", state="ok"))
    assert of(speaking, "signals", reason="face_moving")


def test_the_stage_gives_the_same_bits_for_any_chunking():
    rows = noisy(planted(T, 72), speed=np.where(abs(T - 40) < 3, 1.0, 0.0))
    rows[600:640] = np.nan
    whole, pieces = CameraPulse(), CameraPulse()
    whole.push(T, rows)
    for part in np.split(np.arange(len(T)), [1, 2, 3, 50, *range(400, 500), 777, 1500]):
        pieces.push(T[part], rows[part])
    assert np.isfinite(whole.ring["hr_bpm"]).any()
    np.testing.assert_equal(pieces.ring.since(0), whole.ring.since(0))


def test_a_camera_alone_gives_weak_stress_and_leaves_no_resting_heart_rate():
    t, engine = np.arange(0, 400, 1 / 15), new_engine()
    engine.push("face_colour", t, noisy(planted(t, 72)))
    engine.mark(Marker(event="baseline_start"), 20.0)
    engine.mark(Marker(event="baseline_end"), 120.0)
    stress = of(engine.advance(399, complete=True), "stress", state="ok")
    assert len(stress) > 60
    assert {(m["evidence"], *m["inputs"]) for m in stress} == {("weak", "pulse", "face")}
    assert engine.person.baselines == {}


def test_a_wristband_comes_first_and_the_cameras_rate_is_kept_beside_it():
    t, wave = by_role(simulate(60, 0))["bvp"]
    engine = new_engine(observe={"signals": ["hr_bpm", "camera_hr_bpm"]})
    engine.push("bvp", t[t < 35], wave[t < 35])
    engine.push("face_colour", T, noisy(planted(T, 130)))
    messages = of(engine.advance(59, complete=True), "signals")
    assert (messages[30]["hr_source"], messages[55]["hr_source"]) == ("bvp", "camera")
    features = engine.observed["signals"][0].features
    assert features["hr_bpm"][30] < 100 and features["camera_hr_bpm"][30] == 130


def test_a_cameras_pulse_does_not_vouch_for_a_band_on_the_table():
    t = np.arange(0, 60, 0.25)
    inputs = {"eda": (t, np.zeros((len(t), 2))), "face_colour": (T, noisy(planted(T, 72)))}
    engine = new_engine()
    for role, samples in inputs.items():
        engine.push(role, *samples)
    assert of(engine.advance(59, complete=True), "signals")[-1]["hr_bpm"] == 72
    assert engine.conditions["eda"][1] == "off_wrist"
