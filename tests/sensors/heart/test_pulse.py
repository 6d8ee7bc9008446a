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
