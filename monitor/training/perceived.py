"""The method "perceived-table": what people perceive, given only the emotion that was expressed."""

import csv
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from scipy.special import ndtr

from monitor.contract.cards import (
    AFFECT_CLASSES,
    LEVEL_CLASSES,
    VALENCE_CLASSES,
    Card,
    Score,
    Target,
)
from monitor.contract.markers import EMOTIONS, Marker
from monitor.contract.streams import Floats
from monitor.engine.ratings import CLASS_CUTS, Ratings
from monitor.training.datasets.affec import CREDIT, RATINGS
from monitor.training.onnx.check import check_export
from monitor.training.onnx.graph import Graph
from monitor.training.recipe import BaseRecipe, Job, Result, ResultTable
from monitor.training.rows import inputs
from monitor.training.scores import f1_score, person_folds, trivial_classes

INPUT = "stimulus"


class Recipe(BaseRecipe):
    """It has nothing to set."""


def run(recipe: Recipe, job: Job) -> Result:
    folder = job.dataset("perceived/affec-fragment")
    figures = {row["trial_type"]: row for row in _read(folder / "perceived_by_emotion.tsv")}
    tables = {target: _class_shares(figures, f"p_{target[0]}") for target in AFFECT_CLASSES}
    trials = _read(folder / "trials.tsv")
    card = Card(
        name=recipe.name,
        kind="perceived",
        summary=recipe.summary,
        rank=recipe.rank,
        inputs=[inputs(INPUT, [f"stimulus_{emotion}" for emotion in EMOTIONS])],
        outputs={target: list(classes) for target, classes in AFFECT_CLASSES.items()},
        data=[CREDIT],
        scores=[
            score for target in AFFECT_CLASSES for score in _scores(target, tables[target], trials)
        ],
        limits=recipe.limits,
    )
    shown = ResultTable(
        "The table",
        ("expressed", *VALENCE_CLASSES, *LEVEL_CLASSES),
        [[name, *row] for name, row in zip(EMOTIONS, np.hstack([*tables.values()]), strict=True)],
    )
    return Result(card, _graph(tables) if job.fit else None, [shown])


def _read(file: Path) -> list[dict[str, str]]:
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def _class_shares(figures: Mapping[str, Mapping[str, str]], scale: str) -> Floats:
    """Emotions x classes, from a normal curve with each emotion's mean and SD."""
    mean, sd = (
        np.array([[float(figures[emotion][f"{scale}_{figure}"])] for emotion in EMOTIONS])
        for figure in ("mean", "sd")
    )
    return np.diff(ndtr((np.array([-np.inf, *CLASS_CUTS, np.inf]) - mean) / sd))


def _graph(tables: Mapping[Target, Floats]) -> bytes:
    graph = Graph()
    expected = {str(target): table for target, table in tables.items()}
    outputs = {name: graph.affine(INPUT, table, np.zeros(3)) for name, table in expected.items()}
    written = graph.finish({INPUT: (len(EMOTIONS),)}, outputs)
    check_export(written, {INPUT: np.eye(len(EMOTIONS))}, expected)
    return written


def _scores(target: Target, table: Floats, trials: list[dict[str, str]]) -> Iterator[Score]:
    scale = f"perceived_{target}"
    person = np.array([trial["participant_id"] for trial in trials])
    rating = np.array([float(trial[RATINGS[scale]]) for trial in trials])
    emotions = [trial["trial_type"] for trial in trials]
    general = table[[EMOTIONS.index(emotion) for emotion in emotions]]

    personal, position = general.copy(), np.zeros(len(trials))
    known: dict[str, Ratings] = {}
    for row, (who, emotion) in enumerate(zip(person, emotions, strict=True)):
        ratings = known.get(who, Ratings())
        personal[row] = ratings.adjusted("perceived", target, emotion, general[row]) or general[row]
        marker = Marker.model_validate({"event": "rating", scale: rating[row]})
        known[who] = ratings.learned(marker, emotion)
        position[row] = np.count_nonzero(person[:row] == who)

    truth = np.searchsorted(CLASS_CUTS, rating)
    rivals = trivial_classes(truth, person_folds(person, None), position)
    people = f"{len(known)} people who are also in the table"
    yield f1_score(target, f"{people}, before any rating of theirs", truth, general, person, rivals)
    method = f"{people}, each trial after their earlier ratings"
    yield f1_score(target, method, truth, personal, person, rivals)
