import shutil
from pathlib import Path

import numpy as np
import pytest

from monitor.errors import MonitorError
from monitor.training.datasets import affec
from monitor.training.network import paper
from monitor.training.recipe import Job, read_recipe
from tests.training.affec_tree import write_tree

QUICK = {"learning_rates": [0.02], "dropouts": [0.2], "lstm_units": 8, "epochs": 15, "patience": 8}
JOB = Job(Path("recipe.toml"), fit=False)


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return write_tree(tmp_path_factory.mktemp("affec"))


def results(tree):
    """For each of the two splits: model -> scale -> macro-F1."""
    recipe = paper.Recipe(method="emotion-paper", name="paper", affec=tree, folds=3, network=QUICK)
    return [
        {
            name: {
                scale: float(cell.split()[0])
                for scale, cell in zip(table.header[1:], cells, strict=True)
            }
            for name, *cells in table.rows
        }
        for table in paper.run(recipe, JOB).tables[:2]
    ]


def test_each_branch_recovers_its_planted_effect(tree):
    for table in results(tree):
        eye = table["Network: eye"]
        assert eye["felt arousal"] > 0.8
        for model, scale in (
            ("Network: eye, environment", "perceived arousal"),
            ("Network: eye, environment, traits", "felt valence"),
            ("Network: eye, environment, stimulus", "perceived valence"),
            ("SVM: stimulus", "perceived valence"),
            ("SVM: stimulus, traits", "felt valence"),
        ):
            assert table[model][scale] > 0.8 > eye[scale] + 0.1, model


def test_shuffled_labels_score_at_chance(tmp_path):
    _, by_person = results(write_tree(tmp_path, people=12, shuffled=True))
    assert max(f1 for line in by_person.values() for f1 in line.values()) < 0.44


@pytest.fixture
def small(tmp_path):
    return write_tree(tmp_path, people=2, trials=6)


def test_the_loader_joins_ratings_by_clip_and_leaves_out_practice(small):
    features = ["pupil_max", "stimulus_happy", "trait_agreeableness", "room_lux"]
    rows = affec.rated_rows(small, [*features, "fixation_duration_median"], JOB)
    assert rows.person.tolist() == ["sub-p00"] * 6 + ["sub-p01"] * 6
    assert rows.label("perceived_valence").tolist() == [2, 2, 5, 8, 5, 8] * 2
    assert rows.features["stimulus_happy"].tolist() == [0, 0, 0, 1, 0, 0] * 2
    assert rows.features["trait_agreeableness"][[0, -1]] == pytest.approx([15 / 50, 27 / 50])
    assert rows.t - rows.start == pytest.approx(2.0)
    assert np.all(rows.features["pupil_max"] < 0.3)
    assert np.median(rows.features["fixation_duration_median"]) == pytest.approx(0.37, abs=0.06)


def test_a_damaged_signal_file_is_named_and_costs_one_person(small, caplog):
    damaged = next(small.glob("pupil/sub-p00/beh/*run-1*.tsv.gz"))
    damaged.write_bytes(damaged.read_bytes()[:900])
    assert set(affec.rated_rows(small, ["pupil_max"], JOB).person) == {"sub-p01"}
    assert damaged.name in caplog.text


def test_a_folder_without_the_core_archive_says_what_to_unpack(small):
    shutil.rmtree(small / "core")
    with pytest.raises(MonitorError, match=r"Unpack core\.zip"):
        affec.rated_rows(small, ["pupil_max"], JOB)


def test_the_papers_split_is_64_16_20_in_every_class():
    classes = np.repeat([0, 1, 2], [100, 700, 200])
    split = paper.stratified({"scale": classes}, seed=0)
    for part, share in zip(split, (0.64, 0.16, 0.2), strict=True):
        assert np.bincount(classes[part]) == pytest.approx(share * np.bincount(classes))


def test_the_example_recipe_is_valid():
    example = Path(__file__).parents[2] / "examples" / "recipes" / "emotion-paper.toml"
    assert read_recipe(example)[1] is paper.run
