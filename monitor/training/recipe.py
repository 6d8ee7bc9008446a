"""What every training method takes and gives. A method's module has a `Recipe` and a `run`."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, ValidationInfo, model_validator

from monitor.config.section import Section
from monitor.config.study import Name, Study, read_toml
from monitor.contract.cards import Card, Score
from monitor.errors import MonitorError
from monitor.sensors.catalog import Catalog
from monitor.store.atomic import write_text
from monitor.store.feature_module import load_catalog
from monitor.training.cache import find_dataset
from monitor.training.scores import Calibration

# A recipe's `method` -> its module in this package. Most of them are slow to import.
METHODS = {
    "forest": "forest.method",
    "stress-paper": "forest.paper",
    "network": "network.method",
    "emotion-paper": "network.paper",
    "perceived-table": "perceived",
    "face-valence": "face_valence",
    "expression": "expression.method",
}


class BaseRecipe(Section):
    """The keys that every method's recipe has."""

    method: str
    name: Name
    summary: str = ""
    seed: int = Field(0, ge=0, lt=2**31)
    rank: float = 0.0  # of the usable bundles, the highest answers
    limits: list[str] = Field([])  # for the card
    paths_from: Path | None = None  # where relative paths start, if not beside the recipe

    @model_validator(mode="before")
    @classmethod
    def _move_paths(cls, fields: Any, info: ValidationInfo) -> Any:
        if info.context and isinstance(fields.get("paths_from"), str):
            info.context["folder"] /= fields["paths_from"]
        return fields

    def card(self, **fields: Any) -> Card:
        """The model's card: what every recipe says of it, and `fields`."""
        return Card(**self.model_dump(include={"name", "summary", "rank", "limits"}), **fields)


@dataclass(frozen=True)
class Job:
    """How a recipe is run: where its data is, and whether a model is wanted."""

    path: Path  # of the recipe
    study: Study = field(default_factory=Study)
    fit: bool = True  # False asks for held-out scores alone, and no graph
    datasets: Path | None = None
    scheduler: str | None = None  # of a Dask cluster, for replaying
    # Shows a bar while it hands on the items, given a title and their count.
    progress: Callable[[Iterable[Any], str, int], Iterable[Any]] = lambda items, *_: items

    @property
    def catalog(self) -> Catalog:
        return load_catalog(self.study)

    def dataset(self, name: str) -> Path:
        """The folder of a public data set, such as "wrist/stress-predict", unpacked if need be."""
        return find_dataset(name, self.datasets)


class ResultTable(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | int | float]]


@dataclass(frozen=True)
class Result:
    """What a recipe gives: a model with its card, or an experiment's `scores` and tables."""

    card: Card | None = None
    graph: bytes | None = None
    tables: Sequence[ResultTable] = ()
    calibration: Sequence[Calibration] = ()
    scores: Sequence[Score] = ()


class _Method(BaseModel):
    method: str


def read_recipe(path: Path) -> tuple[BaseRecipe, Callable[[Any, Job], Result]]:
    """The recipe, checked by its method, and the function that runs it."""
    method = read_toml(path, _Method).method
    if method not in METHODS:
        raise MonitorError(f"{path}: `method` must be one of {', '.join(METHODS)}.")
    module = import_module(f"monitor.training.{METHODS[method]}")
    return read_toml(path, module.Recipe), module.run


def anchor_copy(copy: Path, recipe: BaseRecipe, original: Path) -> None:
    """Let a copy of the recipe in another folder find the files that the original names."""
    home = original.resolve().parent
    if home != copy.resolve().parent and not recipe.paths_from and _has_path(recipe.model_dump()):
        line = f"paths_from = {json.dumps(str(home), ensure_ascii=False)}\n"
        write_text(copy, line + copy.read_text(encoding="utf-8-sig"), private=False)


def _has_path(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_path, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Path)
