"""Answers for people whom a model never saw, and their calibration, for every kind of model."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from monitor.contract.streams import Bools, Floats, Ints
from monitor.training.onnx.graph import Graph
from monitor.training.scores import Fold, equal_priors

POWERS = (0.05, 4.0)  # a calibration may flatten or sharpen, but never reverse

Model = TypeVar("Model")


def cross_validate(
    folds: Iterable[Fold],
    usable: Bools,
    shape: Sequence[int],
    fit: Callable[[Bools], Model],
    predict: Callable[[Model, Bools], Floats],
) -> tuple[Floats, list[Model]]:
    """Each usable row's answer, of `shape`, from the fold that held it out; and the models."""
    answers, models = np.full((len(usable), *shape), np.nan), []
    for train, test in folds:
        models.append(model := fit(train & usable))
        if (asked := test & usable).any():
            answers[asked] = predict(model, asked)
    return answers, models


class Calibrator(NamedTuple):
    """Platt's scaling, for any number of classes: p is raised to a power, and each class tilted."""

    floor: float  # added to each probability first, so that a 0 can be moved
    tilted: bool = False  # else the point of decision stays where the model put it
    power: float = 1.0
    tilt: Floats = np.zeros(1)

    def fit(self, p: Floats, y: Ints) -> "Calibrator":
        """Fit it to answers for held-out people, as if all classes were equally common."""
        if not (answered := np.isfinite(p).all(axis=1)).any():
            return self
        log_p, y = np.log(p[answered] + self.floor), y[answered]
        weight, rows = equal_priors(y), np.arange(len(y))

        def loss(terms: Floats) -> float:
            return -(weight * log_softmax(terms[0] * log_p + terms[1:], axis=1)[rows, y]).mean()

        tilts = [(0, 0)] + [(-5, 5) if self.tilted else (0, 0)] * (p.shape[1] - 1)
        terms = minimize(loss, np.r_[1.0, np.zeros(p.shape[1])], bounds=[POWERS, *tilts]).x
        return self._replace(power=terms[0], tilt=terms[1:])

    def apply(self, p: Floats) -> Floats:
        return softmax(self.power * np.log(p + self.floor) + self.tilt, axis=1)

    def out_of_fold(self, p: Floats, y: Ints, folds: Iterable[Fold]) -> Floats:
        """Each fold's answers, calibrated on those of the other folds."""
        calibrated = p.copy()
        for train, test in folds:
            calibrated[test] = self.fit(p[train], y[train]).apply(p[test])
        return calibrated

    def write(self, graph: Graph, p: str) -> str:
        lifted = graph.op("Add", p, graph.constant(self.floor))
        raised = graph.op("Pow", lifted, graph.constant(self.power))
        odds = graph.op("Mul", raised, graph.constant(np.exp(self.tilt)))
        return graph.op("Div", odds, graph.row_sum(odds))
