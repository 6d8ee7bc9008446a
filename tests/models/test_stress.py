"""The shipped stress bundles, through the whole engine, on real recordings."""

import zipfile

import numpy as np
import pytest

import monitor
from monitor.contract.markers import Marker
from monitor.engine.estimators import BAND_MARGIN, STRESS_BANDS
from monitor.store.bundles import SHIPPED, Bundle
from tests.engine.driving import at_once
from tests.sensors.wrist_signals import beat_times, intervals, skin

NAMES = sorted(folder.name for folder in SHIPPED.glob("stress*"))
REST_S, TASKS_S = (1130, 1290), [(485, 590), (935, 1090)]
HEADER_LINES = 2


@pytest.fixture
def export(data, tmp_path):
    with zipfile.ZipFile(data / "wrist/one-person/physionet-S05.zip") as archive:
        archive.extractall(tmp_path)
    return next(tmp_path.rglob("EDA.csv")).parent


def rewrite(path, change):
    header = "\n".join(path.read_text().splitlines()[:HEADER_LINES])
    values = np.loadtxt(path, delimiter=",", skiprows=HEADER_LINES)
    np.savetxt(path, change(values), "%.6f", ",", header=header, comments="")


def noise(values):
    return np.random.default_rng(0).normal(values.mean(), values.std(), values.shape)


def of_kind(messages, kind, start_s=0, end_s=np.inf):
    return [m for m in messages if m["kind"] == kind and start_s <= m["t"] <= end_s]


@pytest.mark.parametrize("name", NAMES)
def test_no_feature_can_lower_stress_and_a_calm_person_is_not_stressed(name):
    bundle = Bundle(SHIPPED / name)
    (tensor,) = bundle.card.inputs
    rows = np.random.default_rng(0).exponential(0.15, (200, len(tensor.features)))

    def p(x):
        return bundle.predict({tensor.name: x})["stress"][:, 1]

    for step in 0.1 * np.eye(rows.shape[1]):
        assert (p(rows + step) >= p(rows) - 1e-6).all()
    assert p(0 * rows).max() < STRESS_BANDS[0] + BAND_MARGIN
    assert p(rows + 1).min() > 0.8


@pytest.mark.parametrize("name", ["stress", "stress-baseline"])
def test_the_cards_scores_across_data_sets_beat_the_papers_recipe(name):
    whole = [score for score in Bundle(SHIPPED / name).card.scores if not score.until_s]
    across = [score for score in whole if score.method.startswith("trained on")]
    assert len(across) == 4
    assert all(score.low > 0.62 and score.answered > 0.65 for score in across)


def test_the_card_finds_stress_in_recordings_that_begin_inside_it():
    pooled = next(score for score in Bundle(SHIPPED / "stress").card.scores if score.until_s)
    missed, found = pooled.confusion[1]
    assert pooled.low > 0.62 and found > missed


def steady(hr_bpm, every_s, sensors=("eda", "ibi"), markers=(), drift_us_s=0.0):
    """The stress messages for a quarter of an hour in one state, with a response `every_s`."""
    t, eda = skin(900, np.arange(3, 900, every_s), size_us=0.04 if every_s > 20 else 0.2)
    eda[:, 0] += drift_us_s * t
    signals = {"eda": (t, eda), "ibi": intervals(beat_times(900, hr_bpm))}
    messages = at_once({role: signals[role] for role in sensors}, markers, 900)
    return of_kind(messages, "stress", 45)


@pytest.mark.parametrize("sensors", [("eda", "ibi"), ("eda",), ("ibi",)])
def test_a_stressed_start_is_found_and_never_becomes_normal_and_a_calm_one_is_not(sensors):
    assert min(m["p_stress"] for m in steady(108, 6, sensors)) > 0.5
    assert max(m["p_stress"] for m in steady(68, 60, sensors)) < 0.5


def test_the_climb_under_fresh_electrodes_is_not_stress():
    fresh = of_kind(steady(70, 900, drift_us_s=0.0005), "stress", end_s=300)
    assert max(m["p_stress"] for m in fresh) < 0.5


def test_a_fast_resting_pulse_becomes_the_persons_own_and_a_baseline_says_so_sooner():
    rest = [(1, Marker(event="baseline_start")), (60, Marker(event="baseline_end"))]
    unknown, known = (steady(92, 60, ["ibi"], markers) for markers in ((), rest))
    assert unknown[10]["p_stress"] > 0.5 > unknown[-1]["p_stress"]
    assert known[10]["p_stress"] < 0.5


def test_a_pulse_alone_is_weak_evidence_until_the_person_is_known():
    messages = steady(80, 60, ["ibi"])
    assert (messages[0]["evidence"], messages[-1]["evidence"]) == ("weak", "good")


@pytest.mark.parametrize("baseline", [None, (60, 240)])
@pytest.mark.parametrize(
    ("lost", "model"), [(None, "stress"), ("BVP.csv", "stress-eda"), ("EDA.csv", "stress-pulse")]
)
def test_what_is_left_answers_and_tells_a_task_from_rest(export, lost, model, baseline):
    if lost:
        rewrite(export / lost, noise)
    messages = list(monitor.replay(export, baseline=baseline))
    stress = of_kind(messages, "stress", 250, 1550)
    expected = model + "-baseline" * bool(baseline)
    assert np.mean([m["model"] == expected for m in stress]) > 0.95

    def mean_p(start_s, end_s):
        return np.mean([m["p_stress"] for m in of_kind(stress, "stress", start_s + 20, end_s)])

    assert mean_p(*REST_S) + 0.15 < np.mean([mean_p(*task) for task in TASKS_S])


@pytest.mark.parametrize("change", [noise, np.zeros_like, np.ones_like, lambda x: x * np.nan])
def test_a_dead_band_gives_no_stress_heart_rate_or_responses(export, change):
    for name in ("BVP.csv", "EDA.csv"):
        rewrite(export / name, change)
    messages = list(monitor.replay(export))
    assert {m["state"] for m in of_kind(messages, "stress")} == {"unknown"}
    assert not any("hr_bpm" in m or "scr_per_min" in m for m in messages)


def test_real_eda_of_a_few_dozen_counts_is_answered(export):
    rewrite(export / "EDA.csv", lambda x: np.round(x / 300 / 0.001281) * 0.001281)
    stress = of_kind(monitor.replay(export), "stress", 30, 1550)
    assert np.mean(["eda" in m["inputs"] for m in stress]) > 0.95


def test_heart_rate_agrees_with_the_e4s_own_beats(export):
    ends_s, lengths_s = np.loadtxt(export / "IBI.csv", delimiter=",", skiprows=1).T
    for name in ("IBI.csv", "HR.csv"):
        (export / name).unlink()
    errors = [
        abs(m.get("hr_bpm", np.inf) - 60 / lengths_s[near].mean())
        for m in of_kind(monitor.replay(export), "signals")
        if (near := (ends_s > m["t"] - 15) & (ends_s < m["t"])).sum() >= 4
    ]
    assert len(errors) > 1000
    assert np.median(errors) < 2
