"""The method "perceived-table": what people perceive, given only the emotion that was expressed."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from monitor.contract.cards import AFFECT_CLASSES, LEVEL_CLASSES, VALENCE_CLASSES, Score, Target
from monitor.contract.markers import EMOTIONS, Marker
from monitor.contract.streams import Floats
from monitor.engine.ratings import CLASS_CUTS, Ratings
from monitor.training.corpus import class_shares
from monitor.training.datasets.affec import CREDIT, RATINGS
from monitor.training.onnx.graph import Graph
from monitor.training.recipe import BaseRecipe, Job, Result, ResultTable
from monitor.training.rows import inputs
from monitor.training.scores import f1_score, person_folds, trivial_classes

INPUT = "stimulus"

Recipe = BaseRecipe


def run(recipe: Recipe, job: Job) -> Result:
    folder = job.dataset("perceived/affec-fragment")
    figures = pd.read_csv(folder / "perceived_by_emotion.tsv", sep="\t", index_col="trial_type")
    tables = {target: _table(figures.loc[list(EMOTIONS)], target) for target in AFFECT_CLASSES}
    trials = pd.read_csv(folder / "trials.tsv", sep="\t")
    card = recipe.card(
        kind="perceived",
        inputs=[inputs(INPUT, [f"stimulus_{emotion}" for emotion in EMOTIONS])],
        outputs={target: list(classes) for target, classes in AFFECT_CLASSES.items()},
        data=[CREDIT],
        scores=[
            score for target in AFFECT_CLASSES for score in _scores(target, tables[target], trials)
        ],
    )
    shown = ResultTable(
        "The table",
        ("expressed", *VALENCE_CLASSES, *LEVEL_CLASSES),
        [[name, *row] for name, row in zip(EMOTIONS, np.hstack([*tables.values()]), strict=True)],
    )
    return Result(card, _graph(tables) if job.fit else None, [shown])


def _table(figures: Any, target: Target) -> Floats:
    """Emotions x classes, from a normal curve with each emotion's mean and SD."""
    mean, sd = (figures[f"p_{target[0]}_{figure}"].to_numpy() for figure in ("mean", "sd"))
    return class_shares(mean, sd, CLASS_CUTS)


def _graph(tables: Mapping[Target, Floats]) -> bytes:
    graph = Graph()
    expected = {str(target): table for target, table in tables.items()}
    outputs = {name: graph.affine(INPUT, table, np.zeros(3)) for name, table in expected.items()}
    return graph.finish({INPUT: np.eye(len(EMOTIONS))}, outputs, expected)


def _scores(target: Target, table: Floats, trials: Any) -> Iterator[Score]:
    scale = f"perceived_{target}"
    person, emotions = trials.participant_id.to_numpy(str), trials.trial_type.tolist()
    rating = trials[RATINGS[scale]].to_numpy(float)
    general = table[[EMOTIONS.index(emotion) for emotion in emotions]]

    personal, position = general.copy(), trials.groupby("participant_id").cumcount().to_numpy()
    known: dict[str, Ratings] = {}
    for row, (who, emotion) in enumerate(zip(person, emotions, strict=True)):
        ratings = known.get(who, Ratings())
        personal[row] = ratings.adjusted("perceived", target, emotion, general[row]) or general[row]
        marker = Marker.model_validate({"event": "rating", scale: rating[row]})
        known[who] = ratings.learned(marker, emotion)

    truth = np.searchsorted(CLASS_CUTS, rating)
    rivals = trivial_classes(truth, person_folds(person, None), position)
    people = f"{len(known)} people who are also in the table"
    yield f1_score(target, f"{people}, before any rating of theirs", truth, general, person, rivals)
    method = f"{people}, each trial after their earlier ratings"
    yield f1_score(target, method, truth, personal, person, rivals)
