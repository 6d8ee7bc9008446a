"""What the shipped face model says of felt valence, as the engine publishes it."""

import numpy as np
import pytest

from monitor.contract.face import COLUMNS
from monitor.contract.markers import Marker
from monitor.store.bundles import SHIPPED, Bundle
from monitor.training.recipe import Job, read_recipe
from monitor.training.scores import check_repeated
from tests.engine.driving import at_once, of
from tests.inputs.camera.conftest import landmarker, reader  # noqa: F401

T = np.arange(0.05, 60, 0.1)
LATE = T > 40
SYLLABLES = 0.4 + 0.3 * np.sin(2 * np.pi * 4 * T)


def felt(rows, markers=()):
    return of(at_once({"face": (T, rows)}, markers, 60), "felt")


def face(smile=0.0, frown=0.0, lips=0.0):
    columns = {"found": 1, "p_neutral": 1, "au25_lips_part": lips}
    columns |= {"au12_lip_corner_puller": smile, "au04_brow_lowerer": frown}
    return np.column_stack([np.broadcast_to(columns.get(name, 0.0), T.shape) for name in COLUMNS])


def test_a_smile_is_pleasant_with_weak_evidence_and_says_nothing_of_arousal():
    messages = felt(face(smile=0.6 * LATE))
    assert {m["valence_label"] for m in messages[4:40]} == {"neutral"}
    assert {m["valence_label"] for m in messages[43:]} == {"positive"}
    assert (messages[-1]["valence_evidence"], messages[-1]["inputs"]) == ("weak", ["face"])
    assert (messages[-1]["arousal_label"], messages[-1]["arousal_evidence"]) == ("unknown", "none")


def test_a_frown_lowers_valence_but_is_not_called_negative():
    messages = felt(face(frown=0.8 * LATE))
    assert messages[-1]["valence"] < messages[30]["valence"] - 0.05
    assert messages[-1]["valence_label"] == "neutral"


def test_the_shape_of_a_mouth_is_no_smile_but_a_smile_from_the_start_stays_one():
    assert felt(face(smile=0.25))[-1]["valence_label"] == "neutral"
    assert felt(face(smile=0.8))[-1]["valence_label"] == "positive"


def test_a_baseline_gives_the_resting_face():
    rest = [(1, Marker(event="baseline_start")), (20, Marker(event="baseline_end"))]
    assert felt(face(smile=0.45))[-1]["valence_label"] == "positive"
    assert felt(face(smile=0.45), rest)[-1]["valence_label"] == "neutral"


def test_a_smile_counts_less_while_the_person_speaks():
    silent, speaking = (felt(face(0.4 * LATE, lips=lips))[-1] for lips in (0.0, SYLLABLES))
    assert 0 < speaking["valence"] < silent["valence"] - 0.1


@pytest.mark.parametrize("person", ["001", "002", "003"])
def test_a_real_smile_points_the_way_that_the_model_learned(data, reader, person):  # noqa: F811
    from tests.inputs.camera.pictures import portrait

    neutral, smiling = (
        [reader.read(portrait(data, f"{person}_{look}"), start_s + step) for step in range(2)][-1]
        for start_s, look in ((0, "neutral"), (2, "smiling"))
    )
    messages = felt(np.where(LATE[:, None], smiling, neutral).astype(np.float64))
    assert [messages[at]["valence_label"] for at in (30, -1)] == ["neutral", "positive"]


def test_the_recipe_gives_the_cards_scores(data):
    path = SHIPPED / "felt-face" / "recipe.toml"
    recipe, run = read_recipe(path)
    found = run(recipe, Job(path, fit=False, datasets=data)).card.scores
    check_repeated(Bundle(path.parent).card.scores, found)
    assert next(s.value for s in found if "against unpleasant" in s.method) >= 0.62
