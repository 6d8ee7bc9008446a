"""The method "forest": trees, a linear model or their average, on one window's features."""

from collections.abc import Iterator, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from monitor.contract.cards import Card, Score, Target
from monitor.contract.streams import Bools, Floats
from monitor.errors import MonitorError
from monitor.training.corpus import (
    OWN,
    Corpus,
    Examples,
    Labelled,
    PublicSet,
    feature_names,
    matrix,
    public_rows,
)
from monitor.training.datasets.recordings import own_card
from monitor.training.forest.fit import Calibrator, Learner, export
from monitor.training.onnx.graph import INPUT
from monitor.training.recipe import BaseRecipe, Job, Result, ResultTable
from monitor.training.rows import inputs
from monitor.training.scores import (
    Calibration,
    Fold,
    calibration,
    f1_score,
    person_folds,
    trivial_classes,
)

INNER_FOLDS = 3  # to calibrate a model that is then scored on another data set


class Recipe(BaseRecipe, Corpus, Learner):
    kind: Literal["stress", "felt", "perceived"] = "stress"
    outputs: list[Target] = Field(["valence", "arousal"], min_length=1)
    features: list[str] = Field(min_length=1)
    folds: int = Field(5, ge=2)
    # "sharpness" leaves the point of decision where the fitted model put it.
    calibrate: Literal["full", "sharpness"] = "full"
    check_on: list[PublicSet] = Field([])  # never learned from; for false alarms

    @model_validator(mode="after")
    def _fits_the_kind(self) -> Self:
        binary = self.kind == "stress" and self.classes == 2
        if not binary and (self.check_on or (self.forest and self.forest.signed)):
            raise ValueError("`check_on`, `rising` and `falling` are for stress in two classes")
        return self

    @property
    def labels(self) -> dict[str, str]:
        """By output."""
        if self.kind == "stress":
            return {"stress": "stress"}
        return {output: f"{self.kind}_{output}" for output in self.outputs}


def run(recipe: Recipe, job: Job) -> Result:
    features = feature_names(recipe.features)
    if stray := sorted(set(recipe.forest.signed if recipe.forest else ()) - set(features)):
        raise MonitorError(f"`rising` or `falling` names {stray[0]}, which is not in `features`.")
    sets = recipe.rows(recipe.kind, features, job)
    outputs = {
        name: _Output(name, recipe.labelled(sets, label, features), recipe, features, job)
        for name, label in recipe.labels.items()
    }
    scored = [pair for output in outputs.values() for pair in output.scores()]
    graph, kept = (
        _fit_on_everyone(list(outputs.values()), features) if job.fit else (None, features)
    )
    at_rest = next(iter(outputs.values())).at_rest()
    card = Card(
        name=recipe.name,
        kind=recipe.kind,
        summary=recipe.summary,
        rank=recipe.rank,
        inputs=[inputs(INPUT, kept)],
        outputs={name: list(output.classes) for name, output in outputs.items()},
        at_rest={name: at_rest[name] for name in kept} if recipe.kind == "stress" else {},
        data=recipe.credits,
        scores=[score for score, _ in scored],
        limits=recipe.limits,
    )
    tables = [outputs["stress"].false_alarms(name) for name in recipe.check_on]
    card = own_card(card, sets[OWN]) if OWN in sets else card
    return Result(card, graph, tables, [curve for _, curve in scored])


class _Output:
    """One output of the graph, and the models that were fitted with some people held out."""

    def __init__(
        self, name: str, labelled: Labelled, recipe: Recipe, features: Sequence[str], job: Job
    ) -> None:
        self.name, self.classes, self.examples = name, labelled.classes, labelled.examples
        self.recipe, self._labelled, self._features, self._job = recipe, labelled, features, job
        self._folds = person_folds(self.examples.person, recipe.folds, recipe.seed)
        folds = job.progress(self._folds, f"Scoring {name}", len(self._folds))
        self._raw, self._models = recipe.held_out(self.examples, folds, features, recipe.seed)
        self.calibrator = self._calibrator(self._raw, self.examples)

    def _calibrator(
        self, raw: Floats, examples: Examples, among: Bools | bool = True
    ) -> Calibrator:
        rows = examples.usable & among
        return Calibrator.fit(raw[rows], examples.y[rows], self.recipe.calibrate == "full")

    def scores(self) -> Iterator[tuple[Score, Calibration]]:
        """The first decides the evidence: a lab's own people, or else a data set never seen."""
        source, p = self.examples.source, self._raw.copy()
        for train, test in self._folds:
            p[test] = self._calibrator(self._raw, self.examples, train).apply(p[test])
        held_out = f"people held out, {len(self._folds)} folds"
        names = list(dict.fromkeys(source.tolist()))
        if len(names) > 1 and OWN not in names:
            yield from self._across_sets(names)
        for name in names:
            yield self._score(f"{name}, {held_out}", p, self._folds, source == name)

    def _across_sets(self, names: list[str]) -> Iterator[tuple[Score, Calibration]]:
        source, seed = self.examples.source, self.recipe.seed
        folds = [Fold(source != name, source == name) for name in names]
        p, _ = self.recipe.held_out(self.examples, folds, self._features, seed)
        for train, test in self._job.progress(folds, "Scoring across data sets", len(folds)):
            known = self.examples.where(train)
            inner = person_folds(known.person, INNER_FOLDS, seed)
            raw, _ = self.recipe.held_out(known, inner, self._features, seed, len(self.classes))
            p[test] = self._calibrator(raw, known).apply(p[test])
        yield self._score("each data set held out in turn", p, folds, source != "")
        for name in names:
            others = " and ".join(other for other in names if other != name)
            yield self._score(f"trained on {others}, scored on {name}", p, folds, source == name)

    def _score(
        self, method: str, p: Floats, folds: Sequence[Fold], rows: Bools
    ) -> tuple[Score, Calibration]:
        _, examples, elapsed_s, stimulus = self._labelled
        # Baselines learn from the data set that is scored, unless all of it is held out.
        folds = [Fold(t & rows if (t & rows).any() else t, test) for t, test in folds]
        rivals = trivial_classes(examples.y, folds, elapsed_s, stimulus)
        rivals = {name: guess[rows] for name, guess in rivals.items()}
        y, person = examples.y[rows], examples.person[rows]
        return (
            f1_score(self.name, method, y, p[rows], person, rivals),
            calibration(f"{self.name}: {method}", y, p[rows]),
        )

    def at_rest(self) -> dict[str, float]:
        resting = self.examples.x[self.examples.usable & (self.examples.y == 0)]
        medians = (float(f"{median:.5g}") for median in np.median(resting, axis=0))
        return dict(zip(self._features, medians, strict=True))

    def false_alarms(self, name: PublicSet) -> ResultTable:
        """Each person is judged by a model that did not learn from them."""
        rows = public_rows(name, "stress", self._features, self._job)
        rows = rows.where(rows.label("stress") == 0)
        x, usable = matrix(rows, self._features), rows.usable(self._features)
        p = np.full(len(rows), np.nan)
        for fold, model in zip(self._folds, self._models, strict=True):
            unseen = usable & np.isnan(p) & ~np.isin(rows.person, self.examples.person[fold.train])
            if unseen.any():
                p[unseen] = self.calibrator.apply(model.predict(x[unseen]))[:, 1]
        shares = [float(part.mean()) for part in (~usable, p < 0.5, p >= 0.5)]
        header = ("windows", "unknown", "no stress", "stress")
        return ResultTable(
            f"{name}, where nobody is labelled stressed", header, [[len(rows), *shares]]
        )


def _fit_on_everyone(
    outputs: Sequence[_Output], features: Sequence[str]
) -> tuple[bytes, list[str]]:
    """Gives the graph, and the features that it reads."""
    recipe, examples = outputs[0].recipe, outputs[0].examples
    models = {
        output.name: (recipe.fit(output.examples, features, recipe.seed), output.calibrator)
        for output in outputs
    }
    graph, kept = export(models, examples.x[examples.usable])
    return graph, [features[column] for column in kept]
