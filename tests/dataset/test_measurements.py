"""Responses to events and heart-rate variability, on real signals with known or planted effects."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import monitor
from monitor.dataset.epochs import Phase
from monitor.dataset.labels import Labels
from monitor.dataset.tabulation import tabulate
from monitor.dataset.variability import variability


def response(since_s, size_us=0.3):
    """A skin response that begins at 0 s: Bateman's function with constants of 1 and 4 s."""
    since_s = np.maximum(since_s, 0)
    return size_us * (np.exp(-since_s / 4) - np.exp(-since_s)) / 0.4725


@pytest.fixture(scope="module")
def pictures(data):
    folder = data / "events" / "eda-pictures"
    eda = pd.read_csv(folder / "bio_eventrelated_100hz.csv").EDA
    visit = monitor.load({"eda": eda}, rate_hz=100, trials=folder / "events.csv")
    return visit, pd.read_csv(folder / "expected-trials.csv")


def test_both_negative_pictures_get_a_response_and_the_neutral_ones_none(pictures):
    visit, expected = pictures
    assert visit.trials.condition.tolist() == expected.condition.tolist()
    theirs = expected.neurokit_scr_amplitude_uS.fillna(0)
    np.testing.assert_allclose(visit.trials.scr_amplitude_us, theirs, rtol=0.2)
    assert visit.trials.scr_latency_s.notna().tolist() == [True, False, False, True]


def test_epochs_have_the_published_means_with_no_lag(pictures):
    visit, expected = pictures
    epochs = visit.epochs("eda", -1, 6)
    means = epochs[epochs.time_s >= 1].groupby("trial").value.mean()
    np.testing.assert_allclose(means, expected.mean_1_6s_uS, atol=0.05)
    raw = visit.epochs("eda", 0, 1, baseline=False, around=[10.24])
    assert raw.value[0] == pytest.approx(expected.baseline_uS[0], abs=0.1)


def test_nothing_is_measured_in_an_excluded_stretch(pictures, data):
    labels = Labels([data / "events" / "eda-pictures" / "events.csv"])
    visit = tabulate(pictures[0].seen, labels, excluded=[Phase(12, 16)])
    assert visit.trials.scr_amplitude_us.isna().tolist() == [True, False, False, False]
    assert visit.signals["eda"].eda_us[12.1:15.9].isna().all()
    assert len(visit.responses) == len(pictures[0].responses) - 1


def test_the_pupil_is_wider_for_hard_sums(data):
    samples = pd.read_csv(data / "events" / "pupil-arithmetic" / "pupil.csv.gz")
    turn = samples.groupby(["person", "trial"], sort=False).ngroup()
    samples["onset_s"] = 12.0 * turn  # nothing was recorded between trials
    trials = samples[["person", "condition", "onset_s"]].drop_duplicates().assign(duration_s=10)
    pupil = samples.onset_s + samples.time_ms / 1000, samples[["left_mm", "right_mm"]]
    found = monitor.load({"pupil": pupil}, trials=trials.rename(columns={"person": "who"})).trials
    means = found.pivot_table("pupil_response", "who", "condition")
    assert (means.Hard - means.Easy).mean() == pytest.approx(0.13, abs=0.05)
    assert stats.ttest_rel(means.Hard, means.Easy).pvalue < 0.05


@pytest.fixture(scope="module")
def planted(unpacked):
    """Trials 6 to 11 s apart in three people's real skin conductance; half get a response."""
    random, tables = np.random.default_rng(0), []
    for name in ("S02", "S05", "S09"):
        file = unpacked("wrist/physionet-induced-stress") / "Wearable_Dataset/STRESS" / name
        eda = np.loadtxt(file / "EDA.csv", skiprows=2)[:4000]
        t, onset_s = np.arange(len(eda)) / 4, 70 + random.uniform(6, 11, 100).cumsum()
        trials = pd.DataFrame(
            {"onset_s": onset_s, "duration_s": 3, "fear": random.random(100) < 0.5}
        )
        eda += response(t[:, None] - onset_s[trials.fear] - 1.5).sum(axis=1)
        trials["fear"] *= 1
        tables.append(monitor.load({"eda": eda}, rate_hz=4, trials=trials).trials)
    return pd.concat(tables, ignore_index=True)


def test_planted_responses_come_back_in_their_own_trial(planted):
    fear, after_fear = planted.fear == 1, planted.fear.shift() == 1
    for rows in (planted[fear & after_fear], planted[fear & ~after_fear]):
        assert rows.scr_amplitude_us.median() == pytest.approx(0.3, rel=0.1)
        assert rows.scr_latency_s.median() == pytest.approx(1.5, abs=0.3)
    leak = planted[~fear].groupby(after_fear).scr_amplitude_us.mean().diff().iloc[1]
    assert leak < 0.03


def test_shuffled_conditions_are_significant_about_one_time_in_twenty(planted):
    sizes = planted.scr_amplitude_us.dropna().to_numpy()
    shuffled = np.random.default_rng(1).permuted(np.tile(sizes, (1000, 1)), axis=1)
    p = stats.ttest_ind(shuffled[:, ::2], shuffled[:, 1::2], axis=1).pvalue
    assert 0.025 < (p < 0.05).mean() < 0.075


def test_a_response_on_the_recovery_of_another_is_its_own_and_a_gap_is_no_zero():
    t = np.arange(600) / 4
    eda = 3 + np.sin(t / 40) / 10 + response(t - 81.5) + response(t - 86.0)
    eda[(t > 121) & (t < 130)] = np.nan
    trials = pd.DataFrame({"onset_s": [80, 84.5, 105, 120], "duration_s": 1})
    found = monitor.load({"eda": eda}, rate_hz=4, trials=trials).trials
    np.testing.assert_allclose(found.scr_amplitude_us, [0.3, 0.3, 0, np.nan], rtol=0.2)


@pytest.fixture(scope="module")
def heart():
    """Intervals that swing by 40 ms at 0.1 Hz and by 30 ms at 0.25 Hz, with one early beat."""
    t = [0.0]
    while t[-1] < 420:
        swing = 0.04 * np.sin(0.2 * np.pi * t[-1]) + 0.03 * np.sin(0.5 * np.pi * t[-1])
        t.append(t[-1] + 0.8 + swing * (t[-1] < 300))
    t = np.array(t)
    t[200] -= 0.3
    spans = {
        "phase": ["swing", "brief", "still"],
        "start_s": [20, 290, 302],
        "end_s": [290, 299, 400],
    }
    return monitor.load({"ibi": (t[1:], np.diff(t))}, phases=pd.DataFrame(spans))


def test_variability_has_the_planted_powers_without_the_ectopic_beat(heart):
    swing = heart.phases.iloc[0]
    assert swing.hr_bpm == pytest.approx(75, abs=0.3)
    assert swing.lf_ms2 == pytest.approx(40**2 / 2, rel=0.1)
    assert swing.hf_ms2 == pytest.approx(30**2 / 2, rel=0.1)
    assert swing.sdnn_ms == pytest.approx(np.hypot(40, 30) / np.sqrt(2), rel=0.03)
    assert 0.95 < swing.beat_coverage < 0.995


def test_a_phase_owes_nothing_to_the_one_before_and_a_short_one_stays_empty(heart):
    _, brief, still = (row for _, row in heart.phases.iterrows())
    assert still.rmssd_ms < 0.01
    assert np.isnan([brief.rmssd_ms, brief.hf_ms2, still.lf_ms2]).all()
    assert brief.hr_bpm == pytest.approx(75, abs=2)


def test_time_domain_variability_follows_the_task_forces_definitions():
    interval_s = np.random.default_rng(0).normal(0.8, 0.04, 100)
    end_s, change_s = interval_s.cumsum(), np.diff(interval_s, prepend=0.5)
    beats = {"start_s": end_s - interval_s, "end_s": end_s, "interval_s": interval_s}
    found = variability(beats | {"change_s": change_s}, -1, 90)
    assert found["rmssd_ms"] == pytest.approx(1000 * np.sqrt(np.mean(change_s[1:] ** 2)))
    assert found["sdnn_ms"] == pytest.approx(1000 * stats.tstd(interval_s))
    assert found["pnn50"] == pytest.approx((np.abs(change_s[1:]) > 0.05).sum())
