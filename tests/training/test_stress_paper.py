"""The real EmpathicSchool is restricted, so its loader is tested on generated trees."""

import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from monitor.errors import MonitorError
from monitor.training.corpus import Corpus, feature_names
from monitor.training.datasets import empathic_school
from monitor.training.recipe import Job
from tests.training.empathic_tree import code_task, paper_task
from tests.training.lab import run_recipe

FEATURES = feature_names(["paper-expressions", "paper-wrist", "flat-action-units"])


def at(rows, t, name):
    return {**rows.features, **rows.labels}[name][rows.t == t].item()


@pytest.mark.parametrize("layout", ["paper", "code"])
def test_both_layouts_give_the_papers_features_in_line_with_their_labels(tmp_path, layout):
    if layout == "paper":
        paper_task(tmp_path, "S7", 2, [0, 2, 1])
    else:
        code_task(tmp_path, "S7", [0, 2, 1])
    rows = Corpus(empathic_school=tmp_path).rows("stress", FEATURES, Job(tmp_path))[
        "empathic-school"
    ]
    assert rows.usable(FEATURES)[(rows.t > 40) & (rows.t <= 330)].all()
    calm, stressed, between = 55, 170, 280
    ratings = [at(rows, t, "stress_rating") for t in (calm, stressed, between)]
    assert np.searchsorted([6.7, 13.4], ratings).tolist() == [0, 2, 1]
    for name, step in (
        ("hr_mean_bpm", 15),
        ("face_fear_mean", 0.3),
        ("au18_lip_puckerer_mean", 0.5),
    ):
        assert at(rows, stressed, name) > at(rows, calm, name) + step


def test_a_window_across_two_ratings_takes_their_mean_and_an_unknown_one_spoils_it(tmp_path):
    paper_task(tmp_path, "S7", 2, [0, 2, 1])
    (visit,) = empathic_school.visits(tmp_path)
    level = {p.end_s: p.labels["stress_rating"] * 0.65 / 6.7 for p in visit.phases}
    assert [level[t] for t in (90, 95, 100, 110, 330)] == pytest.approx([0, 0.5, 1, 2, 1])
    assert np.isnan(level[335])


def test_unrated_tasks_are_calm_unless_stressors_and_the_papers_exclusions_hold(tmp_path):
    for task in ("S7/T1", "S7/T3", "S20/T1"):
        (tmp_path / task).mkdir(parents=True)
        (tmp_path / task / "EDA.csv").touch()
    reading, talk = empathic_school.visits(tmp_path)
    assert reading.phases[0].labels == {"stress_rating": 0}
    assert np.isnan(talk.phases[0].labels["stress_rating"])


def test_a_wrong_folder_or_level_is_refused(tmp_path):
    with pytest.raises(MonitorError, match="no EmpathicSchool task"):
        empathic_school.visits(tmp_path)
    (tmp_path / "S7" / "T2").mkdir(parents=True)
    (tmp_path / "S7" / "T2" / "Stress_level.csv").write_text("0,1,14,1,0")
    with pytest.raises(MonitorError, match="0, 1, 2 or unknown"):
        empathic_school.visits(tmp_path)


def test_one_recipe_gives_the_papers_table(tmp_path):
    for seed in range(3):
        paper_task(tmp_path / "data", f"S{seed + 7}", 2, np.roll([0, 1, 2], seed).tolist(), seed)
    recipe = tmp_path / "paper.toml"
    recipe.write_text(
        "method = 'stress-paper'\nname = 'paper'\nempathic_school = 'data'\n"
        "also_for_top = ['flat-action-units']"
    )
    result = run_recipe(recipe)
    chosen, precision, table = result.tables
    for score, (*_, precise, recalled) in zip(result.scores, precision.rows, strict=True):
        truth, said = np.divmod(np.arange(9).repeat(np.ravel(score.confusion)), 3)
        peer = precision_recall_fscore_support(truth, said, average="macro", zero_division=0)
        assert [precise[:5], recalled[:5]] == [f"{x:.3f}" for x in peer[:2]]
    assert list(table.header) == ["", "expressions", "wrist", "top ten"]
    assert [row[0] for row in table.rows[:3]] == ["Random forest", "Decision tree", "XGBoost"]
    assert ("au18_lip_puckerer_mean", 3) in chosen.rows
    assert sum(folds for _, folds in chosen.rows) == 3 * 10
    assert len(result.scores) == 9
    assert all(score.value > 0.8 for score in result.scores if "wrist" not in score.method)
    assert result.scores[0].baselines["elapsed time alone"] < 0.34
