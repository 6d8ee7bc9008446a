import numpy as np
import pytest

from tests.sensors.wrist_signals import E4_STEP_US, eda_rows, every, reported, skin, stamps, wrist

ONSETS_S = np.arange(20, 280, 23.0)
DEVICES = {
    "E4": (4, 0.4, 0.05, 0.001),
    "EmotiBit": (15, 1.0, 0.1, 0.003),
    "Shimmer": (51.2, 8.0, 0.5, 0.02),
    "Gazepoint": (150, 5.0, 0.3, 0.02),
    "finger electrodes": (1000, 55.0, 2.5, 0.05),
}


@pytest.mark.parametrize("device", DEVICES)
def test_planted_responses_are_found_at_any_rate_and_level(device):
    rate_hz, level_us, size_us, noise_us = DEVICES[device]
    sensor = wrist(eda=skin(300, ONSETS_S, rate_hz, level_us, size_us, noise_us))
    found = sensor.rings["responses"]
    assert found["start_s"] == pytest.approx(ONSETS_S - 0.3, abs=0.7)
    assert found["amplitude_us"] == pytest.approx(size_us, rel=0.2)
    assert reported(sensor, "eda_us", every(25, 295)) == pytest.approx(level_us, abs=1.2 * size_us)


def test_one_minute_at_4_hz_is_enough():
    sensor = wrist(eda=skin(60, [15, 40]))
    assert reported(sensor, "scr_per_min", every(60, 60)) == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("slope_us_s", [0.0, -0.01, 0.002])
def test_flat_or_steadily_drifting_eda_has_no_responses(slope_us_s):
    t = stamps(120, 4)
    assert not len(wrist(eda=(t, eda_rows(3 + slope_us_s * t))).rings["responses"])


def test_steadily_falling_eda_reports_a_rate_of_zero():
    t = stamps(120, 4)
    sensor = wrist(eda=(t, eda_rows(3 - 0.01 * t)))
    assert (reported(sensor, "scr_per_min", every(20, 115)) == 0).all()


def test_the_threshold_is_absolute():
    assert not len(wrist(eda=skin(300, ONSETS_S, size_us=0.006, noise_us=0)).rings["responses"])


@pytest.mark.parametrize("sd_us", [E4_STEP_US, 0.01, 0.1, 1.0, 30.0])
@pytest.mark.parametrize("rate_hz", [4, 128])
def test_noise_has_no_responses(sd_us, rate_hz):
    t = stamps(1200, rate_hz)
    x = np.random.default_rng(1).normal(5, sd_us, len(t))
    assert not len(wrist(eda=(t, eda_rows(x))).rings["responses"])


def test_a_jump_and_a_gap_are_not_responses():
    t, rows = skin(120)
    rows[t > 40, 0] += 4
    rows[t > 80, 0] += 1
    kept = (t < 77) | (t > 83)
    assert not len(wrist(eda=(t[kept], rows[kept])).rings["responses"])


def test_the_parts_add_up_and_the_phasic_one_returns_to_zero():
    ring = wrist(eda=skin(90, [30])).rings["eda"]
    known = ring["t"] > 2
    assert (ring["tonic_us"] + ring["phasic_us"])[known] == pytest.approx(ring["eda_us"][known])
    assert np.nanmax(ring["phasic_us"]) == pytest.approx(0.2, abs=0.03)
    assert ring["phasic_us"][ring["t"] > 45].max() < 0.015
