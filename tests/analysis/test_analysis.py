import json
import shutil

import numpy as np
import pytest

from monitor.cli import analyze
from monitor.errors import MonitorError
from monitor.store.bundles import SHIPPED
from tests.analysis import lab
from tests.analysis.lab import rows


def planted_table(path, separator=",", mark="."):
    """Valence is 5 + 8 pupil - 0.1 (neuroticism - 24), plus the person's own level and noise."""
    random, lines = np.random.default_rng(1), []
    for person in range(40):
        trait, level, sleep = random.integers(14, 35), random.normal(0, 0.4), random.normal()
        for trial in range(30):
            pupil, mouth = random.normal(0, 0.05), random.random()
            valence = 5 + 8 * pupil - 0.1 * (trait - 24) + level + random.normal(0, 0.5)
            numbers = (f"{x:.4f}".replace(".", mark) for x in (valence, pupil, mouth, trait, sleep))
            lines.append(separator.join([f"p{person}", str(trial), *numbers]))
    names = (
        "participant trial felt_valence pupil_change share_mouth trait_neuroticism sleep_quality"
    )
    path.write_text("\n".join([separator.join(names.split()), *lines]))
    return path


def test_planted_coefficients_come_back_and_idle_predictors_do_not(tmp_path):
    analyze.command([planted_table(tmp_path / "a.csv")], tmp_path)
    models = {row["predictor"]: row for row in rows(tmp_path / "mixed_models.csv")}
    for name, planted in (("pupil_change", 8), ("trait_neuroticism", -0.1)):
        assert float(models[name]["coefficient"]) == pytest.approx(planted, rel=0.2)
        assert float(models[name]["low"]) < planted < float(models[name]["high"])
        assert float(models[name]["p_bonferroni"]) == pytest.approx(4 * float(models[name]["p"]))
    assert float(models["pupil_change"]["residual_sd"]) == pytest.approx(0.5, rel=0.1)
    assert models["trait_neuroticism"]["df"] == "38"
    assert all(float(models[n]["p_bonferroni"]) > 0.05 for n in ("share_mouth", "sleep_quality"))
    (found,) = rows(tmp_path / "correlations.csv", predictor="trait_neuroticism")
    assert (found["people"], found["scope"]) == ("40", "all")
    assert float(found["r"]) < -0.6

    clean = (tmp_path / "mixed_models.csv").read_text()
    analyze.command([planted_table(tmp_path / "b.csv", ";", ",")], tmp_path)
    assert (tmp_path / "mixed_models.csv").read_text() == clean


@pytest.fixture(scope="module")
def results(study_dir, exported):
    analyze.command([study_dir / "recordings"], exported, jobs=1)
    return exported


def test_effects_planted_in_the_signals_are_found_in_recordings(results):
    models = results / "mixed_models.csv"
    (pupil,) = rows(models, rating="felt_arousal", predictor="pupil_change")
    (heart,) = rows(models, rating="stress_rating", predictor="hr_bpm")
    assert all(
        float(row["low"]) > 0 and float(row["p_bonferroni"]) < 0.05 for row in (pupil, heart)
    )
    assert int(pupil["rows"]) == len(lab.PEOPLE) * (len(lab.TRIAL_STARTS) - 1)
    assert pupil["simulated"] == "1"
    (trait,) = rows(
        results / "correlations.csv", scope="sad", rating="felt_arousal", predictor="trait_openness"
    )
    assert float(trait["r"]) == pytest.approx(1)
    for method in ("mixed model", "mixed model, binned"):
        units = rows(results / "action_units.csv", method=method)
        assert len({u["predictor"].rpartition("_")[2] for u in units}) == 6
        found = {u["predictor"] for u in units if float(u["p_bonferroni"]) < 0.01}
        assert found == {f"au04_brow_lowerer_{name}" for name in ("mean", "min", "max")}
    (binned,) = rows(
        results / "mixed_models_binned.csv", rating="stress_rating", predictor="hr_bpm"
    )
    assert 0 < float(binned["coefficient"]) < float(heart["coefficient"]) / 4
    (tlx,) = rows(results / "reliability.csv", scale="NASA-TLX", items="6", rows="12")
    assert float(tlx["alpha"]) > 0.95
    agreed = rows(
        results / "agreement.csv", rating="felt_valence", between="people, on one emotion"
    )
    assert [row["value"] for row in agreed] == ["1", "1"]
    (talk,) = rows(results / "phase_contrasts.csv", measure="stress_rating", phase="talk")
    assert (talk["reference"], talk["change"]) == ("rest", "12")
    for person in lab.PEOPLE:
        shifts = rows(results / "change_points.csv", participant=person)
        assert min(abs(float(shift["t"]) - lab.PHASES["talk"]) for shift in shifts) < 25


def test_exported_tables_give_the_models_that_their_recordings_give(results, tmp_path):
    analyze.command([results / "trials.csv", results / "ratings.csv"], tmp_path)

    def models(folder):
        return sorted(tuple(row.values()) for row in rows(folder / "mixed_models.csv"))

    assert models(tmp_path) == models(results)


def test_simulated_people_stay_out_of_statistics_on_real_ones(results, tmp_path, caplog):
    analyze.command([results / "trials.csv", planted_table(tmp_path / "real.csv")], tmp_path)
    assert {(r["people"], r["simulated"]) for r in rows(tmp_path / "mixed_models.csv")} == {
        ("40", "0")
    }
    assert "simulated" in caplog.text


def test_one_recording_without_ratings_gives_change_points_and_says_what_the_rest_needs(
    e4, cli, tmp_path
):
    done = cli("analyze", e4[0], "--out", tmp_path)
    assert done.returncode == 0
    assert done.stdout.startswith("Change points")
    assert "several ratings from each" in done.stdout
    assert [path.name for path in tmp_path.glob("*.csv")] == ["change_points.csv"]


def test_real_stress_ratings_rise_in_timed_arithmetic(unpacked, tmp_path):
    folder = unpacked("wrist/physionet-induced-stress")
    names = ("S04", "S05", "S07", "S08", "f14_a", "f14_b")
    visits = [folder / "Wearable_Dataset" / "STRESS" / name for name in names]
    analyze.command(visits, tmp_path, ratings=[folder / "labels.csv"], jobs=1)
    said = {(r["subject"], r["phase"]): r["self_report"] for r in rows(folder / "labels.csv")}
    people = {name[:3] for name in names}
    rise = np.mean([float(said[p, "tmct"]) - float(said[p, "baseline"]) for p in people])
    (found,) = rows(tmp_path / "phase_contrasts.csv", measure="self_report", phase="tmct")
    assert (found["people"], float(found["change"])) == ("5", pytest.approx(rise))
    assert rows(tmp_path / "mixed_models.csv", predictor="hr_bpm", people="5")
    (same,) = rows(tmp_path / "contrasts.csv", measure="self_report", contrast="tmct vs baseline")
    assert (same["difference"], same["p"]) == (found["change"], found["p"])
    assert "phase_contrasts" not in (tmp_path / "summary.txt").read_text(encoding="utf-8")


def test_real_traits_correlate_with_ratings_as_pandas_finds(unpacked, tmp_path):
    import pandas as pd

    folder = unpacked("felt/hku956") / "HKU956"
    plays, traits = folder / "3. AV_ratings.csv", folder / "4. participant_personality.csv"
    analyze.command([plays], tmp_path, traits=traits, column=["stimulus=song_id"])
    means = pd.read_csv(plays).groupby("participant_id")["valence_rating"].mean()
    expected = means.corr(pd.read_csv(traits, index_col=0)["Agreeableness_score"])
    wanted = {"rating": "valence_rating", "predictor": "trait_agreeableness", "people": "30"}
    (found,) = rows(tmp_path / "correlations.csv", **wanted)
    assert float(found["r"]) == pytest.approx(expected, abs=1e-6)
    assert rows(tmp_path / "mixed_models.csv", rows="956", **wanted)
    assert rows(tmp_path / "agreement.csv", between="people, on one stimulus")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("participant,mood\na,1", "--column"),
        ("participant,felt_valence\na,-4", "line 2: felt_valence.*_rating"),
        ("participant,felt_valence\n,4", "line 2, names no participant"),
        ("participant,felt_valence,x\na,4,1\na,4,2\na,4,o.3", 'line 4, x: "o.3"'),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(MonitorError, match=message):
        analyze.command([tmp_path / "table.csv"], tmp_path)


def test_an_own_model_is_not_checked_against_the_people_it_learned_from(study_dir, tmp_path):
    bundle = shutil.copytree(SHIPPED / "stress", tmp_path / "data" / "models" / "mine")
    card = json.loads((bundle / "card.json").read_text())
    (bundle / "card.json").write_text(json.dumps(card | {"name": "mine", "people": ["p0", "GONE"]}))
    out = tmp_path / "out"
    analyze.command([study_dir / "recordings"], out, jobs=1, data_dir=tmp_path / "data")
    [row] = lab.rows(out / "agreement.csv", rating="stress_rating", between="it and p_stress")
    assert int(row["people"]) == len(lab.PEOPLE) - 1
    assert "mine learned from 1 of these" in " ".join((out / "summary.txt").read_text().split())
    assert not any(b"GONE" in path.read_bytes() for path in out.rglob("*") if path.is_file())
