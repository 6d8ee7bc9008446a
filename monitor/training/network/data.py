"""Rated windows for the network: where they come from, and how they become its examples."""

from collections.abc import Mapping, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import ndtr

from monitor.config.section import LocalPath, Section
from monitor.contract.cards import Credit
from monitor.contract.streams import Bools, Floats
from monitor.engine.ratings import CLASS_CUTS
from monitor.errors import MonitorError
from monitor.sensors.catalog import GROUP_OF, signals_of
from monitor.training.datasets import affec, case, ceap
from monitor.training.datasets.recordings import OwnRecordings, own_rows
from monitor.training.network.fit import CLASSES, SEQUENCE, Examples
from monitor.training.recipe import Job
from monitor.training.rows import Rows
from monitor.training.scores import Names

VALIDATION_SHARE = 0.2  # of what is not tested on, as in the paper's 64/16/20
MIN_MAX_SCALED = ("saccade_amplitude", "saccade_duration")  # the paper's choice
_PUBLIC = {"case": case, "ceap": ceap}


class RatedData(Section):
    data: Literal["case", "ceap"] | None = None
    affec: LocalPath | None = None  # the folder that the download was unpacked into
    recordings: OwnRecordings | None = None
    cuts: tuple[float, float] = CLASS_CUTS  # a cut ends a class
    # Of a rating, in points. A rating near a cut then teaches a little of both classes.
    rating_sd: float = Field(0.0, ge=0)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if [self.data, self.affec, self.recordings].count(None) != 2:
            raise ValueError("name one thing to learn from: `data`, `affec` or [recordings]")
        if self.cuts[0] >= self.cuts[1]:
            raise ValueError("`cuts` must rise")
        return self

    @property
    def credits(self) -> list[Credit]:
        return [_PUBLIC[self.data].CREDIT] if self.data else [affec.CREDIT] if self.affec else []

    def rated_rows(
        self, kind: str, features: Sequence[str], scales: Sequence[str], job: Job
    ) -> Rows:
        """The windows that were rated on any of `scales`."""
        if self.recordings:
            rows = own_rows(self.recordings, kind, features, job)
        elif self.affec:
            rows = affec.rated_rows(self.affec, features, job)
        else:
            rows = _PUBLIC[str(self.data)].rated_rows(features, job)
        rated = np.any([np.isfinite(rows.label(scale)) for scale in scales], axis=0)
        if not rated.any():
            raise MonitorError(
                f"No trial or window has a rating of {' or '.join(scales)}. "
                "docs/training.md says how ratings are given."
            )
        return rows.where(rated)

    def classes(self, rating: Floats) -> Names:
        return np.searchsorted(self.cuts, rating)

    def examples(self, rows: Rows, features: Sequence[str], scales: Mapping[str, str]) -> Examples:
        """`scales` gives the rating for each of the network's outputs."""
        usable = rows.usable(features)
        if not usable.any():
            rarest = min(features, key=lambda name: rows.usable([name]).sum())
            raise MonitorError(
                f'No rated window has all the features. The rarest is "{rarest}", which needs: '
                f"{', '.join(signals_of([rarest])) or 'brightness'}. Take it out of the recipe."
            )
        for scale in scales.values():
            self._check_varies(rows.label(scale)[usable], scale)
        min_max = {
            branch: np.array([name.endswith(MIN_MAX_SCALED) for name in names])
            for branch, names in branches(features).items()
        }
        truth = {output: self._truth(rows.label(scale)) for output, scale in scales.items()}
        return Examples(tensors(rows, features), min_max, truth)

    def _check_varies(self, rating: Floats, scale: str) -> None:
        if len(set(self.classes(rating[np.isfinite(rating)]).tolist())) < 2:
            raise MonitorError(
                f"The usable windows' ratings of {scale} are missing, or all in one class. "
                f"Record more, or move `cuts`, which are now {list(self.cuts)}."
            )

    def _truth(self, rating: Floats) -> Floats:
        if self.rating_sd:
            edges = np.array([-np.inf, *self.cuts, np.inf])
            shares = np.diff(ndtr((edges - rating[:, None]) / self.rating_sd))
        else:
            shares = np.eye(CLASSES)[self.classes(rating)]
        return np.where(np.isfinite(rating)[:, None], shares, 0.0)


def branches(features: Sequence[str]) -> dict[str, list[str]]:
    """The features by the branch that reads them. A branch with none is left out."""
    found: dict[str, list[str]] = {}
    for name in dict.fromkeys(features):
        found.setdefault(_branch(name), []).append(name)
    return found


def tensors(rows: Rows, features: Sequence[str]) -> dict[str, Floats]:
    return {
        branch: np.stack([rows.features[name] for name in names], axis=-1)
        for branch, names in branches(features).items()
    }


def _branch(feature: str) -> str:
    group = GROUP_OF[feature]
    if group.steps:
        return SEQUENCE
    if group.signals in (("traits",), ("stimulus",)):
        return group.signals[0]
    return "environment" if group.signals in (("room",), ()) else "summary"


def validation_people(person: Names, train: Bools, seed: int) -> Bools:
    """The rows of some of the training people, kept apart to steer the search."""
    people = np.random.default_rng(seed).permutation(np.unique(person[train]))
    return train & np.isin(person, people[: max(round(VALIDATION_SHARE * len(people)), 1)])
