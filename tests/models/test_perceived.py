import csv

import numpy as np
import pytest

from monitor.config.study import Study
from monitor.contract.cards import LEVEL_CLASSES, VALENCE_CLASSES
from monitor.contract.markers import Marker
from monitor.dataset.arrays import recording_of
from monitor.replays.opening import open_visit
from monitor.replays.replay import Replay
from monitor.store.bundles import SHIPPED, Bundle
from monitor.training.recipe import Job, read_recipe
from monitor.training.scores import confusion, macro_f1

FOLDER = SHIPPED / "perceived"


def published(trials):
    """The message at the end of each trial, which is then rated."""
    markers = []
    for number, (emotion, valence, arousal) in enumerate(trials):
        rating = {"perceived_valence": valence, "perceived_arousal": arousal}
        markers += [
            (5.0 * number, Marker(event="trial_start", trial=number, emotion=emotion)),
            (5.0 * number + 3, Marker(event="trial_end")),
            (5.0 * number + 3, Marker(event="rating", trial=number, **rating)),
        ]
    t = np.arange(0, 5 * len(trials), 0.25)
    recording = recording_of("test", {"eda": (t, np.ones((len(t), 1)))}, markers)
    messages = Replay(open_visit(recording, Study()), models=[Bundle(FOLDER)]).messages()
    return [m for m in messages if m["kind"] == "perceived" and "trial" in m]


def test_a_trials_own_rating_counts_only_from_the_next_trial_on():
    low, high = published([("sad", 1, 1)] * 2), published([("sad", 9, 9)] * 2)
    assert low[0] == high[0]
    assert low[1]["valence"] < low[0]["valence"] < high[1]["valence"]
    assert [m["calibrated"] for m in low] == [False, True]


def test_the_engine_publishes_what_the_card_scored(data):
    with (data / "perceived" / "affec-fragment" / "trials.tsv").open(newline="") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    trials, messages = [], []
    for person in dict.fromkeys(row["participant_id"] for row in rows):
        own = [
            (row["trial_type"], int(row["p_emotion_v"]), int(row["p_emotion_a"]))
            for row in rows
            if row["participant_id"] == person
        ]
        trials += own
        messages += published(own)
    on_card = {score.target: score.value for score in Bundle(FOLDER).card.scores}  # the personal
    for column, target, classes, floor in (
        (1, "valence", VALENCE_CLASSES, 0.70),
        (2, "arousal", LEVEL_CLASSES, 0.58),
    ):
        truth = np.array([(trial[column] - 1) // 3 for trial in trials])
        said = np.array([classes.index(m[f"{target}_label"]) for m in messages])
        assert macro_f1(confusion(truth, said, 3)) == pytest.approx(on_card[target], abs=1e-3)
        assert on_card[target] >= floor


def test_the_recipe_rebuilds_the_shipped_graph(data):
    recipe, run = read_recipe(FOLDER / "recipe.toml")
    result = run(recipe, Job(FOLDER / "recipe.toml", datasets=data))
    assert result.graph == (FOLDER / "model.onnx").read_bytes()
