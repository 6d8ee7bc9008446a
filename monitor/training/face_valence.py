"""The method "face-valence": how likely a feeling is pleasant, from smiling and frowning.

The data has another program's action units, as one mean for each film clip, so it cannot be
replayed through the engine. A face hardly tells unpleasant from neutral, and the model does not
try: what is not pleasant is shared between those two as it is in the data.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from monitor.contract.cards import NOT_HELD_OUT, VALENCE_CLASSES, Credit, Score
from monitor.contract.streams import Bools, Floats, Ints
from monitor.dsp.windows import ratio
from monitor.sensors.face.valence import MAX_USUAL, UNITS, beyond_rest
from monitor.training.held_out import cross_validate
from monitor.training.onnx.graph import INPUT, Graph
from monitor.training.recipe import BaseRecipe, Job, Result
from monitor.training.rows import inputs
from monitor.training.scores import (
    Fold,
    Names,
    equal_priors,
    f1_score,
    person_folds,
    trivial_classes,
)

CREDIT = Credit(
    name="Audience effects",
    credit="Audience Effects on Human Emotional Face and Hand Movements, from the authors' "
    "repository Szenteczki/Audience-Effects-on-Emotional-Face-and-Hand-Movements-in-a-Human-Sample",
    licence="None of its own; the repository, under GPL-3.0, invites reuse of the data",
)
COLUMNS = {"face_smile": "AU12", "face_frown": "AU04"}
STRONG_ACTION = 3.0  # on OpenFace's scale of 0 to 5, taken as 1 on ours
RATINGS = ("Unpleasant", "Neutral", "Pleasant")
UNPLEASANT, NEUTRAL, PLEASANT = range(3)
PERSON_FOLDS, CLIP_FOLDS = 5, 4  # each group of clips has one of each kind

Recipe = BaseRecipe


class Clips(NamedTuple):
    """One row for each clip that a person watched."""

    x: Floats
    y: Ints
    person: Names
    stimulus: Names
    position: Floats  # in the person's visit
    group: Ints

    @property
    def usable(self) -> Bools:
        """All but each person's first clip, before which no resting face is known."""
        return self.position > 0


class Pleasure(NamedTuple):
    """A logistic model of pleasant against the rest, for three equally common classes."""

    model: LogisticRegression
    shares: Floats  # from (not pleasant, pleasant) to the three classes

    @classmethod
    def fit(cls, x: Floats, y: Ints) -> "Pleasure":
        neutral = np.mean(y[y != PLEASANT] == NEUTRAL)
        model = LogisticRegression().fit(x, y == PLEASANT, equal_priors(y))
        return cls(model, np.array([[1 - neutral, neutral, 0], [0, 0, 1]]))

    def predict(self, x: Floats) -> Floats:
        return self.model.predict_proba(x) @ self.shares

    def graph(self, x: Floats) -> bytes:
        graph = Graph()
        p = graph.softmax(graph.affine(INPUT, self.model.coef_.T, self.model.intercept_), 2)
        valence = graph.affine(p, self.shares, np.zeros(len(RATINGS)))
        return graph.finish({INPUT: x}, {"valence": valence}, {"valence": self.predict(x)})


def run(recipe: Recipe, job: Job) -> Result:
    clips = _clips(pd.read_csv(job.dataset("felt/audience-effects") / "clips.csv"), recipe.seed)
    card = recipe.card(
        kind="felt",
        expert="face",
        inputs=[inputs(INPUT, list(UNITS))],
        outputs={"valence": list(VALENCE_CLASSES)},
        data=[CREDIT],
        scores=list(_scores(clips, recipe.seed)),
    )
    x, y = clips.x[clips.usable], clips.y[clips.usable]
    return Result(card, Pleasure.fit(x, y).graph(x) if job.fit else None)


def _clips(table: pd.DataFrame, seed: int) -> Clips:
    """The resting face comes from the earlier clips. Their order was not kept, so one is drawn."""
    table = table.sample(frac=1, random_state=seed, ignore_index=True)
    actions = table[[COLUMNS[name] for name in UNITS]] / STRONG_ACTION
    position = table.groupby("person").cumcount().to_numpy(float)
    earlier = actions.groupby(table["person"]).cumsum() - actions
    usual = ratio(earlier.to_numpy(), position[:, None])
    return Clips(
        beyond_rest(actions.to_numpy(), np.minimum(usual, [MAX_USUAL[name] for name in UNITS])),
        table["valence_self_report"].map(RATINGS.index).to_numpy(np.int64),
        table["person"].to_numpy(),
        table["stimulus"].to_numpy(str),
        position,
        table.groupby(["valence", "stimulus"]).ngroup().to_numpy() % CLIP_FOLDS,
    )


def _scores(clips: Clips, seed: int) -> Iterator[Score]:
    by_person = person_folds(clips.person, PERSON_FOLDS, seed)
    groups = [clips.group == group for group in range(CLIP_FOLDS)]
    folds = [Fold(train & ~held, test & held) for train, test in by_person for held in groups]
    p, _ = cross_validate(
        folds,
        clips.usable,
        [len(RATINGS)],
        fit=lambda rows: Pleasure.fit(clips.x[rows], clips.y[rows]),
        predict=lambda model, rows: model.predict(clips.x[rows]),
    )

    def score(what: str, rows: Bools, y: Ints, said: Floats) -> Score:
        among = [Fold(train[rows], test[rows]) for train, test in by_person]
        rivals = trivial_classes(y[rows], among, clips.position[rows], clips.stimulus[rows])
        rivals[f"stimulus alone, {NOT_HELD_OUT}"] = rivals.pop("stimulus alone")
        del rivals["elapsed time alone"]  # the order is our own draw
        method = f"{what}; people and clips held out, {len(folds)} folds"
        return f1_score("valence", method, y[rows], said[rows], clips.person[rows], rivals)

    yield score("three classes", clips.y >= 0, clips.y, p)
    pleasant = (clips.y == PLEASANT).astype(np.int64)
    for other in (UNPLEASANT, NEUTRAL):
        what = f"pleasant against {RATINGS[other].lower()}"
        yield score(what, np.isin(clips.y, (other, PLEASANT)), pleasant, p[:, [other, PLEASANT]])
