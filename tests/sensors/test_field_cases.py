"""Recordings from other labs, each with a fault of its sensor and a known right answer."""

import numpy as np
import pytest

import monitor
from monitor.config.study import Study
from monitor.replays.opening import open_visit
from monitor.replays.replay import Replay
from tests.engine.driving import of


@pytest.fixture(scope="module")
def replayed(unpacked):
    return lambda name: list(monitor.replay(unpacked("devices/field-cases") / name))


@pytest.fixture(scope="module")
def events(unpacked):
    def durations_s(name, kind):
        visit = open_visit([unpacked("devices/field-cases") / name], Study())
        ring = Replay(visit).collect([kind]).rings[kind]
        return ring["end_s"] - ring["start_s"]

    return durations_s


def rates(messages):
    return [m["hr_bpm"] for m in of(messages, "signals") if m.get("hr_bpm")]


def test_a_pulse_with_a_second_wave_has_its_own_rate(replayed):
    found = rates(replayed("ppg-second-wave/input.xdf"))
    assert len(found) > 60
    assert found == pytest.approx([62] * len(found), abs=3)


def test_an_emotibits_line_at_174_is_no_pulse_and_its_faint_real_one_is(replayed):
    assert not rates(replayed("emotibit-174-bpm/input.xdf"))
    found = rates(replayed("emotibit-174-bpm/arm_same_time.xdf"))
    assert len(found) > 80
    assert np.median(found) == pytest.approx(71, abs=3)


def test_an_unworn_emotibit_gets_no_estimate(replayed):
    messages = replayed("emotibit-unworn/input.xdf")
    assert not of(messages, "stress", state="ok") + of(messages, "felt", state="ok")
    assert {m["reason"] for m in of(messages, "stress") if m["t"] > 20} == {"off_wrist"}


def test_a_walk_with_an_embraceplus_is_not_stress(replayed):
    stress = of(replayed("embrace-walking/input.avro"), "stress")
    assert {m["reason"] for m in stress if 330 <= m["t"] <= 430} == {"moving"}
    assert {m["state"] for m in stress if 60 <= m["t"] <= 220} == {"ok"}


@pytest.mark.parametrize("case", ["pupil-core-2d", "pupil-core-large-mm"])
def test_a_pupil_core_falls_back_to_its_2d_channels(replayed, events, case):
    signals = of(replayed(f"{case}/input.xdf"), "signals")[2:]
    assert all(m["inputs"] == ["gaze", "pupil"] and m["quality"] > 0.9 for m in signals)
    assert len(events(f"{case}/input.xdf", "fixations")) == pytest.approx(34, abs=3)


def test_dropped_frames_are_no_blinks(events):
    assert not len(events("pupil-core-dropped-frames/input.xdf", "blinks"))


def test_gazepoints_fixations_last_as_long_as_it_says(events):
    durations_s = events("gazepoint-short-fixations/P1_all_gaze.csv", "tracker_fixations")
    assert (len(durations_s), np.median(durations_s)) == (706, pytest.approx(0.345, abs=0.002))


def test_noisy_gaze_has_a_low_quality(replayed):
    signals = of(replayed("gazepoint-noisy/P1_all_gaze.csv"), "signals", state="ok")
    assert np.median([m["quality"] for m in signals]) < 0.7
