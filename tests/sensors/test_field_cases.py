"""Recordings from other labs, each with a fault of its sensor and a known right answer."""

import numpy as np
import pytest

import monitor
from tests.engine.driving import of


@pytest.fixture(scope="module")
def replayed(unpacked):
    return lambda name: list(monitor.replay(unpacked("devices/field-cases") / name))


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
