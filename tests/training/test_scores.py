from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn import metrics

from monitor.errors import MonitorError
from monitor.training import scores
from monitor.training.plots import calibration_svg

PERSON = np.repeat(np.arange(12), 100)
ELAPSED_S = np.tile(np.arange(100) * 5.0, 12)
FOLDS = scores.person_folds(PERSON, 4)


@pytest.mark.parametrize("classes", [2, 3])
def test_macro_f1_and_confusion_are_scikit_learns_on_the_answered_rows(classes):
    rng = np.random.default_rng(classes)
    truth = rng.integers(classes, size=len(PERSON))
    p = rng.random((len(truth), classes)) + 0.4 * np.eye(classes)[truth]
    p[::4] = np.nan
    score = scores.f1_score("stress", "", truth, p, PERSON)
    kept = np.isfinite(p[:, 0])
    pair = truth[kept], p[kept].argmax(axis=1)
    assert score.value == round(metrics.f1_score(*pair, average="macro"), 3)
    assert score.confusion == metrics.confusion_matrix(*pair).tolist()
    assert score.answered == 0.75


def test_the_interval_is_over_people_not_windows():
    truth = np.tile([0, 1], len(PERSON) // 2)

    def width(wrong):
        score = scores.f1_score("stress", "", truth, np.eye(2)[truth ^ wrong], PERSON)
        assert score.low <= score.value == 0.75 <= score.high
        return score.high - score.low

    assert width(PERSON < 3) > 0.4
    assert width(ELAPSED_S < 125) < 0.02


def test_every_person_is_held_out_once_and_never_on_both_sides():
    assert (sum(test for _, test in FOLDS) == 1).all()
    assert not any(set(PERSON[train]) & set(PERSON[test]) for train, test in FOLDS)
    assert len(scores.person_folds(PERSON, None)) == 12


def test_two_people_are_too_few_to_hold_one_out():
    with pytest.raises(MonitorError, match="at least 3"):
        scores.person_folds(PERSON[:200], 5)


def test_a_shared_timetable_lets_elapsed_time_win():
    truth = (ELAPSED_S >= 300).astype(int)
    p = np.eye(2)[truth ^ (np.arange(len(truth)) % 5 == 0)]
    rivals = scores.trivial_classes(truth, FOLDS, ELAPSED_S)
    score = scores.f1_score("stress", "", truth, p, PERSON, rivals)
    assert score.baselines == {"commonest class": 0.375, "elapsed time alone": 1.0}
    assert score.lost_to == ["elapsed time alone"]


def test_the_stimulus_helps_only_where_other_people_saw_it_too():
    truth = np.random.default_rng(0).integers(3, size=len(PERSON))

    def right(stimulus):
        said = scores.trivial_classes(truth, FOLDS, ELAPSED_S, stimulus)["stimulus alone"]
        return (said == truth).mean()

    assert right(truth) == 1
    assert right(truth + 10 * PERSON) < 0.4


def test_within_person_r_ignores_differences_between_people():
    rng = np.random.default_rng(0)
    change = rng.normal(size=len(PERSON))
    truth = 10.0 * PERSON + change
    assert scores.r_score("arousal", "", truth, change, PERSON).value == 1
    assert scores.r_score("arousal", "", truth, 1.0 * PERSON, PERSON).value == 0


def test_the_calibration_plot_shows_overconfidence():
    rng = np.random.default_rng(0)
    p = rng.random(20_000)
    truth = (rng.random(len(p)) < p).astype(int)
    sharp = p**3 / (p**3 + (1 - p) ** 3)
    honest, bold = (
        scores.calibration("<a & b>", truth, np.column_stack((1 - x, x))) for x in (p, sharp)
    )
    assert honest.error < 0.02 < 0.1 < bold.error
    plot = ElementTree.fromstring(calibration_svg([honest, bold]))
    assert len(plot.findall(".//{*}circle")) == 20
    assert "<a & b>" in plot.itertext()


@pytest.mark.parametrize("people", [3, 5, 10])
def test_the_interval_holds_the_truth_19_times_in_20_even_for_few_people(people):
    studies = np.random.default_rng(0).normal(0.5, 0.1, (300, people))
    intervals = [scores.over_people(parts) for parts in studies]
    assert 0.92 < np.mean([one["low"] <= 0.5 <= one["high"] for one in intervals]) < 0.99


def test_one_person_bounds_nothing():
    score = scores.r_score("arousal", "", ELAPSED_S[:100], ELAPSED_S[:100], PERSON[:100])
    assert (score.low, score.value, score.high) == (-1, 1, 1)


def test_guessing_is_at_chance_where_nobody_gave_one_of_three_classes():
    rng = np.random.default_rng(0)
    truth, said = 2 * rng.integers(2, size=(2, len(PERSON)))
    score = scores.f1_score("arousal", "", truth, np.eye(3)[said], PERSON)
    assert score.low < score.chance < score.high
