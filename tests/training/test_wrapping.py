import numpy as np
import pandas as pd
import pytest
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import monitor
from monitor.errors import MonitorError
from monitor.store.bundles import Bundle

FEATURES = ["hr_mean_bpm", "eda_mean_us"]
LEVELS = ["low", "medium", "high"]


def table(people, effect=5.0, seed=0):
    random, count = np.random.default_rng(seed), 60 * len(people)
    y = random.integers(3, size=count)
    x = random.normal(size=(count, 2)) + effect * y[:, None]
    about = {"participant": np.repeat(list(people), 60), "start_s": np.arange(count) % 60}
    return pd.DataFrame(x, columns=FEATURES).assign(label=np.take(LEVELS, y), **about)


ROWS = table("abc")
LINEAR = LogisticRegression().fit(ROWS[FEATURES], ROWS.label)


def answers(folder):
    bundle = Bundle(folder)
    return bundle.predict({bundle.card.inputs[0].name: ROWS[FEATURES].to_numpy()})


def test_a_wrapped_model_gives_its_own_probabilities_in_our_order_and_is_weak(tmp_path):
    model = RandomForestClassifier(5, random_state=0).fit(ROWS[FEATURES], ROWS.label)
    card = monitor.wrap(model, ROWS, tmp_path, features=FEATURES, target="felt_arousal")
    own = pd.DataFrame(model.predict_proba(ROWS[FEATURES]), columns=model.classes_)
    assert answers(tmp_path)["arousal"] == pytest.approx(own[LEVELS].to_numpy(), abs=1e-5)
    assert (card.kind, card.evidence("arousal"), card.people) == ("felt", "weak", ["a", "b", "c"])


@pytest.mark.parametrize("zipmap", [True, False])
def test_an_onnx_file_is_wrapped_by_the_meaning_of_its_columns(tmp_path, zipmap):
    graph = to_onnx(LINEAR, np.zeros((1, 2), np.float32), options={"zipmap": zipmap})
    (path := tmp_path / "theirs.onnx").write_bytes(graph.SerializeToString())
    with pytest.raises(MonitorError, match="`classes` must map"):
        monitor.wrap(path, ROWS, tmp_path / "m", features=FEATURES)
    classes = dict(enumerate(LINEAR.classes_))
    monitor.wrap(path, ROWS, tmp_path / "m", features=FEATURES, classes=classes)
    said = np.take(LEVELS, answers(tmp_path / "m")["stress"].argmax(axis=1))
    assert (said == LINEAR.predict(ROWS[FEATURES])).all()


@pytest.mark.parametrize(("effect", "evidence"), [(5, "good"), (0, "weak")])
def test_held_out_people_decide_the_evidence(tmp_path, effect, evidence):
    card = monitor.wrap(LINEAR, ROWS, tmp_path, features=FEATURES, held_out=table("def", effect, 1))
    assert card.evidence("stress") == evidence and "commonest class" in card.scores[0].baselines


def test_a_graph_that_differs_from_its_source_is_not_kept(tmp_path):
    model = LogisticRegression().fit(ROWS[FEATURES], ROWS.label)
    model.predict_proba = lambda x: np.full((len(x), 3), 1 / 3)
    with pytest.raises(MonitorError, match="differs from the model"):
        monitor.wrap(model, ROWS, tmp_path, features=FEATURES)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"features": FEATURES[::-1]}, "in that order"),
        ({"features": ["hr_maen_bpm"]}, "Did you mean"),
        ({"model": LinearSVC()}, "predict_proba"),
        ({"model": __file__}, "not an ONNX model"),
        ({"target": "felt_valence"}, "negative / neutral / positive"),
        ({"held_out": table("Cde")}, "none of them"),
        ({"held_out": table("de")}, "at least 3 people"),
    ],
)
def test_what_cannot_be_wrapped_says_why(tmp_path, change, message):
    given = {"model": LINEAR, "rows": ROWS, "folder": tmp_path, "features": FEATURES}
    with pytest.raises(MonitorError, match=message):
        monitor.wrap(**given | change)
