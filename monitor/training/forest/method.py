"""The method "forest": trees, a linear model or their average, on one window's features."""

from collections.abc import Iterator, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from monitor.contract.cards import Score, Target
from monitor.contract.streams import Bools, Floats
from monitor.errors import MonitorError
from monitor.training.corpus import OWN, Corpus, Labelled, feature_names
from monitor.training.datasets.late_starts import LABELLED_S
from monitor.training.datasets.public import AlarmSet, public_rows
from monitor.training.forest.fit import LEAF_FLOOR, Examples, Learner, export
from monitor.training.held_out import Calibrator
from monitor.training.onnx.graph import INPUT
from monitor.training.recipe import BaseRecipe, Job, Result, ResultTable
from monitor.training.rows import inputs
from monitor.training.scores import Calibration, Fold, calibration, f1_score, person_folds

INNER_FOLDS = 3  # to calibrate a model that is then scored on another data set
CUT = ", beginning inside each phase"  # follows the name of a data set that was cut so


class Recipe(BaseRecipe, Corpus, Learner):
    kind: Literal["stress", "felt", "perceived"] = "stress"
    outputs: list[Target] = Field(["valence", "arousal"], min_length=1)
    features: list[str] = Field(min_length=1)
    folds: int = Field(5, ge=2)
    # "sharpness" leaves the point of decision where the fitted model put it.
    calibrate: Literal["full", "sharpness"] = "full"
    check_on: list[AlarmSet] = Field([])  # never learned from; for false alarms
    late_starts: bool = False  # also take each phase of `data` as a recording of its own

    @model_validator(mode="after")
    def _fits_the_kind(self) -> Self:
        binary = self.kind == "stress" and self.classes == 2
        signed = self.forest and self.forest.signed
        if not binary and (self.check_on or signed or self.late_starts or self.rest_weight != 1):
            raise ValueError(
                "`check_on`, `late_starts`, `rest_weight`, `rising` and `falling` are for stress "
                "in two classes"
            )
        return self

    @property
    def labels(self) -> dict[str, str]:
        """The label that each output learns."""
        if self.kind == "stress":
            return {"stress": "stress"}
        return {output: f"{self.kind}_{output}" for output in self.outputs}


def run(recipe: Recipe, job: Job) -> Result:
    features = feature_names(recipe.features, job.catalog)
    if stray := sorted(set(recipe.forest.signed if recipe.forest else ()) - set(features)):
        raise MonitorError(f"`rising` or `falling` names {stray[0]}, which is not in `features`.")
    sets = recipe.rows(recipe.kind, features, job)
    for name in recipe.data if recipe.late_starts else ():
        sets[name + CUT] = public_rows(name, recipe.kind, features, job, cut=True)
    outputs = {
        name: _Output(name, recipe.labelled(sets, label, features), recipe, features, job)
        for name, label in recipe.labels.items()
    }
    scored = [pair for output in outputs.values() for pair in output.scores()]
    first, graph, kept = next(iter(outputs.values())), None, features
    if job.fit:
        models = {
            name: (recipe.fit(output.examples, features, recipe.seed), output.calibrator)
            for name, output in outputs.items()
        }
        graph, columns = export(models, first.examples.x[first.examples.usable])
        kept = [features[column] for column in columns]
    at_rest = first.at_rest()
    card = recipe.card(
        kind=recipe.kind,
        inputs=[inputs(INPUT, kept, job.catalog)],
        outputs={name: list(output.classes) for name, output in outputs.items()},
        at_rest={name: at_rest[name] for name in kept} if recipe.kind == "stress" else {},
        scores=[score for score, _ in scored],
    )
    tables = [outputs["stress"].false_alarms(name) for name in recipe.check_on]
    return Result(recipe.credited(card, sets), graph, tables, [curve for _, curve in scored])


class _Output:
    """One output of the graph, and the models that were fitted with some people held out."""

    def __init__(
        self, name: str, labelled: Labelled, recipe: Recipe, features: Sequence[str], job: Job
    ) -> None:
        self.name, self.classes = name, labelled.classes
        self.examples = Examples.of(labelled, features)
        self.recipe, self._labelled, self._features, self._job = recipe, labelled, features, job
        self._folds = person_folds(self.examples.person, recipe.folds, recipe.seed)
        folds = job.progress(self._folds, f"Scoring {name}", len(self._folds))
        self._raw, self._models = recipe.held_out(self.examples, folds, features, recipe.seed)
        self._unfitted = Calibrator(LEAF_FLOOR, tilted=recipe.calibrate == "full")
        self.calibrator = self._unfitted.fit(self._raw, labelled.y)

    def scores(self) -> Iterator[tuple[Score, Calibration]]:
        """The card's scores. The first decides the evidence: own people, or else an unseen set."""
        source = self.examples.source
        p = self._unfitted.out_of_fold(self._raw, self.examples.y, self._folds)
        held_out = f"people held out, {len(self._folds)} folds"
        names = list(dict.fromkeys(source.tolist()))
        labs = [name for name in names if not name.endswith(CUT)]
        if across := len(labs) > 1 and OWN not in labs:
            yield from self._across_sets(labs)
        for name in labs if across else names:
            yield self._score(f"{name}, {held_out}", p, self._folds, source == name)

    def _across_sets(self, names: list[str]) -> Iterator[tuple[Score, Calibration]]:
        source, seed = self.examples.source, self.recipe.seed
        held = [np.isin(source, [name, name + CUT]) for name in names]
        folds = [Fold(~rows, rows) for rows in held]
        p, _ = self.recipe.held_out(self.examples, folds, self._features, seed)
        for train, test in self._job.progress(folds, "Scoring across data sets", len(folds)):
            known = self.examples.where(train)
            inner = person_folds(known.person, INNER_FOLDS, seed)
            raw, _ = self.recipe.held_out(known, inner, self._features, seed, len(self.classes))
            p[test] = self._unfitted.fit(raw, known.y).apply(p[test])
        for how in ("", CUT) if self.recipe.late_starts else ("",):
            pooled = np.isin(source, [name + how for name in names])
            yield self._score(f"each data set held out in turn{how}", p, folds, pooled)
            for name in names:
                others = " and ".join(other for other in names if other != name)
                method = f"trained on {others}, scored on {name}{how}"
                yield self._score(method, p, folds, source == name + how)

    def _score(
        self, method: str, p: Floats, folds: Sequence[Fold], rows: Bools
    ) -> tuple[Score, Calibration]:
        # Baselines learn from the data set that is scored, unless all of it is held out.
        folds = [Fold(t & rows if (t & rows).any() else t, test) for t, test in folds]
        rivals = {name: guess[rows] for name, guess in self._labelled.rivals(folds).items()}
        y, person = self.examples.y[rows], self.examples.person[rows]
        score = f1_score(self.name, method, y, p[rows], person, rivals)
        if CUT in method:
            score = score.model_copy(update={"until_s": LABELLED_S[1]})
        return score, calibration(f"{self.name}: {method}", y, p[rows])

    def at_rest(self) -> dict[str, float]:
        resting = self.examples.x[self.examples.usable & (self.examples.y == 0)]
        medians = (float(f"{median:.5g}") for median in np.median(resting, axis=0))
        return dict(zip(self._features, medians, strict=True))

    def false_alarms(self, name: str) -> ResultTable:
        """How often stress is said at rest, each time by a model that never saw the person."""
        rows = public_rows(name, "stress", self._features, self._job)
        rows = rows.where(rows.label("stress") == 0)
        x, usable = rows.stacked(self._features).astype(np.float32), rows.usable(self._features)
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
