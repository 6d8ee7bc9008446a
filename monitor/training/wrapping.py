"""The work of `monitor.wrap`: a model that was fitted elsewhere becomes a bundle."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from monitor.contract.cards import AFFECT_CLASSES, LEVEL_CLASSES, STRESS_CLASSES, Card, Score
from monitor.contract.streams import Floats
from monitor.dataset.names import key
from monitor.errors import MonitorError
from monitor.sensors.catalog import Catalog
from monitor.store.bundles import open_session, write_bundle
from monitor.training.corpus import feature_names
from monitor.training.datasets.recordings import SIMULATED
from monitor.training.onnx.foreign import from_onnx, from_sklearn, with_output
from monitor.training.rows import inputs
from monitor.training.scores import f1_score, person_folds, trivial_classes

TOLERANCE = 1e-3  # of a probability; the graph computes in single precision
MIN_HELD_OUT = 3  # people; fewer give no interval
WRAPPED = "Fitted outside the monitor, so nobody checked its calibration or its classes' balance."
TARGETS: dict[str, list[Sequence[str]]] = {
    "stress": [STRESS_CLASSES, LEVEL_CLASSES],
    **{f"{k}_{axis}": [c] for k in ("felt", "perceived") for axis, c in AFFECT_CLASSES.items()},
}


class Wrapping:
    """A classifier, with what its inputs and its labels mean to the monitor."""

    def __init__(
        self,
        model: Any,
        features: list[str],
        target: str,
        classes: Mapping[Any, str] | None,
        catalog: Catalog,
    ) -> None:
        if target not in TARGETS:
            raise MonitorError(f"`target` must be one of {', '.join(TARGETS)}.")
        if not features or feature_names(features, catalog) != features:
            raise MonitorError("`features` must name each of the model's inputs once, in order.")
        is_file = isinstance(model, str | PathLike)
        self._source = from_onnx(Path(model)) if is_file else from_sklearn(model, features)
        self._features, self._catalog = features, catalog
        self._kind, self._output = target.partition("_")[0], target.rpartition("_")[2]
        self._meanings = classes or {}
        labels = self._source.labels or range(len(self._meanings))
        said = [str(self._meanings.get(label, label)) for label in labels]
        self._classes = next((c for c in TARGETS[target] if sorted(c) == sorted(said)), ())
        if not self._classes:
            wanted = ", or ".join(" / ".join(names) for names in TARGETS[target])
            raise MonitorError(f"`classes` must map the model's labels {said} to {wanted}.")
        self._columns = [said.index(name) for name in self._classes]
        self._graph, self._input = with_output(self._source.graph, self._output, self._columns)

    def write(self, folder: Path, rows: Any, held_out: Any) -> Card:
        if (folder / "recipe.toml").exists() or (
            (folder / "model.onnx").exists() and not (folder / "card.json").exists()
        ):
            raise MonitorError(f"Wrapping would write over the model in {folder}. Choose another.")
        self._probabilities(rows)
        people = (
            sorted(set(map(str, rows["participant"].dropna()))) if "participant" in rows else []
        )
        tables = (table for table in (rows, held_out) if table is not None and "source" in table)
        simulated = any(table["source"].eq("simulated").any() for table in tables)
        card = Card.model_validate(
            {
                "name": folder.resolve().name,
                "kind": self._kind,
                "summary": "Simulated data. " * simulated + "A lab's own model, wrapped",
                "inputs": [inputs(self._input, self._features, self._catalog)],
                "outputs": {self._output: list(self._classes)},
                "people": [name for name in people if name],
                "scores": [] if held_out is None else [self._score(held_out, people)],
                "limits": [SIMULATED] * simulated + [WRAPPED],
            }
        )
        return write_bundle(folder.resolve(), self._graph, card, None).card

    def _probabilities(self, table: Any) -> Floats:
        """The graph's answers, once they equal the source's. NaN where a feature is unknown."""
        _require(table, self._features)
        x = table[self._features].astype(np.float32)
        known = np.isfinite(x.to_numpy()).all(axis=1)
        if not known.any():
            raise MonitorError("No row has all the features, so the model cannot be checked.")
        try:
            own = np.asarray(self._source.predict(x[known]))
            (given,) = open_session(self._graph).run(None, {self._input: x[known].to_numpy()})
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise MonitorError(f"The model fails on these rows: {str(error)[:300]}") from None
        if own.shape != given.shape or own.min() < 0 or np.abs(own.sum(axis=1) - 1).max() > 0.01:
            raise MonitorError("The model's last output must hold a probability for each class.")
        if not (worst := np.abs(given - own[:, self._columns]).max()) <= TOLERANCE:
            raise MonitorError(f"The graph differs from the model by {worst:.2g}, and is not kept.")
        p = np.full((len(x), len(self._classes)), np.nan)
        p[known] = given
        return p

    def _score(self, table: Any, learned_from: Sequence[str]) -> Score:
        _require(table, columns := ["participant", "start_s", "label"])
        table = table.dropna(subset=columns)
        person = np.array([key(str(name)) for name in table["participant"]])
        if not learned_from or set(person) & set(map(key, learned_from)):
            raise MonitorError("`rows` must name each `participant`, and `held_out` none of them.")
        if (count := len(set(person))) < MIN_HELD_OUT:
            raise MonitorError(f"`held_out` needs at least {MIN_HELD_OUT} people, not {count}.")
        names = [self._meanings.get(label, label) for label in table["label"]]
        if stray := [name for name in names if name not in self._classes]:
            raise MonitorError(f"`held_out` has the label {stray[0]!r}, which is no class.")
        y = np.array([self._classes.index(name) for name in names])
        rivals = trivial_classes(y, person_folds(person, count, 0), table["start_s"].to_numpy())
        method = f"{count} people whom the lab held out"
        return f1_score(self._output, method, y, self._probabilities(table), person, rivals)


def _require(table: Any, columns: Sequence[str]) -> None:
    if missing := [name for name in columns if name not in getattr(table, "columns", ())]:
        raise MonitorError(f"Give a DataFrame with the columns {', '.join(missing)}.")
