"""The part of a recipe that says what to learn from, and the classes that its labels fall into."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from monitor.config.section import LocalPath, Section
from monitor.contract.cards import LEVEL_CLASSES, STRESS_CLASSES, VALENCE_CLASSES, Credit
from monitor.contract.streams import Bools, Floats, Ints
from monitor.engine.ratings import CLASS_CUTS
from monitor.errors import MonitorError
from monitor.inputs.camera.points68 import GEOMETRY
from monitor.sensors.catalog import GROUP_OF
from monitor.sensors.face.sensor import ACTION_UNIT_FEATURES, EXPRESSION_FEATURES
from monitor.sensors.wrist.features import PAPER_FEATURES
from monitor.training.datasets import empathic_school, physionet, stress_predict
from monitor.training.datasets.recordings import OwnRecordings, own_rows
from monitor.training.recipe import Job
from monitor.training.rows import Rows, check_features, engine_rows
from monitor.training.scores import Names

OWN = "own recordings"
STRESS_CUTS = (6.7, 13.4)  # the stress paper's, on its scale of 0 to 20

PublicSet = Literal["physionet", "stress-predict", "physionet-cycling"]
_PUBLIC = {
    "physionet": (physionet, physionet.visits),
    "physionet-cycling": (physionet, physionet.cycling),
    "stress-predict": (stress_predict, stress_predict.visits),
}
FEATURE_SETS: dict[str, Sequence[str]] = {
    "paper-wrist": PAPER_FEATURES,
    "paper-expressions": EXPRESSION_FEATURES,
    "paper-action-units": ACTION_UNIT_FEATURES,
    # All that EmpathicSchool's 68 flat points can show.
    "flat-action-units": [n for n in ACTION_UNIT_FEATURES if n.startswith(tuple(GEOMETRY))],
}


def feature_names(asked: Sequence[str]) -> list[str]:
    """Each entry is a feature, a pattern such as "eda_*", or one of `FEATURE_SETS`."""
    names: list[str] = []
    for entry in asked:
        matches = [n for n, group in GROUP_OF.items() if fnmatchcase(n, entry) and not group.steps]
        names += FEATURE_SETS.get(entry) or matches or [entry]
    check_features(names)
    for name in names:
        if GROUP_OF[name].steps:
            raise MonitorError(f'"{name}" is a sequence, which only the method "network" can read.')
    return list(dict.fromkeys(names))


def public_rows(name: PublicSet, kind: str, features: Sequence[str], job: Job) -> Rows:
    module, visits = _PUBLIC[name]
    rows = engine_rows(visits(job.dataset(module.FOLDER)), kind, features, job)
    # Each set has an S02 of its own.
    return replace(rows, person=np.char.add(f"{module.CREDIT.name} ", rows.person))


class Examples(NamedTuple):
    x: NDArray[np.float32]  # rows x features
    y: Ints
    person: Names
    source: Names  # the data set

    @property
    def usable(self) -> Bools:
        return np.asarray(np.isfinite(self.x).all(axis=1))

    def where(self, rows: Bools) -> "Examples":
        return Examples(self.x[rows], self.y[rows], self.person[rows], self.source[rows])


class Labelled(NamedTuple):
    """The windows that have a class for one output, whether or not a model could answer them."""

    classes: Sequence[str]
    examples: Examples
    elapsed_s: Floats
    stimulus: Names


class Corpus(Section):
    data: list[PublicSet] = Field([])
    empathic_school: LocalPath | None = None
    recordings: OwnRecordings | None = None
    classes: Literal[2, 3] = 2  # of stress
    cuts: list[float] | None = Field(None, min_length=1, max_length=2)  # a cut ends a class

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if not (self.data or self.empathic_school or self.recordings):
            raise ValueError("name what to learn from: `data`, `empathic_school` or [recordings]")
        if any(low >= high for low, high in pairwise(self.cuts or ())):
            raise ValueError("`cuts` must rise")
        return self

    @property
    def credits(self) -> list[Credit]:
        credits = [_PUBLIC[name][0].CREDIT for name in self.data]
        credits += [empathic_school.CREDIT] if self.empathic_school else []
        return list(dict.fromkeys(credits))

    def rows(self, kind: str, features: Sequence[str], job: Job) -> dict[str, Rows]:
        """By data set."""
        sets = {OWN: own_rows(self.recordings, kind, features, job)} if self.recordings else {}
        if self.empathic_school:
            visits = empathic_school.visits(self.empathic_school)
            sets["empathic-school"] = engine_rows(visits, kind, features, job)
        return sets | {name: public_rows(name, kind, features, job) for name in self.data}

    def labelled(self, sets: dict[str, Rows], label: str, features: Sequence[str]) -> Labelled:
        """`label` is "stress", or a rating such as "felt_arousal"."""
        rows = Rows.joined(list(sets.values()))
        source = np.repeat(list(sets), [len(part) for part in sets.values()])
        classes, cuts = self._scale(label)
        rating = rows.label("stress_rating" if label == "stress" else label)
        y, stimulus = np.searchsorted(cuts, rating), rows.stimulus
        known = np.isfinite(rating)
        if label == "stress":
            by_phase = np.isfinite(rows.label("stress")) & (len(classes) == 2)
            y, known = np.where(by_phase, rows.label("stress"), y), known | by_phase
            # The task is a rated window's stimulus. Where it defines the class, it is no rival.
            stimulus = np.where(by_phase, "", np.where(stimulus == "", rows.phase, stimulus))
        rows = rows.where(known)
        examples = Examples(
            matrix(rows, features), y[known].astype(np.int64), rows.person, source[known]
        )
        labelled = Labelled(classes, examples, rows.t, stimulus[known])
        _check_enough(labelled, list(sets), label, features, cuts)
        return labelled

    def _scale(self, label: str) -> tuple[Sequence[str], Sequence[float]]:
        classes: Sequence[str] = VALENCE_CLASSES if label.endswith("valence") else LEVEL_CLASSES
        cuts: Sequence[float] = CLASS_CUTS
        if label == "stress":
            classes = STRESS_CLASSES if self.classes == 2 else LEVEL_CLASSES
            cuts = STRESS_CUTS[: self.classes - 1]
        if self.cuts and len(self.cuts) != len(cuts):
            raise MonitorError(f"For {len(classes)} classes, `cuts` must list {len(cuts)}.")
        return classes, self.cuts or cuts


def matrix(rows: Rows, features: Sequence[str]) -> NDArray[np.float32]:
    return np.column_stack([rows.features[name] for name in features]).astype(np.float32)


def _check_enough(
    labelled: Labelled, sets: list[str], label: str, features: Sequence[str], cuts: Sequence[float]
) -> None:
    for name in sets:
        x = labelled.examples.x[labelled.examples.source == name]
        if not len(x):
            raise MonitorError(
                f"No window of {name} has a label for {label}. A window must lie wholly inside a "
                "rated stretch or a listed phase; see docs/training.md."
            )
        if not np.isfinite(x).all(axis=1).any():
            rarest = np.isfinite(x).mean(axis=0).argmin()
            needs = ", ".join(GROUP_OF[features[rarest]].signals)
            needs += ", and a baseline" if GROUP_OF[features[rarest]].calibrated else ""
            raise MonitorError(
                f'No labelled window of {name} has all the features. The rarest is "'
                f'{features[rarest]}", which needs: {needs}. Take such features out of the recipe.'
            )
    usable = labelled.examples.where(labelled.examples.usable)
    for index, name in enumerate(labelled.classes):
        if (people := len(np.unique(usable.person[usable.y == index]))) < 2:
            raise MonitorError(
                f'The class "{name}" needs usable windows from at least 2 people; found {people}. '
                f"Record more, or move `cuts`, which are now {list(cuts)} for {label}."
            )
