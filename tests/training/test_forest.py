"""Recipes on generated stand-ins for the two public wrist sets."""

import json
import shutil
import tarfile

import numpy as np
import pytest

from monitor.errors import MonitorError
from monitor.live.demo.simulated import simulate
from monitor.store.bundles import Bundle
from monitor.training import replayed, rows
from monitor.training.cache import find_dataset
from monitor.training.corpus import feature_names
from monitor.training.datasets import physionet, stress_predict
from monitor.training.recipe import Job, read_recipe
from monitor.training.scores import check_repeated
from tests.conftest import ROOT
from tests.training.lab import UNIX, run_recipe, write_export

RECIPE = """
method = "forest"
name = "both"
data = ["physionet", "stress-predict"]
check_on = ["physionet-cycling"]
features = ["hr_over_rest", "hr_bpm"]
folds = 3
[linear]
"""


def write_set(folder, seed, start_s):
    def stress(t):
        return 1.0 * ((t >= start_s) & (t < start_s + 80))

    lines = ["subject,recording,phase,stress,self_report,start_unix,end_unix"]
    for number, person in enumerate(("S02", "S03", "S04")):
        write_export(folder / person, simulate(400, seed + number, stress=stress, markers=[]))
        for label, start, end in (
            (0, 0, start_s),
            (1, start_s, start_s + 80),
            (0, start_s + 80, 400),
        ):
            lines.append(f"{person},{person},x,{label},,{UNIX + start},{UNIX + end}")
    (folder / "labels.csv").write_text("\n".join(lines))


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    root = tmp_path_factory.mktemp("datasets")
    write_set(root / physionet.FOLDER, 0, 200)
    write_set(root / stress_predict.FOLDER, 10, 310)
    ride = root / physionet.FOLDER / "Wearable_Dataset" / "AEROBIC" / "S02"
    write_export(ride, simulate(100, markers=[]))
    (ride / "tags.csv").write_text(f"{UNIX}\n{UNIX + 96}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(root / "cache"))
        yield root


@pytest.fixture(scope="module")
def bundle(datasets, tmp_path_factory, cli):
    folder = tmp_path_factory.mktemp("bundle")
    (folder / "both.toml").write_text(RECIPE)
    done = cli("train", "both.toml", "--datasets", datasets, "--out", "both", "--json", cwd=folder)
    assert done.returncode == 0, done.stderr
    return Bundle(folder / "both"), json.loads(done.stdout)


def test_sets_are_scored_on_each_other_first_and_their_timetables_do_not_carry_over(bundle):
    card = bundle[0].card
    assert [score.method for score in card.scores] == [
        "each data set held out in turn",
        "trained on stress-predict, scored on physionet",
        "trained on physionet, scored on stress-predict",
        "physionet, people held out, 3 folds",
        "stress-predict, people held out, 3 folds",
    ]
    assert min(score.value for score in card.scores) > 0.75
    elapsed = [score.baselines["elapsed time alone"] for score in card.scores]
    assert max(elapsed[:3]) < 0.5 < 0.9 < min(elapsed[3:])
    assert (card.people, card.data) == ([], [physionet.CREDIT, stress_predict.CREDIT])


def test_false_alarms_are_counted_with_the_windows_that_got_no_answer(bundle):
    (table,) = bundle[1]["tables"]
    # Without a baseline, this model answers nothing.
    assert dict(zip(table["header"], table["rows"][0], strict=True)) == {
        "windows": 16,
        "unknown": 1,
        "no stress": 0,
        "stress": 0,
    }


def test_a_cards_scores_come_back_from_its_recipe_and_an_inflated_one_does_not(bundle, datasets):
    card = bundle[0].card
    again = run_recipe(bundle[0].folder / "recipe.toml", datasets=datasets, fit=False)
    assert (again.card.scores, again.graph) == (card.scores, None)
    check_repeated(card.scores, again.card.scores)
    low = card.scores[0].value + 0.01
    with pytest.raises(MonitorError, match="now gives"):
        check_repeated([card.scores[0].model_copy(update={"low": low})], again.card.scores)


def test_models_lists_own_bundles_and_names_a_damaged_one(bundle, tmp_path, cli):
    for name in ("sound", "damaged"):
        shutil.copytree(bundle[0].folder, tmp_path / "models" / name)
    (tmp_path / "models" / "damaged" / "model.onnx").write_bytes(b"something else")
    done = cli("models", "--data-dir", tmp_path)
    assert done.stdout.splitlines()[1].split()[:4] == ["both", "stress", "own", "stress"]
    assert done.returncode == 1
    assert "damaged cannot be used: model.onnx does not match" in done.stderr


def test_rows_are_cached_until_their_files_change(datasets, tmp_path, monkeypatch):
    folder = shutil.copytree(datasets / stress_predict.FOLDER, tmp_path / "set")
    visits, replays, real = stress_predict.visits(folder)[:1], [], replayed.Replay
    monkeypatch.setattr(replayed, "Replay", lambda *a, **k: replays.append(1) or real(*a, **k))

    def heart_rate():
        return rows.engine_rows(visits, "stress", ["hr_bpm"], Job(folder)).features["hr_bpm"]

    assert np.array_equal(heart_rate(), heart_rate())
    assert len(replays) == 1
    (folder / "S02" / "BVP.csv").unlink()
    assert np.isnan(heart_rate()).all()


def test_a_data_set_may_be_an_archive_and_a_missing_one_says_where_to_put_it(datasets, tmp_path):
    with tarfile.open(tmp_path / "small.tar.xz", "w:xz") as archive:
        archive.add(datasets / physionet.FOLDER / "labels.csv", "small/labels.csv")
    assert (find_dataset("small", tmp_path) / "labels.csv").is_file()
    with pytest.raises(MonitorError, match="--datasets"):
        find_dataset("other", tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("method = 'magic'", "must be one of forest"),
        (RECIPE.replace('"stress-predict"', '"hku956"'), "for learning are physionet, "),
        (RECIPE.replace("physionet-cycling", "case"), "for counting false alarms are"),
        (RECIPE.replace("folds", "flods"), '"flods"; try folds'),
        ("method = 'forest'\nname = '../up'\nfeatures = ['hr_bpm']", "name: use up to 64"),
        ("method = 'forest'\nname = 'x'\nfeatures = ['hr_bpm']", "name what to learn from"),
    ],
)
def test_a_faulty_recipe_is_refused_before_any_work(tmp_path, text, message):
    (tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(MonitorError, match=message):
        read_recipe(tmp_path / "recipe.toml")


def test_every_recipe_in_the_repository_is_valid():
    paths = [*ROOT.glob("examples/recipes/*.toml"), *ROOT.glob("models/*/recipe.toml")]
    assert len(paths) > 12
    for path in paths:
        recipe, _ = read_recipe(path)
        if recipe.method in ("forest", "stress-paper"):
            assert feature_names(getattr(recipe, "features", None) or recipe.feature_sets["wrist"])


def test_recordings_that_begin_late_are_scored_apart_and_held_out_with_their_set(
    datasets, tmp_path
):
    recipe = RECIPE.replace('"hr_over_rest", "hr_bpm"]', '"hr_bpm"]\nlate_starts = true')
    (tmp_path / "late.toml").write_text(recipe)
    scores = run_recipe(tmp_path / "late.toml", datasets=datasets, fit=False).card.scores
    assert [score.until_s for score in scores] == [None] * 3 + [300] * 3 + [None] * 2
    assert scores[4].method.startswith("trained on stress-predict, scored on physionet, beginning")
