"""Turns a corpus's rated windows into the network's tensors."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from monitor.contract.streams import Bools, Floats
from monitor.errors import MonitorError
from monitor.sensors.catalog import GROUP_OF
from monitor.training.corpus import Corpus, Labelled, class_shares
from monitor.training.network.fit import CLASSES, SEQUENCE, Fitting, TensorSet
from monitor.training.recipe import BaseRecipe
from monitor.training.rows import Rows
from monitor.training.scores import Names

VALIDATION_SHARE = 0.2  # of what is not tested on, as in the paper's 64/16/20
MIN_MAX_SCALED = ("saccade_amplitude", "saccade_duration")  # the paper's choice


class NetworkRecipe(BaseRecipe, Corpus):
    """The keys that the methods "network" and "emotion-paper" share."""

    # Of a rating, in points. A rating near a cut then teaches a little of both classes.
    rating_sd: float = Field(0.0, ge=0)
    folds: int = Field(5, ge=2)  # of people
    network: Fitting = Fitting()

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        """Refuse a mix: scores are pooled, so a public set would hide those of a lab's people."""
        if sum(map(bool, (*self.data, self.affec, self.empathic_school, self.recordings))) > 1:
            raise ValueError("name one thing to learn from: `data`, `affec` or [recordings]")
        return self

    def tensor_set(
        self, rows: Rows, features: Sequence[str], outputs: Mapping[str, Labelled]
    ) -> TensorSet:
        """The tensors of `rows`, given those of them that were rated for each output."""
        truth = {}
        for output, labelled in outputs.items():
            if len(np.unique(labelled.y[labelled.rows.usable(features)])) < 2:
                raise MonitorError(f"The usable windows are all in one class. {labelled.advice}")
            scale = labelled.label
            truth[output] = np.zeros((len(rows), CLASSES))
            truth[output][np.isfinite(rows.label(scale))] = (
                class_shares(labelled.rows.label(scale), self.rating_sd, labelled.cuts)
                if self.rating_sd
                else np.eye(CLASSES)[labelled.y]
            )
        min_max = {
            branch: np.array([name.endswith(MIN_MAX_SCALED) for name in names])
            for branch, names in branches(features).items()
        }
        return TensorSet(tensors(rows, features), min_max, truth)


def branches(features: Sequence[str]) -> dict[str, list[str]]:
    """The features by the branch that reads them. A branch with none is left out."""
    found: dict[str, list[str]] = {}
    for name in dict.fromkeys(features):
        found.setdefault(_branch(name), []).append(name)
    return found


def tensors(rows: Rows, features: Sequence[str]) -> dict[str, Floats]:
    return {branch: rows.stacked(names) for branch, names in branches(features).items()}


def _branch(feature: str) -> str:
    if not (group := GROUP_OF.get(feature)):  # a lab's own
        return "summary"
    if group.steps:
        return SEQUENCE
    if group.signals in (("traits",), ("stimulus",)):
        return group.signals[0]
    return "environment" if group.signals in (("room",), ()) else "summary"


def validation_people(person: Names, train: Bools, seed: int) -> Bools:
    """The rows of some of the training people, kept apart to steer the search."""
    people = np.random.default_rng(seed).permutation(np.unique(person[train]))
    return train & np.isin(person, people[: max(round(VALIDATION_SHARE * len(people)), 1)])
