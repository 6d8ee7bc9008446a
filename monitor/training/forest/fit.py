"""Fitting one classifier on plain arrays: choose features, balance, fit, average, export.

All of it happens in `Learner.fit`, which is given a fold's training rows and nothing else.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.feature_selection import mutual_info_classif

from monitor.config.section import Section
from monitor.contract.streams import Bools, Floats, Ints
from monitor.errors import MonitorError
from monitor.training.corpus import Examples
from monitor.training.forest.models import Boosted, DecisionTree, Forest, Linear, Scale, write_model
from monitor.training.onnx.check import check_export
from monitor.training.onnx.graph import INPUT, Graph
from monitor.training.scores import Fold, equal_priors

SMOTE_NEIGHBOURS = 5  # Chawla et al. 2002
SURE = 0.01  # added to each probability before calibration, so that a leaf's 0 can be moved
POWERS = (0.05, 4.0)  # a calibration may flatten or sharpen, but never reverse


@dataclass(frozen=True)
class Fitted:
    columns: Ints  # the chosen features
    models: Sequence[Any]
    weights: Floats
    classes: Ints  # those that it has seen, and gives probabilities for

    def predict(self, x: NDArray[Any]) -> Floats:
        each = [model.predict_proba(x[:, self.columns]) for model in self.models]
        return np.average(each, axis=0, weights=self.weights)

    def write(self, graph: Graph, given: Ints) -> str:
        """Add the operators to a graph whose input has the features `given`, in rising order."""
        x = graph.columns(INPUT, given.searchsorted(self.columns))
        terms = []
        for model, weight in zip(self.models, self.weights / self.weights.sum(), strict=True):
            p = write_model(graph, x, model)
            terms.append(graph.op("Mul", p, graph.constant(weight)))
        return graph.op("Sum", *terms)


class Learner(Section):
    """The models that are given are averaged. With none, it is the default forest."""

    forest: Forest | None = None
    tree: DecisionTree | None = None
    xgboost: Boosted | None = None
    linear: Linear | None = None
    balance: Literal["classes", "people", "smote"] = "classes"
    top: int | None = Field(None, ge=1)  # keep only so many features
    top_by: Literal["correlation", "information"] = "correlation"
    every: int = Field(1, ge=1)  # fit on every n-th window; neighbours overlap

    @model_validator(mode="after")
    def _signs_differ(self) -> Self:
        if self.forest and set(self.forest.rising) & set(self.forest.falling):
            raise ValueError("a feature is both under `rising` and under `falling`")
        return self

    def fit(self, examples: Examples, names: Sequence[str], seed: int) -> Fitted:
        examples = examples.where(examples.usable)
        examples = examples.where(_thinned(examples.y, self.every))
        classes, y = np.unique(examples.y, return_inverse=True)
        if len(classes) < 2:
            raise MonitorError(
                "With some people held out, the others' usable windows are all of one class. "
                "Record more people, or raise `folds`."
            )
        examples = examples._replace(y=y)
        columns = self._choose(examples, seed)
        x, y, weight = examples.x[:, columns], examples.y, None
        if self.balance == "smote":
            x, y = _smote(x, y, seed)
        else:
            weight = _by_person(examples) if self.balance == "people" else equal_priors(y)
        named = [m for m in (self.forest, self.tree, self.xgboost, self.linear) if m]
        members = named or [Forest()]
        chosen = [names[column] for column in columns]
        models = [m.estimator(chosen, seed).fit(x, y, sample_weight=weight) for m in members]
        return Fitted(columns, models, np.array([member.weight for member in members]), classes)

    def held_out(
        self,
        examples: Examples,
        folds: Iterable[Fold],
        names: Sequence[str],
        seed: int,
        classes: int = 0,
    ) -> tuple[Floats, list[Fitted]]:
        """Each row's probabilities from the fold that held it out, and each fold's model."""
        usable, models = examples.usable, []
        p = np.zeros((len(usable), classes or examples.y.max() + 1))
        p[~usable] = np.nan
        for train, test in folds:
            models.append(model := self.fit(examples.where(train), names, seed))
            if (rows := test & usable).any():
                p[np.ix_(rows, model.classes)] = model.predict(examples.x[rows])
        return p, models

    def _choose(self, examples: Examples, seed: int) -> Ints:
        x, y = examples.x, examples.y
        if self.top is None or self.top >= x.shape[1]:
            return np.arange(x.shape[1])
        if self.top_by == "information":
            merit = mutual_info_classif(x, y, random_state=seed)
        else:
            merit = np.abs((y - y.mean()) @ Scale.of(x).z(x))
        return np.sort(np.argsort(-merit, kind="stable")[: self.top])


def _thinned(y: Ints, every: int) -> Bools:
    """Counted within each class, so that a rare one cannot be lost."""
    kept = np.zeros(len(y), dtype=np.bool_)
    for one in np.unique(y):
        kept[np.flatnonzero(y == one)[::every]] = True
    return kept


def _by_person(examples: Examples) -> Floats:
    """Each class of each data set weighs alike, and within it each person."""
    weight = np.ones(len(examples.y))
    for names in (examples.person, examples.source, np.zeros(len(weight))):
        cell = np.unique(names, return_inverse=True)[1] * (examples.y.max() + 1) + examples.y
        weight /= np.bincount(cell, weight)[cell]
    return weight / weight.mean()


def _smote(x: NDArray[Any], y: Ints, seed: int) -> tuple[NDArray[Any], Ints]:
    """Neighbours are sought among z-scores, or the feature with the largest unit would decide."""
    from imblearn.over_sampling import SMOTE, RandomOverSampler

    neighbours = min(SMOTE_NEIGHBOURS, np.bincount(y).min() - 1)
    if not neighbours:
        return RandomOverSampler(random_state=seed).fit_resample(x, y)
    scale = Scale.of(x)
    z, y = SMOTE(k_neighbors=neighbours, random_state=seed).fit_resample(scale.z(x), y)
    made = (z[len(x) :] * scale.sd + scale.mean).astype(np.float32)
    return np.concatenate((x, made)), y


class Calibrator(NamedTuple):
    """Platt's scaling, for any number of classes: p is raised to a power, and each class tilted."""

    power: float
    tilt: Floats

    @classmethod
    def fit(cls, p: Floats, y: Ints, tilted: bool) -> "Calibrator":
        """From answers for held-out people, as if all classes were equally common."""
        log_p, weight, rows = np.log(p + SURE), equal_priors(y), np.arange(len(y))

        def loss(terms: Floats) -> float:
            return -(weight * log_softmax(terms[0] * log_p + terms[1:], axis=1)[rows, y]).mean()

        tilts = [(0, 0)] + [(-5, 5) if tilted else (0, 0)] * (p.shape[1] - 1)
        terms = minimize(loss, np.r_[1.0, np.zeros(p.shape[1])], bounds=[POWERS, *tilts]).x
        return cls(terms[0], terms[1:])

    def apply(self, p: Floats) -> Floats:
        return softmax(self.power * np.log(p + SURE) + self.tilt, axis=1)

    def write(self, graph: Graph, p: str) -> str:
        raised = graph.op(
            "Pow", graph.op("Add", p, graph.constant(SURE)), graph.constant(self.power)
        )
        odds = graph.op("Mul", raised, graph.constant(np.exp(self.tilt)))
        return graph.op("Div", odds, graph.row_sum(odds))


def export(
    outputs: Mapping[str, tuple[Fitted, Calibrator | None]], x: NDArray[np.float32]
) -> tuple[bytes, Ints]:
    """One graph, checked on the rows `x`, and which of their columns it takes."""
    kept = np.unique(np.concatenate([model.columns for model, _ in outputs.values()]))
    graph, results, expected = Graph(), {}, {}
    for name, (model, calibrator) in outputs.items():
        results[name], expected[name] = model.write(graph, kept), model.predict(x)
        if calibrator:
            results[name] = calibrator.write(graph, results[name])
            expected[name] = calibrator.apply(expected[name])
    written = graph.finish({INPUT: [len(kept)]}, results)
    check_export(written, {INPUT: x[:, kept]}, expected)
    return written, kept
