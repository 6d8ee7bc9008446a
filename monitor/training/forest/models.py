"""The four kinds of model that the method "forest" can fit, each with its recipe section."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from monitor.config.section import Section
from monitor.contract.streams import Floats, Ints
from monitor.training.onnx.graph import Graph, sklearn_trees, xgboost_trees


class _Member(Section):
    weight: float = Field(1.0, gt=0)  # in the average


# The defaults of the three kinds of tree are the stress paper's.
class Forest(_Member):
    trees: int = Field(100, ge=1, le=2000)
    depth: int = Field(7, ge=1, le=30)
    leaf: int = Field(5, ge=1)
    features_per_split: float | None = Field(None, gt=0, le=1)  # by default the square root
    extra: bool = False  # extremely randomised trees
    rising: list[str] = Field([])  # features that may only raise the probability of stress
    falling: list[str] = Field([])

    @property
    def signed(self) -> list[str]:
        return self.rising + self.falling

    def estimator(self, names: Sequence[str], seed: int) -> Any:
        signs = [(name in self.rising) - (name in self.falling) for name in names]
        return (ExtraTreesClassifier if self.extra else RandomForestClassifier)(
            self.trees,
            max_depth=self.depth,
            min_samples_leaf=self.leaf,
            max_features=self.features_per_split or "sqrt",
            monotonic_cst=signs if any(signs) else None,
            random_state=seed,
        )


class DecisionTree(_Member):
    depth: int = Field(5, ge=1, le=30)
    leaf: int = Field(3, ge=1)

    def estimator(self, names: Sequence[str], seed: int) -> Any:
        return DecisionTreeClassifier(
            max_depth=self.depth, min_samples_leaf=self.leaf, random_state=seed
        )


class Boosted(_Member):
    trees: int = Field(100, ge=1, le=2000)
    depth: int = Field(6, ge=1, le=30)
    gamma: float = Field(0.0, ge=0)
    rate: float = Field(0.3, gt=0, le=1)

    def estimator(self, names: Sequence[str], seed: int) -> Any:
        from xgboost import XGBClassifier

        return XGBClassifier(
            n_estimators=self.trees,
            max_depth=self.depth,
            gamma=self.gamma,
            learning_rate=self.rate,
            base_score=0.5,
            random_state=seed,
        )


class Linear(_Member):
    c: float = Field(1.0, gt=0)  # smaller is more regular
    clip: float | None = Field(None, gt=0)  # of z-scores

    def estimator(self, names: Sequence[str], seed: int) -> Any:
        return _ScaledLogistic(self)


class _ScaledLogistic:
    def __init__(self, settings: Linear) -> None:
        self._clip = settings.clip or np.inf
        self._model = LogisticRegression(C=settings.c, max_iter=1000)

    def _z(self, x: NDArray[Any]) -> Floats:
        return self._scale.transform(x).astype(np.float64).clip(-self._clip, self._clip)

    def fit(self, x: NDArray[Any], y: Ints, sample_weight: Floats | None) -> Self:
        self._scale = StandardScaler().fit(x)
        self._model.fit(self._z(x), y, sample_weight)
        return self

    def predict_proba(self, x: NDArray[Any]) -> Floats:
        return self._model.predict_proba(self._z(x))

    def write(self, graph: Graph, x: str) -> str:
        mean, sd = graph.constant(self._scale.mean_), graph.constant(self._scale.scale_)
        z = graph.op("Div", graph.op("Sub", x, mean), sd)
        z = graph.op("Clip", z, graph.constant(-self._clip), graph.constant(self._clip))
        logits = graph.affine(z, self._model.coef_.T, self._model.intercept_)
        return graph.softmax(logits, len(self._model.classes_))


def write_model(graph: Graph, x: str, model: Any) -> str:
    """Class probabilities of any fitted `estimator`."""
    if isinstance(model, _ScaledLogistic):
        return model.write(graph, x)
    return (xgboost_trees if hasattr(model, "get_booster") else sklearn_trees)(graph, x, model)
