"""The method "emotion-paper": the paper's results table, by its own split and by people."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.svm import SVC

from monitor.contract.markers import EMOTIONS
from monitor.contract.streams import Bools, Floats, Ints
from monitor.errors import MonitorError
from monitor.sensors.context.traits import TRAITS
from monitor.sensors.eye.features import SEQUENCE_FEATURES, SUMMARY_FEATURES
from monitor.training.corpus import Labelled
from monitor.training.network.data import NetworkRecipe, validation_people
from monitor.training.network.fit import CLASSES, TensorSet, fit_network
from monitor.training.recipe import Job, Result, ResultTable
from monitor.training.rows import Rows
from monitor.training.scores import f1_score, person_folds

SCALES = ("perceived_arousal", "perceived_valence", "felt_arousal", "felt_valence")
PARTS = {
    "eye": (*SEQUENCE_FEATURES, *SUMMARY_FEATURES),
    "environment": ("room_lux", "room_temp_c", "screen_brightness"),
    "traits": tuple(f"trait_{trait}" for trait in TRAITS),
    "stimulus": tuple(f"stimulus_{emotion}" for emotion in EMOTIONS),
}
NETWORKS = (
    ("eye",),
    ("eye", "environment"),
    ("eye", "environment", "traits"),
    ("eye", "environment", "stimulus"),
    ("eye", "environment", "traits", "stimulus"),
)
SVMS = (("stimulus",), ("stimulus", "traits"))
MIN_KNOWN = 0.5  # share of trials; a feature that is rarer would cost more rows than it is worth
SPLIT_OF_25 = (16, 4, 5)  # the paper's 64/16/20

log = logging.getLogger(__name__)


Recipe = NetworkRecipe


class Split(NamedTuple):
    train: Bools
    validation: Bools
    test: Bools


def run(recipe: Recipe, job: Job) -> Result:
    asked = [name for names in PARTS.values() for name in names]
    ((source, rows),) = recipe.rows("felt", asked, job).items()
    if not len(rows := rows.with_any(SCALES)):
        raise MonitorError("No trial has a rating. docs/analysis.md says how ratings are given.")
    known = [name for name in asked if rows.usable([name]).mean() >= MIN_KNOWN]
    if missing := [name for name in asked if name not in known]:
        log.warning("Left out, since most trials lack them: %s.", ", ".join(missing))
    parts = {part: [name for name in names if name in known] for part, names in PARTS.items()}
    if not parts["eye"]:
        raise MonitorError("Most trials have neither gaze nor pupil, which this experiment needs.")
    # Every line of the table is scored on the same trials.
    scales = [scale for scale in SCALES if np.isfinite(rows.label(scale)).mean() >= MIN_KNOWN]
    rated = [np.isfinite(rows.label(scale)) for scale in scales]
    rows = rows.where(np.all([rows.usable(known), *rated], axis=0))

    labelled = {scale: recipe.labelled({source: rows}, scale, known) for scale in scales}
    truth = {scale: one.y for scale, one in labelled.items()}
    by_person = []
    for train, test in person_folds(rows.person, recipe.folds, recipe.seed):
        validation = validation_people(rows.person, train, recipe.seed)
        by_person.append(Split(train & ~validation, validation, test))
    splits = {
        "the paper's split, with the same people on both sides": [stratified(truth, recipe.seed)],
        f"people held out, {len(by_person)} folds": by_person,
    }
    header = ("model", *(scale.replace("_", " ") for scale in scales))
    size = f"{len(rows)} trials of {len(set(rows.person.tolist()))} people"
    tables = [
        ResultTable(
            f"Macro-F1 (95% interval), {size}: {title}",
            header,
            list(_lines(recipe, job, parts, labelled, folds)),
        )
        for title, folds in splits.items()
    ]
    agreement = [_agreement(classes, rows) for classes in truth.values()]
    title = "Agreement between people: ratings in their stimulus's commonest class"
    return Result(tables=[*tables, ResultTable(title, ("", *header[1:]), [["share", *agreement]])])


def stratified(truth: Mapping[str, Ints], seed: int) -> Split:
    """The paper's split: rows are sorted by class and dealt out, so all parts are mixed alike."""
    generator, count = np.random.default_rng(seed), len(next(iter(truth.values())))
    order = np.lexsort((generator.random(count), *truth.values()))
    part = np.empty(count, dtype=np.int64)
    part[order] = np.resize(generator.permutation(np.repeat([0, 1, 2], SPLIT_OF_25)), count)
    return Split(part == 0, part == 1, part == 2)


def _agreement(classes: Ints, rows: Rows) -> float:
    by_stimulus = (classes[rows.stimulus == name] for name in np.unique(rows.stimulus))
    return sum(int(np.bincount(part).max()) for part in by_stimulus) / len(classes)


def _lines(
    recipe: Recipe,
    job: Job,
    parts: Mapping[str, Sequence[str]],
    labelled: Mapping[str, Labelled],
    splits: Sequence[Split],
) -> Iterator[list[str]]:
    """A table's lines. A model that lacks one of its parts is run, and named, without it."""
    rows = next(iter(labelled.values())).rows
    models = dict.fromkeys(
        (learner, present)
        for learner, choices in (("Network", NETWORKS), ("SVM", SVMS))
        for choice in choices
        if (present := tuple(part for part in choice if parts[part]))
    )

    def line(name: str, answers: Sequence[Floats]) -> list[str]:
        p = np.full((len(rows), len(labelled), CLASSES), np.nan)
        for split, answer in zip(splits, answers, strict=True):
            p[split.test] = answer
        found = (
            f1_score(scale, name, one.y, p[:, index], rows.person)
            for index, (scale, one) in enumerate(labelled.items())
        )
        return [name, *(f"{s.value:.2f} ({s.low:.2f}-{s.high:.2f})" for s in found)]

    y = np.column_stack([one.y for one in labelled.values()])
    for learner, present in job.progress(models, "Fitting", len(models)):
        features = [name for part in present for name in parts[part]]
        data = recipe.tensor_set(rows, features, labelled)
        answers = [
            _network(data, split, recipe) if learner == "Network" else _svm(data, split, y)
            for split in splits
        ]
        yield line(f"{learner}: {', '.join(present)}", answers)
    yield line("Commonest class", [np.eye(CLASSES)[y[split.train]].sum(axis=0) for split in splits])


def _network(data: TensorSet, split: Split, recipe: Recipe) -> Floats:
    train, validation = data.where(split.train), data.where(split.validation)
    return data.answered_by(fit_network(train, validation, recipe.network, recipe.seed), split.test)


def _svm(data: TensorSet, split: Split, y: Ints) -> Floats:
    x, said = np.hstack(list(data.inputs.values())), []
    for classes in y[split.train].T:
        model = SVC(class_weight="balanced") if np.ptp(classes) else DummyClassifier()
        said.append(model.fit(x[split.train], classes).predict(x[split.test]))
    return np.eye(CLASSES)[np.column_stack(said)]
