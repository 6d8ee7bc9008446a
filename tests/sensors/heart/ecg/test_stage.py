from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import monitor
from monitor.sensors.heart.ecg.stage import Ecg
from tests.sensors.heart.ecg.recordings import (
    RATE_HZ,
    detected,
    drawn,
    f1,
    maus_errors_ms,
    mit_bih,
    near,
    rmssd_ms,
)
from tests.sensors.wrist_signals import beat_times, every, intervals, reported, wrist


@pytest.fixture(scope="module")
def record(unpacked):
    return lambda name, seconds=120: mit_bih(unpacked("heart/mit-bih") / f"{name}.npz", seconds)


def in_packets(t, random, size=73):
    """Stamps as a strap's sender gives them: a packet's samples together, when it arrives."""
    packet = np.arange(len(t)) // size
    late_s = random.uniform(0, 0.09, packet[-1] + 1)
    late_s[[40, 41]] += (1.0, 0.5)
    return t[np.minimum(packet * size + size, len(t)) - 1] + late_s[packet] + t * 1e-4


def test_the_beats_of_patients_are_found(unpacked):
    records = map(mit_bih, sorted(unpacked("heart/mit-bih").glob("*.npz")))
    assert f1((r.beats_s, detected(r.t, r.mv).peaks["t_s"]) for r in records) > 0.994


def test_resting_rmssd_agrees_with_the_authors_intervals(unpacked):
    assert np.median(np.abs(list(maus_errors_ms(unpacked("heart/maus"))))) < 2


@pytest.mark.parametrize(("rate_hz", "gain"), [(100, -1e-3), (130, 1e3), (2000, -1)])
def test_rate_unit_polarity_hum_and_drift_do_not_move_the_beats(record, rate_hz, gain):
    t, mv, *_ = record("119")
    x = signal.resample_poly(mv, rate_hz, RATE_HZ, padtype="line")
    at = np.arange(len(x)) / rate_hz
    x = gain * (x + 500 + 2 * np.sin(at) + 0.5 * np.sin(2 * np.pi * 50 * at))
    found_s = detected(at, x).peaks["t_s"]
    assert found_s == pytest.approx(detected(t, mv).peaks["t_s"], abs=0.006)


def test_beats_are_timed_between_samples():
    beats_s = beat_times(60) + 0.5
    ring = detected(*drawn(beats_s, 100)).intervals.ring
    true_s = np.diff(beats_s)[beats_s.searchsorted(ring["start_s"] - 0.1)]
    assert len(ring) > 60 and np.abs(ring["interval_s"] - true_s).max() < 0.001


@pytest.mark.parametrize("hr_bpm", [36, 190])
def test_the_slowest_and_fastest_hearts_are_followed(hr_bpm):
    t, x = drawn(beat_times(60, hr_bpm, 0.004), 250)
    found = reported(wrist(ecg=(t, x[:, None])), "hr_bpm", every(35, 55))
    assert found == pytest.approx(hr_bpm, rel=0.01)


def test_stamps_in_late_bursts_with_a_lost_packet_leave_rmssd_as_it_is():
    beats_s = beat_times(120)
    t, x = drawn(beats_s, 130)
    kept = np.arange(len(t)) // 73 != 120
    stage = detected(in_packets(t, np.random.default_rng(0))[kept], x[kept])
    assert rmssd_ms(stage) == pytest.approx(1000 * np.diff(beats_s, 2).std(), abs=0.5)
    assert len(stage.intervals.ring) > len(beats_s) - 12


def test_a_gap_keeps_later_beats_in_place_and_is_no_interval(record):
    t, mv, beats_s, _ = record("115")
    kept = (t < 50.1) | (t > 50.2)
    stage = detected(t[kept], mv[kept])
    assert near(stage.peaks["t_s"], beats_s, 0.01).all() and len(stage.peaks) > len(beats_s) - 3
    ring = stage.intervals.ring
    assert not ((ring["start_s"] < 50.1) & (ring["end_s"] > 50.2)).any()


def test_a_source_that_returns_at_another_rate_and_size_is_followed():
    beats_s = beat_times(60) + 0.5
    (t, x), (later, y) = drawn(beats_s, 130), drawn(beats_s, 500)
    found_s = detected(np.append(t, later + 65), np.append(x, y / 1000)).peaks["t_s"]
    assert f1([(np.append(beats_s[:-1], beats_s[:-1] + 65), found_s)]) > 0.97


@pytest.mark.parametrize("name", ["106", "119", "220"])
def test_ectopic_beats_are_found_but_stay_out_of_variability(record, name):
    t, mv, beats_s, kinds = record(name, 600)
    stage, ectopic_s = detected(t, mv), beats_s[kinds != "N"]
    assert near(ectopic_s, stage.peaks["t_s"]).mean() > 0.99
    normal_s = np.diff(np.where(kinds == "N", beats_s, np.nan), 2)
    assert rmssd_ms(stage) == pytest.approx(1000 * np.sqrt(np.nanmean(normal_s**2)), abs=3)


def test_tall_t_waves_and_noise_are_not_beats(record):
    t, mv, beats_s, _ = record("122")
    tall = sum(1.5 * np.exp(-0.5 * ((t - at - 0.28) / 0.045) ** 2) for at in beats_s)
    noise = np.random.default_rng(0).normal(0, 0.2, len(t))
    assert f1([(beats_s, detected(t, mv + tall + noise).peaks["t_s"])]) > 0.99


def no_heart(t, random):
    white = random.standard_normal(len(t))
    pops = random.random(len(t)) < 1.2 / RATE_HZ
    hum = np.sin(2 * np.pi * 50.03 * t)
    return {
        "white": white,
        "brown": white.cumsum(),
        "narrow": signal.sosfilt(signal.butter(2, (8, 16), "band", fs=360, output="sos"), white),
        "hum": hum,
        "beating hum": hum * (1 + 0.9 * np.sin(7 * t)) + white / 1000,
        "flat": np.full(len(t), 3.3),
        "rails": np.sign(np.sin(4 * t)) + white / 100,
        "jumps": (pops * white).cumsum() + white / 200,
        "pops": pops + white / 300,
    }


def test_noise_hum_and_a_loose_lead_give_no_beats():
    t = np.arange(600 * RATE_HZ) / RATE_HZ
    signals = no_heart(t, np.random.default_rng(1))
    assert [name for name, x in signals.items() if len(detected(t, x).peaks)] == []


def test_a_lead_that_comes_loose_gives_no_beats_until_it_is_back(record):
    t, mv, beats_s, _ = record("115")
    for name, x in no_heart(t, np.random.default_rng(2)).items():
        found_s = detected(t, np.where(np.abs(t - 60) < 25, x, mv)).peaks["t_s"]
        assert not (np.abs(found_s - 60) < 24).any(), name
        assert near(beats_s[np.abs(beats_s - 60) > 27], found_s).mean() > 0.96, name


@pytest.mark.parametrize("seed", range(3))
def test_any_chunking_gives_the_same_bits_and_no_beat_rests_on_later_samples(record, seed):
    random = np.random.default_rng(seed)
    t, x, *_ = record("208", 60)
    x[random.integers(len(x), size=3)] = np.nan
    kept = np.abs(t - 30) > 0.4
    t, x = (in_packets(t, random, 200) if seed else t)[kept], x[kept]
    whole, pieces = detected(t, x), Ecg()
    cuts = np.cumsum(random.choice([1, 2, 17, 400], len(t)))
    for start, stop in pairwise([0, *cuts[cuts < len(t)], len(t)]):
        pieces.push(t[start:stop], x[start:stop, None])
        assert len(pieces.peaks) == np.count_nonzero(whole.peaks["at"] <= t[stop - 1])
    assert len(whole.intervals.ring) > 5
    for ours, theirs in (
        (pieces.peaks, whole.peaks),
        (pieces.intervals.ring, whole.intervals.ring),
    ):
        for column in ours.columns:
            np.testing.assert_array_equal(ours[column], theirs[column])


def test_the_ecg_goes_before_a_straps_intervals_until_it_fails():
    t, x = drawn(beat_times(120, 60), 130)
    sensor = wrist(ecg=(t, (x * (t < 60))[:, None]), ibi=intervals(beat_times(120, 80)))
    assert reported(sensor, "hr_bpm", every(25, 60)) == pytest.approx(60, abs=1)
    assert reported(sensor, "hr_bpm", every(80, 115)) == pytest.approx(80, abs=1)


def test_a_polar_straps_ecg_alone_gives_heart_rate_variability_and_stress(cli, unpacked, tmp_path):
    file = unpacked("devices/field-cases") / "polar-ecg-only" / "input.xdf"
    assert cli("replay", file, "--out", tmp_path).returncode == 0
    signals, beats, peaks, stress = (
        pd.read_csv(tmp_path / f"{name}.csv") for name in ("signals", "beats", "r_peaks", "stress")
    )
    assert signals["hr_bpm"].mean() == pytest.approx(91.6, abs=0.2)
    assert set(signals["hr_source"].dropna()) == {"ecg"}
    assert 1000 * np.sqrt((beats["change_s"] ** 2).mean()) == pytest.approx(25, abs=1)
    assert len(peaks["t_s"]) == pytest.approx(456, abs=2)
    assert (stress["state"] == "ok").mean() > 0.9


def test_packets_whose_stamps_overlap_give_a_heart_rate(data):
    messages = monitor.replay(data / "xdf" / "polar_backward_stamps.xdf")
    rates = [m["hr_bpm"] for m in messages if "hr_bpm" in m]
    assert len(rates) > 70 and np.median(rates) == pytest.approx(112, abs=4)
