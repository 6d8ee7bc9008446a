"""The method "network": the emotion paper's network, with the branches that a recipe feeds."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression

from monitor.config.study import Name
from monitor.contract.cards import AFFECT_CLASSES, Card, Score, Target
from monitor.contract.streams import Bools, Floats, Ints
from monitor.errors import MonitorError
from monitor.sensors.catalog import signals_of
from monitor.training import scores
from monitor.training.datasets.recordings import own_card
from monitor.training.network.data import RatedData, branches, validation_people
from monitor.training.network.export import export_network
from monitor.training.network.fit import CLASSES, Examples, Fitting, Network, fit_network
from monitor.training.network.transfer import WristSet, transfer_score
from monitor.training.recipe import BaseRecipe, Job, Result
from monitor.training.rows import Rows, check_features, inputs
from monitor.training.scores import Fold, Names

BRIGHTNESS = "screen_brightness"
SHARPNESS_RANGE = (0.05, 3.0)


class Recipe(BaseRecipe, RatedData):
    kind: Literal["felt", "perceived"] = "felt"
    expert: Name = "main"
    outputs: list[Target] = Field(["valence", "arousal"], min_length=1)
    features: list[str] = Field(min_length=1)
    folds: int = Field(5, ge=2)  # of people
    # Groups of stimuli, each held out in turn together with each fold of people.
    stimulus_folds: list[list[str]] = Field([])
    also_without: list[str] = Field([])  # stimuli; r is given a second time without them
    check_on: list[WristSet] = Field([])  # never learned from
    network: Fitting = Fitting()

    @model_validator(mode="after")
    def _checks_fit(self) -> Self:
        if self.check_on and (self.kind != "felt" or "arousal" not in self.outputs):
            raise ValueError("`check_on` is for a model of felt arousal")
        return self


def run(recipe: Recipe, job: Job) -> Result:
    check_features(recipe.features)
    scales: dict[str, str] = {output: f"{recipe.kind}_{output}" for output in recipe.outputs}
    lit = [BRIGHTNESS] if "pupil" in signals_of(recipe.features) else []
    observed = list(dict.fromkeys(recipe.features + lit))
    rows = recipe.rated_rows(recipe.kind, observed, list(scales.values()), job)
    examples = recipe.examples(rows, recipe.features, scales)
    usable, folds = rows.usable(recipe.features), _folds(recipe, rows)

    held_out = _held_out(recipe, examples, rows, job.progress(folds, "Scoring", len(folds)))
    outputs = [_Output(name, recipe, rows, folds, held_out[name]) for name in scales]
    found = [score for output in outputs for score in output.scores()]

    graph = None
    if job.fit or recipe.check_on:
        network = _fit(recipe, examples, rows, usable)
        for output in outputs:
            network.sharpen(output.name, output.sharpness())
        found += [transfer_score(name, network, recipe.features, job) for name in recipe.check_on]
        graph = export_network(network, examples.where(usable).inputs) if job.fit else None
    card = Card(
        name=recipe.name,
        kind=recipe.kind,
        summary=recipe.summary,
        expert=recipe.expert,
        rank=recipe.rank,
        inputs=[inputs(branch, names) for branch, names in branches(recipe.features).items()],
        outputs={name: list(AFFECT_CLASSES[name]) for name in recipe.outputs},
        data=recipe.credits,
        scores=found,
        limits=recipe.limits,
    )
    card = own_card(card, rows) if recipe.recordings else card
    return Result(card, graph, calibration=[output.calibration() for output in outputs])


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


def _held_out(
    recipe: Recipe, examples: Examples, rows: Rows, folds: Iterable[Fold]
) -> dict[str, Floats]:
    """By output: each row's answer from the network that did not learn from it."""
    usable = rows.usable(recipe.features)
    answers = {output: np.full((len(rows), CLASSES), np.nan) for output in examples.truth}
    for train, test in folds:
        if (asked := test & usable).any():
            network = _fit(recipe, examples, rows, train & usable)
            for output, p in network.predict(examples.where(asked).inputs).items():
                answers[output][asked] = p
    return answers


def _fit(recipe: Recipe, examples: Examples, rows: Rows, train: Bools) -> Network:
    validation = validation_people(rows.person, train, recipe.seed) & recipe.network.validates
    return fit_network(
        examples.where(train & ~validation), examples.where(validation), recipe.network, recipe.seed
    )


class _Output:
    """One output's held-out answers, on the rows that were rated for it."""

    def __init__(
        self, name: str, recipe: Recipe, rows: Rows, folds: Sequence[Fold], p: Floats
    ) -> None:
        rating = rows.label(f"{recipe.kind}_{name}")
        rated = np.isfinite(rating)
        self.name, self._recipe, self._rows = name, recipe, rows.where(rated)
        self._rating, self._truth = rating[rated], recipe.classes(rating[rated])
        self._folds = [Fold(train[rated], test[rated]) for train, test in folds]
        self._logits = np.log(np.maximum(p[rated], 1e-12))
        self._p = np.full(self._logits.shape, np.nan)
        self._by_person = scores.person_folds(self._rows.person, recipe.folds, recipe.seed)
        for others, test in self._by_person:
            self._p[test] = softmax(self.sharpness(others) * self._logits[test], axis=1)
        held = "people and stimuli" if recipe.stimulus_folds else "people"
        self._method = f"{held} held out, {len(folds)} folds"

    def sharpness(self, among: Bools | bool = True) -> float:
        """The factor on the logits that held-out answers bear out.

        Experts are multiplied, so one that knows little must also say little.
        """
        rows = np.isfinite(self._logits[:, 0]) & among
        if not rows.any():
            return 1.0
        logits, truth = self._logits[rows], self._truth[rows]
        weighted = np.eye(CLASSES)[truth] * scores.equal_priors(truth)[:, None]

        def loss(factor: float) -> float:
            return -float(np.sum(weighted * log_softmax(factor * logits, axis=1)))

        return float(minimize_scalar(loss, bounds=SHARPNESS_RANGE, method="bounded").x)

    def calibration(self) -> scores.Calibration:
        return scores.calibration(f"{self.name}: {self._method}", self._truth, self._p)

    def scores(self) -> Iterator[Score]:
        rows, method = self._rows, self._method
        classes = self._rivals(scores.trivial_classes, self._truth) | self._from_brightness()
        ratings = self._rivals(scores.trivial_ratings, self._rating)
        yield scores.f1_score(self.name, method, self._truth, self._p, rows.person, classes)
        estimate = self._p[:, 2] - self._p[:, 0]
        answered = np.isfinite(estimate)
        rating, person = self._rating[answered], rows.person[answered]
        if any(np.ptp(rating[person == one]) for one in np.unique(person)):
            yield scores.r_score(self.name, method, self._rating, estimate, rows.person, ratings)
        if without := self._recipe.also_without:
            kept = ~np.isin(rows.stimulus, without)
            method = f"{method}; scored without {' and '.join(without)}"
            yield scores.r_score(
                self.name, method, self._rating[kept], estimate[kept], rows.person[kept]
            )

    def _rivals(self, guess: Callable[..., dict[str, Names]], truth: Names) -> dict[str, Names]:
        """A held-out stimulus tells nothing, so the trivial rivals may learn from all of them."""
        rivals = guess(truth, self._by_person, self._rows.t, self._rows.stimulus)
        if self._recipe.stimulus_folds:
            rivals["stimulus alone, not held out"] = rivals.pop("stimulus alone")
        return rivals

    def _from_brightness(self) -> dict[str, Ints]:
        """Light moves the pupil more than feelings do, and stimuli differ in both."""
        x = self._rows.features.get(BRIGHTNESS, np.array([np.nan]))[:, None]
        if not np.ptp(x) > 0 or any(np.ptp(self._truth[train]) == 0 for train, _ in self._folds):
            return {}
        said = np.zeros(len(x), dtype=np.int64)
        for train, test in self._folds:
            model = LogisticRegression(class_weight="balanced").fit(x[train], self._truth[train])
            said[test] = model.predict(x)[test]
        return {"brightness alone": said}
