import numpy as np
import pytest

from monitor.store.bundles import open_session
from monitor.training.network.export import export_network
from monitor.training.network.fit import Fitting, TensorSet, fit_network
from monitor.training.scores import confusion, macro_f1

SHAPES = {"sequence": (15, 2), "traits": (2,), "stimulus": (2,), "environment": (2,)}
QUICK = {"lstm_units": 6, "dense_units": 6, "learning_rates": [0.03], "dropouts": [0.0]}


def examples(seed, branches=SHAPES, planted=None, shares=(1 / 3, 1 / 3, 1 / 3), rows=400):
    generator = np.random.default_rng(seed)
    classes = generator.choice(3, rows, p=shares)
    inputs = {name: generator.normal(50, 9, (rows, *SHAPES[name])) for name in branches}
    if planted == "sequence":
        inputs[planted][:, :5, 0] += 30 * classes[:, None]  # early, so it must be remembered
    elif planted:
        inputs[planted][:, 0] += 40 * classes
    min_max = {name: np.array([False, True]) for name in branches}
    return TensorSet(inputs, min_max, {"arousal": np.eye(3)[classes]})


def f1(network, test):
    said = network.predict(test.inputs)["arousal"].argmax(axis=1)
    return macro_f1(confusion(test.truth["arousal"].argmax(axis=1), said, 3))


def fitted(settings=None, **data):
    fitting = Fitting(**QUICK | {"epochs": 12, "patience": 0} | (settings or {}))
    return fit_network(examples(0, **data), examples(1, **data), fitting, seed=0)


@pytest.mark.parametrize("branch", SHAPES)
def test_each_branch_finds_an_effect_that_only_it_is_given(branch):
    assert f1(fitted(planted=branch), examples(2, planted=branch)) > 0.85


def test_without_an_effect_it_scores_at_chance():
    assert f1(fitted(), examples(2)) < 0.41


def test_unequal_classes_are_answered_at_equal_priors():
    data = {"branches": ["traits"], "shares": (0.75, 0.15, 0.1)}
    p = fitted(**data).predict(examples(2, **data).inputs)["arousal"]
    assert p.mean(axis=0) == pytest.approx([1 / 3] * 3, abs=0.06)


def test_the_search_keeps_the_rate_that_learns_and_stops_early():
    data = {"branches": ["stimulus"], "planted": "stimulus"}
    search = {"learning_rates": [1e-9, 0.03, 1e-8], "epochs": 10_000, "patience": 3}
    assert f1(fitted(search, **data), examples(2, **data)) > 0.85


def test_a_feature_that_never_varied_in_training_is_ignored():
    train = examples(0, ["environment"], "environment")
    train.inputs["environment"][:, 1] = 300.0
    network = fit_network(train, train, Fitting(**QUICK, epochs=2, patience=0), seed=0)
    same, other = network.predict({"environment": np.array([[50, 300.0], [50, 900.0]])})["arousal"]
    assert same == pytest.approx(other)


@pytest.mark.parametrize("branches", [list(SHAPES), ["sequence"], ["traits"]])
def test_the_graph_agrees_with_torch_and_gives_a_row_the_same_bits_alone(branches):
    network = fitted({"epochs": 1, "lstm_units": 32}, branches=branches)
    inputs = examples(2, branches).inputs
    session = open_session(export_network(network, inputs))
    feed = {name: rows.astype(np.float32) for name, rows in inputs.items()}
    (together,) = session.run(None, feed)
    assert together == pytest.approx(network.predict(inputs)["arousal"], abs=1e-5)
    for row in range(len(together)):
        (alone,) = session.run(None, {name: rows[row : row + 1] for name, rows in feed.items()})
        assert np.array_equal(alone[0], together[row])
