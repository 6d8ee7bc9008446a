import numpy as np
import pytest

from monitor.errors import MonitorError
from monitor.store.bundles import open_session
from monitor.training.forest.fit import LEAF_FLOOR, Examples, Learner, export
from monitor.training.held_out import Calibrator
from monitor.training.onnx.check import check_export
from monitor.training.scores import calibration, f1_score, person_folds

SMALL = {"trees": 8}
LEARNERS = {
    "forest": {"forest": SMALL},
    "extra trees": {"forest": {**SMALL, "extra": True}, "balance": "people"},
    "tree after SMOTE": {"tree": {}, "balance": "smote"},
    "a tree of one leaf": {"tree": {"leaf": 10_000}},
    "xgboost on the top two": {"xgboost": SMALL, "top": 2},
    "linear": {"linear": {"clip": 1.0}},
    "average": {"forest": SMALL, "linear": {"weight": 3}, "top": 3, "top_by": "information"},
}


def examples(classes=2, rows=600, features=5, effect=1.5, seed=0):
    """The last feature carries the effect. Units differ, and rounding makes ties at thresholds."""
    rng = np.random.default_rng(seed)
    y = rng.choice(classes, rows, p=[0.75, 0.25] if classes == 2 else [0.7, 0.2, 0.1])
    x = rng.normal(size=(rows, features))
    x[:, -1] += effect * y
    x = x.round(1) * np.geomspace(1e3, 1e-3, features)
    return Examples(x.astype(np.float32), y, np.arange(rows) % 6, np.zeros(rows))


def names(data):
    return [f"f{column}" for column in range(data.x.shape[1])]


def run(graph, x):
    return open_session(graph).run(None, {"features": x})[0]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("settings", LEARNERS.values(), ids=LEARNERS)
def test_the_graph_answers_new_rows_as_its_framework_does_in_any_batch(settings, classes):
    data, new = examples(classes), examples(classes, rows=101, seed=1).x
    model = Learner(**settings).fit(data, names(data), 0)
    calibrator = Calibrator(LEAF_FLOOR, True, 1.7, np.linspace(0, 0.5, classes))
    graph, kept = export({"stress": (model, calibrator)}, data.x)
    batch = run(graph, new[:, kept])
    np.testing.assert_allclose(batch, calibrator.apply(model.predict(new)), atol=1e-5)
    session = open_session(graph)
    singly = [session.run(None, {"features": row[None, kept]})[0][0] for row in new]
    assert np.array_equal(batch, singly)


def test_a_graph_that_differs_from_its_model_is_refused():
    data = examples()
    one, other = (Learner(forest=SMALL).fit(data, names(data), seed) for seed in (0, 1))
    graph, _ = export({"stress": (one, None)}, data.x)
    with pytest.raises(MonitorError, match="differs"):
        check_export(graph, {"features": data.x}, {"stress": other.predict(data.x)})


def test_the_same_seed_gives_the_same_bytes():
    data, learner = examples(), Learner(forest=SMALL, balance="smote")
    first, second = (
        export({"stress": (learner.fit(data, names(data), 3), None)}, data.x)[0] for _ in range(2)
    )
    assert first == second


@pytest.mark.parametrize("top_by", ["correlation", "information"])
def test_the_top_feature_is_the_one_with_the_effect_whatever_its_unit(top_by):
    data = examples()
    assert Learner(tree={}, top=1, top_by=top_by).fit(data, names(data), 0).columns == [4]


def test_a_held_out_persons_labels_cannot_reach_their_own_answers():
    """Were features chosen or SMOTE run before the split, these would change."""
    data = examples(rows=120, features=60, effect=0)
    learner, folds = Learner(tree={}, top=3, balance="smote"), person_folds(data.person, None)
    flipped = data._replace(y=np.where(folds[0].test, 1 - data.y, data.y))
    before, after = (learner.held_out(d, folds, names(data), 0)[0] for d in (data, flipped))
    assert np.array_equal(before[folds[0].test], after[folds[0].test])
    assert not np.array_equal(before[folds[1].test], after[folds[1].test])


def test_rows_with_a_missing_feature_are_not_answered():
    data = examples()
    data.x[::5, 0] = np.nan
    p, _ = Learner(linear={}).held_out(data, person_folds(data.person, 3), names(data), 0)
    score = f1_score("stress", "", data.y, p, data.person)
    assert score.answered == 0.8
    assert score.value > 0.68


def test_a_class_that_only_the_held_out_person_has_gets_no_probability():
    data = examples(3)
    data.y[(data.y == 1) & (data.person > 0)] = 0
    p, _ = Learner(xgboost=SMALL).held_out(data, person_folds(data.person, None), names(data), 0)
    assert not p[data.person == 0, 1].any()
    np.testing.assert_allclose(p.sum(axis=1), 1, atol=1e-5)


def test_a_rising_feature_never_lowers_the_probability():
    data = examples(effect=0.3)
    sweep = np.zeros((50, 5), np.float32)
    sweep[:, 4] = np.linspace(-3e-3, 3e-3, 50)
    model = Learner(forest={**SMALL, "rising": ["f4"]}).fit(data, names(data), 0)
    p = run(export({"stress": (model, None)}, data.x)[0], sweep)[:, 1]
    assert (np.diff(p) >= 0).all()
    assert p[-1] > p[0]


def test_calibration_removes_the_prior_and_the_overconfidence():
    data = examples(rows=20_000)
    evidence = 1.5 * (data.x[:, -1] * 1e3 - 0.75)  # the true log odds at equal priors
    raw = 1 / (1 + np.exp(-1.5 * (evidence + np.log(1 / 3))))
    raw = np.column_stack((1 - raw, raw))
    p = Calibrator(LEAF_FLOOR, tilted=True).fit(raw, data.y).apply(raw)
    assert calibration("", data.y, p).error < 0.025 < 0.1 < calibration("", data.y, raw).error
    sharpened = Calibrator(LEAF_FLOOR).fit(raw, data.y).apply(raw)
    assert np.array_equal(sharpened.argmax(axis=1), raw.argmax(axis=1))
