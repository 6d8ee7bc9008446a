"""The method "emotion-paper": the paper's results table, by its own split and by people."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from pydantic import Field
from sklearn.svm import SVC

from monitor.contract.markers import EMOTIONS
from monitor.contract.streams import Bools, Floats, Ints
from monitor.errors import MonitorError
from monitor.sensors.context.traits import TRAITS
from monitor.sensors.eye.features import SEQUENCE_FEATURES, SUMMARY_FEATURES
from monitor.training.network.data import RatedData, validation_people
from monitor.training.network.fit import CLASSES, Examples, Fitting, fit_network
from monitor.training.recipe import BaseRecipe, Job, Result, ResultTable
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


class Recipe(BaseRecipe, RatedData):
    folds: int = Field(5, ge=2)  # of people
    network: Fitting = Fitting()


class Split(NamedTuple):
    train: Bools
    validation: Bools
    test: Bools


def run(recipe: Recipe, job: Job) -> Result:
    asked = [name for names in PARTS.values() for name in names]
    rows = recipe.rated_rows("felt", asked, SCALES, job)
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

    truth = {scale: recipe.classes(rows.label(scale)) for scale in scales}
    by_person = []
    for train, test in person_folds(rows.person, recipe.folds, recipe.seed):
        validation = validation_people(rows.person, train, recipe.seed)
        by_person.append(Split(train & ~validation, validation, test))
    splits = {
        "the paper's split, with the same people on both sides": [stratified(truth, recipe.seed)],
        f"people held out, {len(by_person)} folds": by_person,
    }
    experiment = _Experiment(recipe, job, rows, parts, truth)
    header = ("model", *(scale.replace("_", " ") for scale in scales))
    size = f"{len(rows)} trials of {len(set(rows.person.tolist()))} people"
    tables = [
        ResultTable(
            f"Macro-F1 (95% interval), {size}: {title}", header, list(experiment.lines(folds))
        )
        for title, folds in splits.items()
    ]
    agreement: list[str | float] = [
        "share",
        *(_agreement(classes, rows) for classes in truth.values()),
    ]
    title = "Agreement between people: ratings in their stimulus's commonest class"
    return Result(tables=[*tables, ResultTable(title, ("", *header[1:]), [agreement])])


def stratified(truth: Mapping[str, Ints], seed: int) -> Split:
    """Rows are sorted by their classes and dealt out, so every part has the same mixture."""
    generator, count = np.random.default_rng(seed), len(next(iter(truth.values())))
    order = np.lexsort((generator.random(count), *truth.values()))
    part = np.empty(count, dtype=np.int64)
    part[order] = np.resize(generator.permutation(np.repeat([0, 1, 2], SPLIT_OF_25)), count)
    return Split(part == 0, part == 1, part == 2)


def _agreement(classes: Ints, rows: Rows) -> float:
    by_stimulus = (classes[rows.stimulus == name] for name in np.unique(rows.stimulus))
    return sum(int(np.bincount(part).max()) for part in by_stimulus) / len(classes)


class _Experiment(NamedTuple):
    recipe: Recipe
    job: Job
    rows: Rows
    parts: Mapping[str, Sequence[str]]
    truth: Mapping[str, Ints]

    def lines(self, splits: Sequence[Split]) -> Iterator[list[str]]:
        """A model that lacks one of its parts is run, and named, without it."""
        models = dict.fromkeys(
            (learner, present)
            for learner, choices in (("Network", NETWORKS), ("SVM", SVMS))
            for choice in choices
            if (present := tuple(part for part in choice if self.parts[part]))
        )
        for learner, present in self.job.progress(models, "Fitting", len(models)):
            features = [name for part in present for name in self.parts[part]]
            examples = self.recipe.examples(self.rows, features, {s: s for s in self.truth})
            answer = self._network if learner == "Network" else self._svm
            answers = [answer(examples, split) for split in splits]
            yield self._line(f"{learner}: {', '.join(present)}", splits, answers)
        yield self._line("Commonest class", splits, [self._commonest(split) for split in splits])

    def _network(self, examples: Examples, split: Split) -> Mapping[str, Floats]:
        train, validation, test = (examples.where(rows) for rows in split)
        network = fit_network(train, validation, self.recipe.network, self.recipe.seed)
        return network.predict(test.inputs)

    def _svm(self, examples: Examples, split: Split) -> Mapping[str, Floats]:
        x, answers = np.hstack(list(examples.inputs.values())), {}
        for scale, classes in self.truth.items():
            said = np.full(split.test.sum(), classes[split.train][0])
            if np.ptp(classes[split.train]):
                svm = SVC(class_weight="balanced").fit(x[split.train], classes[split.train])
                said = svm.predict(x[split.test])
            answers[scale] = np.eye(CLASSES)[said]
        return answers

    def _commonest(self, split: Split) -> Mapping[str, Floats]:
        return {
            scale: np.bincount(classes[split.train], minlength=CLASSES).astype(np.float64)
            for scale, classes in self.truth.items()
        }

    def _line(
        self, name: str, splits: Sequence[Split], answers: Sequence[Mapping[str, Floats]]
    ) -> list[str]:
        cells = [name]
        for scale, classes in self.truth.items():
            p = np.full((len(classes), CLASSES), np.nan)
            for split, answer in zip(splits, answers, strict=True):
                p[split.test] = answer[scale]
            score = f1_score(scale, name, classes, p, self.rows.person)
            cells.append(f"{score.value:.2f} ({score.low:.2f}-{score.high:.2f})")
        return cells
