"""The method "network": the emotion paper's network, with the branches that a recipe feeds."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from sklearn.linear_model import LogisticRegression

from monitor.config.study import Name
from monitor.contract.cards import AFFECT_CLASSES, NOT_HELD_OUT, Score, Target
from monitor.contract.streams import Bools, Floats, Ints
from monitor.errors import MonitorError
from monitor.training import scores
from monitor.training.corpus import Labelled
from monitor.training.datasets.public import TransferSet
from monitor.training.held_out import Calibrator, cross_validate
from monitor.training.network.data import NetworkRecipe, branches, validation_people
from monitor.training.network.export import export_network
from monitor.training.network.fit import CLASSES, Network, fit_network
from monitor.training.network.transfer import transfer_score
from monitor.training.recipe import Job, Result
from monitor.training.rows import Rows, check_features, inputs
from monitor.training.scores import Fold

BRIGHTNESS = "screen_brightness"
# Experts are multiplied, so one that knows little must also say little.
SHARPENER = Calibrator(floor=1e-12)


class Recipe(NetworkRecipe):
    kind: Literal["felt", "perceived"] = "felt"
    expert: Name = "main"
    outputs: list[Target] = Field(["valence", "arousal"], min_length=1)
    silent_on: list[Target] = Field([])  # outputs that are scored, but never published
    features: list[str] = Field(min_length=1)
    # Groups of stimuli, each held out in turn together with each fold of people.
    stimulus_folds: list[list[str]] = Field([])
    also_without: list[str] = Field([])  # stimuli; r is given a second time without them
    check_on: list[TransferSet] = Field([])  # never learned from

    @model_validator(mode="after")
    def _checks_fit(self) -> Self:
        if self.check_on and (self.kind != "felt" or "arousal" not in self.outputs):
            raise ValueError("`check_on` is for a model of felt arousal")
        if set(self.outputs) <= set(self.silent_on):
            raise ValueError("`silent_on` must leave one of `outputs`")
        return self


def run(recipe: Recipe, job: Job) -> Result:
    check_features(recipe.features, job.catalog)
    scales: dict[str, str] = {output: f"{recipe.kind}_{output}" for output in recipe.outputs}
    lit = [BRIGHTNESS] if "pupil" in job.catalog.signals_of(recipe.features) else []
    observed = list(dict.fromkeys(recipe.features + lit))
    sets = recipe.rows(recipe.kind, observed, job)
    rated = {name: recipe.labelled(sets, s, recipe.features) for name, s in scales.items()}
    sets = {name: rows.with_any(scales.values()) for name, rows in sets.items()}
    (rows,) = sets.values()
    examples = recipe.tensor_set(rows, recipe.features, rated)
    usable, folds = rows.usable(recipe.features), _folds(recipe, rows)

    def fit(train: Bools) -> Network:
        validation = validation_people(rows.person, train, recipe.seed) & recipe.network.validates
        parts = examples.where(train & ~validation), examples.where(validation)
        return fit_network(*parts, recipe.network, recipe.seed)

    asked = [fold for fold in folds if (fold.test & usable).any()]
    each = job.progress(asked, "Scoring", len(asked))
    p, _ = cross_validate(each, usable, [len(scales), CLASSES], fit, examples.answered_by)
    outputs = [
        _Output(one, recipe, rows, rated[one], folds, p[:, i]) for i, one in enumerate(rated)
    ]
    found = [score for output in outputs for score in output.scores()]

    graph = None
    if job.fit or recipe.check_on:
        network = fit(usable)
        for output in outputs:
            network.sharpen(output.name, output.calibrator.power)
        found += [transfer_score(name, network, recipe.features, job) for name in recipe.check_on]
        graph = export_network(network, examples.where(usable).inputs) if job.fit else None
    published = [name for name in recipe.outputs if name not in recipe.silent_on]
    card = recipe.card(
        kind=recipe.kind,
        expert=recipe.expert,
        inputs=[
            inputs(branch, names, job.catalog)
            for branch, names in branches(recipe.features).items()
        ],
        outputs={name: list(AFFECT_CLASSES[name]) for name in published},
        scores=found,
    )
    curves = [output.calibration for output in outputs]
    return Result(recipe.credited(card, sets), graph, calibration=curves)


def _folds(recipe: Recipe, rows: Rows) -> list[Fold]:
    by_person = scores.person_folds(rows.person, recipe.folds, recipe.seed)
    if not recipe.stimulus_folds:
        return by_person
    shown = sorted(set(rows.stimulus.tolist()))
    listed = sorted(name for group in recipe.stimulus_folds for name in group)
    if listed != shown or sum(map(bool, recipe.stimulus_folds)) < 2:
        raise MonitorError(
            f"`stimulus_folds` must list each of these once, in two groups or more: {shown}."
        )
    groups = [np.isin(rows.stimulus, group) for group in recipe.stimulus_folds]
    return [Fold(train & ~held, test & held) for train, test in by_person for held in groups]


class _Output:
    """One output's held-out answers, on the rows that were rated for it."""

    def __init__(
        self, name: str, recipe: Recipe, rows: Rows, data: Labelled, folds: list[Fold], p: Floats
    ) -> None:
        self.name, self._recipe, self._data = name, recipe, data
        rated = np.isfinite(rows.label(data.label))
        self._folds = [Fold(train[rated], test[rated]) for train, test in folds]
        self._by_person = scores.person_folds(data.rows.person, recipe.folds, recipe.seed)
        self._p = SHARPENER.out_of_fold(p[rated], data.y, self._by_person)
        held = "people and stimuli" if recipe.stimulus_folds else "people"
        self._method = f"{held} held out, {len(folds)} folds"
        self.calibrator = SHARPENER.fit(p[rated], data.y)
        self.calibration = scores.calibration(f"{name}: {self._method}", data.y, self._p)

    def scores(self) -> Iterator[Score]:
        rows, method = self._data.rows, self._method
        rating = rows.label(self._data.label)
        # A held-out stimulus tells nothing, so the trivial rivals may learn from all of them.
        classes = self._data.rivals(self._by_person)
        ratings = scores.trivial_ratings(rating, self._by_person, rows.t, rows.stimulus)
        both: list[dict[str, Any]] = [classes, ratings]
        for rivals in both if self._recipe.stimulus_folds else ():
            rivals[f"stimulus alone, {NOT_HELD_OUT}"] = rivals.pop("stimulus alone")
        classes |= _from_brightness(self._data, self._folds)
        yield scores.f1_score(self.name, method, self._data.y, self._p, rows.person, classes)
        estimate = self._p[:, 2] - self._p[:, 0]
        answered = np.isfinite(estimate)
        if len(scores.within_person_r(rating[answered], estimate[answered], rows.person[answered])):
            yield scores.r_score(self.name, method, rating, estimate, rows.person, ratings)
        if without := self._recipe.also_without:
            kept = ~np.isin(rows.stimulus, without)
            method = f"{method}; scored without {' and '.join(without)}"
            yield scores.r_score(self.name, method, rating[kept], estimate[kept], rows.person[kept])


def _from_brightness(data: Labelled, folds: Sequence[Fold]) -> dict[str, Ints]:
    """A rival that knows only the light, which moves the pupil more than feelings do."""
    x = data.rows.features.get(BRIGHTNESS, np.array([np.nan]))[:, None]
    if not np.ptp(x) > 0 or any(np.ptp(data.y[train]) == 0 for train, _ in folds):
        return {}
    said = np.zeros(len(x), dtype=np.int64)
    for train, test in folds:
        model = LogisticRegression(class_weight="balanced").fit(x[train], data.y[train])
        said[test] = model.predict(x)[test]
    return {"brightness alone": said}
