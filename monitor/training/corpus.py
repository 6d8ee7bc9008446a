"""The part of a recipe that says what to learn from, and the classes that its labels fall into."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator
from scipy.special import ndtr

from monitor.config.section import LocalPath, Section
from monitor.contract.cards import LEVEL_CLASSES, STRESS_CLASSES, VALENCE_CLASSES, Card
from monitor.contract.streams import Bools, Floats, Ints
from monitor.engine.ratings import CLASS_CUTS
from monitor.errors import MonitorError
from monitor.inputs.camera.points68 import GEOMETRY
from monitor.sensors.catalog import BUILT_IN, GROUP_OF, Catalog
from monitor.sensors.face.sensor import ACTION_UNIT_FEATURES, EXPRESSION_FEATURES
from monitor.sensors.wrist.features import PAPER_FEATURES
from monitor.training.datasets import affec, empathic_school
from monitor.training.datasets.public import PUBLIC_SETS, LearningSet, public_rows
from monitor.training.datasets.recordings import OwnRecordings, own_card, own_rows
from monitor.training.recipe import Job
from monitor.training.rows import Rows, check_features, engine_rows
from monitor.training.scores import Fold, Names, trivial_classes

OWN = "own recordings"
STRESS_CUTS = (6.7, 13.4)  # the stress paper's, on its scale of 0 to 20

OneOrMore = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
FEATURE_SETS: dict[str, Sequence[str]] = {
    "paper-wrist": PAPER_FEATURES,
    "paper-expressions": EXPRESSION_FEATURES,
    "paper-action-units": ACTION_UNIT_FEATURES,
    # All that EmpathicSchool's 68 flat points can show.
    "flat-action-units": [n for n in ACTION_UNIT_FEATURES if n.startswith(tuple(GEOMETRY))],
}


def feature_names(asked: Sequence[str], catalog: Catalog = BUILT_IN) -> list[str]:
    """A forest's features, from names, patterns such as "eda_*", and `FEATURE_SETS`."""
    names: list[str] = []
    groups = catalog.group_of
    for entry in asked:
        matches = [n for n, group in groups.items() if fnmatchcase(n, entry) and not group.steps]
        names += FEATURE_SETS.get(entry) or matches or [entry]
    check_features(names, catalog)
    for name in names:
        if groups[name].steps:
            raise MonitorError(f'"{name}" is a sequence, which only the method "network" can read.')
    return list(dict.fromkeys(names))


def class_shares(mean: Floats, sd: Floats | float, cuts: Sequence[float]) -> Floats:
    """How much of a normal curve around each mean falls into each class."""
    edges = np.array([-np.inf, *cuts, np.inf])[:, None]
    return np.diff(ndtr((edges - mean) / sd).T)


class Labelled(NamedTuple):
    """The windows that have a class for one label, whether or not a model could answer them."""

    label: str
    rows: Rows
    y: Ints
    source: Names  # the data set
    classes: Sequence[str]
    cuts: Sequence[float]

    @property
    def advice(self) -> str:
        return f"Record more, or move `cuts`, which are now {list(self.cuts)} for {self.label}."

    def rivals(self, folds: Sequence[Fold]) -> dict[str, Ints]:
        return trivial_classes(self.y, folds, self.rows.t, self.rows.stimulus)


class Corpus(Section):
    """What a forest or a network learns from."""

    data: Annotated[list[LearningSet], OneOrMore] = Field([])
    affec: LocalPath | None = None  # the folder that the download was unpacked into
    empathic_school: LocalPath | None = None
    recordings: OwnRecordings | None = None
    classes: Literal[2, 3] = 2  # of stress
    cuts: list[float] | None = Field(None, min_length=1, max_length=2)  # a cut ends a class

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if not (self.data or self.affec or self.empathic_school or self.recordings):
            raise ValueError(
                "name what to learn from: `data`, `affec`, `empathic_school` or [recordings]"
            )
        if any(low >= high for low, high in pairwise(self.cuts or ())):
            raise ValueError("`cuts` must rise")
        return self

    def rows(self, kind: str, features: Sequence[str], job: Job) -> dict[str, Rows]:
        """Each data set's windows, by its name."""
        sets = {OWN: own_rows(self.recordings, kind, features, job)} if self.recordings else {}
        if self.affec:
            sets["affec"] = affec.rated_rows(self.affec, features, job)
        if self.empathic_school:
            visits = empathic_school.visits(self.empathic_school)
            sets["empathic-school"] = engine_rows(visits, kind, features, job)
        return sets | {name: public_rows(name, kind, features, job) for name in self.data}

    def credited(self, card: Card, sets: dict[str, Rows]) -> Card:
        """The card, with the data and the people that its model learned from."""
        credits = [PUBLIC_SETS[name].credit for name in self.data]
        credits += [affec.CREDIT] if self.affec else []
        credits += [empathic_school.CREDIT] if self.empathic_school else []
        card = card.model_copy(update={"data": list(dict.fromkeys(credits))})
        return own_card(card, sets[OWN]) if OWN in sets else card

    def labelled(self, sets: dict[str, Rows], label: str, features: Sequence[str]) -> Labelled:
        """The windows with a class of "stress", or of a rating such as "felt_arousal"."""
        rows = Rows.joined(list(sets.values()))
        source = np.repeat(list(sets), [len(part) for part in sets.values()])
        classes, cuts = self._scale(label)
        rating = rows.label("stress_rating" if label == "stress" else label)
        y, known = np.searchsorted(cuts, rating), np.isfinite(rating)
        if label == "stress":
            by_phase = np.isfinite(rows.label("stress")) & (len(classes) == 2)
            y, known = np.where(by_phase, rows.label("stress"), y), known | by_phase
            # The task is a rated window's stimulus. Where it defines the class, it is no rival.
            task = np.where(rows.stimulus == "", rows.phase, rows.stimulus)
            rows = replace(rows, stimulus=np.where(by_phase, "", task))
        for name in sets:
            _check_usable(rows, known & (source == name), name, label, features)
        y = y[known].astype(np.int64)
        return Labelled(label, rows.where(known), y, source[known], classes, cuts)

    def _scale(self, label: str) -> tuple[Sequence[str], Sequence[float]]:
        classes: Sequence[str] = VALENCE_CLASSES if label.endswith("valence") else LEVEL_CLASSES
        cuts: Sequence[float] = CLASS_CUTS
        if label == "stress":
            classes = STRESS_CLASSES if self.classes == 2 else LEVEL_CLASSES
            cuts = STRESS_CUTS[: self.classes - 1]
        if self.cuts and len(self.cuts) != len(cuts):
            raise MonitorError(f"For {len(classes)} classes, `cuts` must list {len(cuts)}.")
        return classes, self.cuts or cuts


def _check_usable(rows: Rows, among: Bools, name: str, label: str, features: Sequence[str]) -> None:
    if not among.any():
        raise MonitorError(
            f"No window of {name} has a label for {label}. A window must lie wholly inside a "
            "rated period or a listed phase; see docs/training.md."
        )
    if not rows.usable(features)[among].any():
        rarest = min(features, key=lambda feature: rows.usable([feature])[among].sum())
        needs = "its signal, and a number from your function"
        if group := GROUP_OF.get(rarest):
            needs = ", ".join(group.signals) or "brightness"
            needs += ", and a baseline" * group.calibrated
        raise MonitorError(
            f'No labelled window of {name} has all the features. The rarest is "{rarest}", '
            f"which needs: {needs}. Take such features out of the recipe."
        )
