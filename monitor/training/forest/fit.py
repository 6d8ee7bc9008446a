"""Fitting one classifier on plain arrays: choose features, balance, fit, average, export.

All of it happens in `Learner.fit`, which is given a fold's training rows and nothing else.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator
from sklearn.feature_selection import mutual_info_classif
from sklearn.preprocessing import StandardScaler

from monitor.config.section import Section
from monitor.contract.streams import Bools, Floats, Ints
from monitor.errors import MonitorError
from monitor.training.corpus import Labelled
from monitor.training.forest.models import (
    Boosted,
    DecisionTree,
    Forest,
    Linear,
    write_model,
)
from monitor.training.held_out import Calibrator, cross_validate
from monitor.training.onnx.graph import INPUT, Graph
from monitor.training.scores import Fold, Names, equal_priors

SMOTE_NEIGHBOURS = 5  # Chawla et al. 2002
LEAF_FLOOR = 0.01  # for calibration, since a leaf may give a probability of 0


class Examples(NamedTuple):
    """Labelled windows as the plain arrays that scikit-learn takes."""

    x: NDArray[np.float32]  # rows x features
    y: Ints
    person: Names
    source: Names  # the data set

    @classmethod
    def of(cls, labelled: Labelled, features: Sequence[str]) -> "Examples":
        rows, y = labelled.rows, labelled.y
        for index, name in enumerate(labelled.classes):
            if (people := len(np.unique(rows.person[rows.usable(features) & (y == index)]))) < 2:
                raise MonitorError(
                    f'The class "{name}" needs usable windows from at least 2 people; found '
                    f"{people}. {labelled.advice}"
                )
        return cls(rows.stacked(features).astype(np.float32), y, rows.person, labelled.source)

    @property
    def usable(self) -> Bools:
        return np.asarray(np.isfinite(self.x).all(axis=1))

    def where(self, rows: Bools) -> "Examples":
        return Examples(self.x[rows], self.y[rows], self.person[rows], self.source[rows])


@dataclass(frozen=True)
class Fitted:
    """A weighted average of fitted models."""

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
    """Fits the models that a recipe names, or else the default forest, and averages them."""

    forest: Forest | None = None
    tree: DecisionTree | None = None
    xgboost: Boosted | None = None
    linear: Linear | None = None
    balance: Literal["classes", "people", "smote"] = "classes"
    rest_weight: float = Field(1.0, gt=0)  # above 1, a false alarm costs more than a miss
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
        if self.rest_weight != 1:
            weight = np.where(y == 0, self.rest_weight, 1.0) * (1.0 if weight is None else weight)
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
        one_hot = np.eye(classes or examples.y.max() + 1)
        return cross_validate(
            folds,
            examples.usable,
            [len(one_hot)],
            fit=lambda rows: self.fit(examples.where(rows), names, seed),
            predict=lambda model, rows: model.predict(examples.x[rows]) @ one_hot[model.classes],
        )

    def _choose(self, examples: Examples, seed: int) -> Ints:
        x, y = examples.x, examples.y
        if self.top is None or self.top >= x.shape[1]:
            return np.arange(x.shape[1])
        if self.top_by == "information":
            merit = mutual_info_classif(x, y, random_state=seed)
        else:
            merit = np.abs((y - y.mean()) @ StandardScaler().fit_transform(x))
        return np.sort(np.argsort(-merit, kind="stable")[: self.top])


def _thinned(y: Ints, every: int) -> Bools:
    """Every n-th row, counted within each class so that a rare one cannot be lost."""
    kept = np.zeros(len(y), dtype=np.bool_)
    for one in np.unique(y):
        kept[np.flatnonzero(y == one)[::every]] = True
    return kept


def _by_person(examples: Examples) -> Floats:
    """Row weights by which each class of each data set counts alike, and in it each person."""
    weight = np.ones(len(examples.y))
    for names in (examples.person, examples.source, np.zeros(len(weight))):
        cell = np.unique(names, return_inverse=True)[1] * (examples.y.max() + 1) + examples.y
        weight /= np.bincount(cell, weight)[cell]
    return weight / weight.mean()


def _smote(x: NDArray[Any], y: Ints, seed: int) -> tuple[NDArray[Any], Ints]:
    """Fill up the rare classes, seeking neighbours among z-scores so that no unit decides."""
    from imblearn.over_sampling import SMOTE, RandomOverSampler

    neighbours = min(SMOTE_NEIGHBOURS, np.bincount(y).min() - 1)
    if not neighbours:
        return RandomOverSampler(random_state=seed).fit_resample(x, y)
    scale = StandardScaler().fit(x)
    smote = SMOTE(k_neighbors=neighbours, random_state=seed)
    z, y = smote.fit_resample(scale.transform(x).astype(np.float64), y)
    made = z[len(x) :] * np.float32(scale.scale_) + np.float32(scale.mean_)  # as it scaled them
    return np.concatenate((x, made), dtype=np.float32), y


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
    return graph.finish({INPUT: x[:, kept]}, results, expected), kept
