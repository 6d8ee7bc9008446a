from itertools import pairwise

import numpy as np
import pytest

from tests.sensors.wrist_signals import beat_times, every, pulse, reported, stamps, wrist


@pytest.mark.parametrize("hr_bpm", [42, 55, 70, 100, 140, 180])
@pytest.mark.parametrize("rate_hz", [25, 64, 256])
def test_heart_rate_is_right_over_the_whole_range(hr_bpm, rate_hz):
    sensor = wrist(bvp=pulse(beat_times(90, hr_bpm, 0.005), rate_hz))
    assert reported(sensor, "hr_bpm", every(30, 85)) == pytest.approx(hr_bpm, abs=1)
    assert reported(sensor, "hr_minute_bpm", every(80, 85)) == pytest.approx(hr_bpm, rel=0.04)


@pytest.mark.parametrize("swing_s", [0.01, 0.05])
def test_beats_are_timed_between_samples_so_that_low_rmssd_is_not_inflated(swing_s):
    beats_s = beat_times(120, 72, swing_s)
    true_ms = 1000 * np.sqrt(np.mean(np.diff(beats_s, 2) ** 2))
    found_ms = reported(wrist(bvp=pulse(beats_s)), "rmssd_ms", every(80, 115))
    assert found_ms == pytest.approx(true_ms, rel=0.1)


@pytest.mark.parametrize(("gain", "offset"), [(1e-4, 0), (20, 150_000), (-20, 150_000)])
def test_size_offset_and_sign_do_not_matter(gain, offset):
    t, wave = pulse(beat_times(60, 80))
    sensor = wrist(bvp=(t, gain * wave + offset))
    assert reported(sensor, "hr_bpm", every(20, 55)) == pytest.approx(80, abs=1)


def test_the_rate_is_followed_through_jolts_that_hide_most_beats():
    t, wave = pulse(beat_times(300, lambda now: 70 if now < 100 else 100))
    random = np.random.default_rng(0)
    jolts = np.convolve(random.normal(0, 60, len(t)), np.hanning(24), "same")
    sensor = wrist(bvp=(t, wave + (jolts * (t > 90) * (t % 5 < 2))[:, None]))
    late = every(200, 295)
    assert late.whole(sensor.rings["beats"]).sum("interval_s").mean() < 2
    assert reported(sensor, "hr_minute_bpm", late) == pytest.approx(100, abs=5)


@pytest.mark.parametrize("colour", ["white", "brown", "band"])
def test_noise_has_no_heart_rate(colour):
    t = stamps(1800, 64)
    x = np.random.default_rng(2).normal(size=len(t))
    x = {"white": x, "brown": np.cumsum(x), "band": np.convolve(x, np.hanning(16), "same")}[colour]
    sensor = wrist(bvp=(t, x[:, None]))
    assert np.isnan(reported(sensor, "hr_minute_bpm", every(1, 1800, 1))).all()
    assert len(sensor.rings["beats"]) < 5


def test_no_interval_spans_a_gap():
    t, wave = pulse(beat_times(60))
    kept = (t < 30) | (t > 30.6)
    beats = wrist(bvp=(t[kept], wave[kept])).rings["beats"]
    assert len(beats) > 45
    assert not ((beats["start_s"] < 30.6) & (beats["end_s"] > 30)).any()


@pytest.mark.parametrize(("hr_bpm", "after_s"), [(50, 0.45), (62, 0.48), (75, 0.38)])
def test_a_second_wave_after_each_beat_does_not_double_the_rate(hr_bpm, after_s):
    t, beats_s = stamps(90, 100), beat_times(92, hr_bpm)
    since = t[:, None] - beats_s
    wave = np.exp(-((since / 0.09) ** 2)) + 0.65 * np.exp(-(((since - after_s) / 0.09) ** 2))
    sensor = wrist(bvp=(t, wave.sum(axis=1, keepdims=True)))
    assert reported(sensor, "hr_bpm", every(25, 85)) == pytest.approx(hr_bpm, abs=1.5)


@pytest.mark.parametrize("line_bpm", [120, 174])
def test_a_faint_line_in_a_sensors_hiss_is_no_pulse(line_bpm):
    t = stamps(300, 25)
    x = np.random.default_rng(0).normal(size=len(t)) + 0.35 * np.sin(line_bpm / 30 * np.pi * t)
    assert np.isnan(reported(wrist(bvp=(t, x[:, None])), "hr_minute_bpm", every(1, 300, 1))).all()


def in_bursts(t, burst_s):
    """Stamps as a bridge gives them that sends what has gathered, a few milliseconds late."""
    burst = np.floor(t / burst_s).astype(int)
    late_s = np.random.default_rng(0).exponential(0.004, burst[-1] + 1)
    return (
        (burst + 1) * burst_s
        + late_s[burst]
        + 1e-5 * (np.arange(len(t)) - burst.searchsorted(burst))
    )


@pytest.mark.parametrize("burst_s", [0.1, 0.25, 0.5])
@pytest.mark.parametrize("rate_hz", [25, 135])
def test_stamps_in_bursts_give_the_rmssd_of_even_ones(rate_hz, burst_s):
    t, wave = pulse(beat_times(120), rate_hz)
    even, bunched = (
        reported(wrist(bvp=(times, wave)), "rmssd_ms", every(40, 115))
        for times in (t, in_bursts(t, burst_s))
    )
    assert bunched == pytest.approx(even, rel=0.05)


def test_bursts_with_a_gap_give_the_same_beats_for_any_chunking_and_none_across_it():
    t, wave = pulse(beat_times(60), 25)
    kept = (t < 30) | (t > 31.5)
    t, wave, pieces = in_bursts(t, 0.1)[kept], wave[kept], wrist()
    cuts = np.unique([0, 1, len(t), *np.random.default_rng(0).integers(len(t), size=300)])
    for first, stop in pairwise(cuts):
        pieces.push("bvp", t[first:stop], wave[first:stop])
    beats = wrist(bvp=(t, wave)).rings["beats"]
    assert len(beats) > 50
    assert not ((beats["start_s"] < 31.4) & (beats["end_s"] > 30.2)).any()
    for column in beats.columns:
        np.testing.assert_array_equal(pieces.rings["beats"][column], beats[column])


def test_no_rate_lingers_after_the_wave_has_died():
    t, wave = pulse(beat_times(200))
    wave[t > 150] = 0
    assert np.isnan(reported(wrist(bvp=(t, wave)), "hr_bpm", every(163, 195, 1))).all()
