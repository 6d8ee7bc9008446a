"""The public data sets that a recipe may name. A new one takes a loader and a row here."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import AfterValidator

from monitor.contract.cards import Credit
from monitor.training.datasets import (
    case,
    ceap,
    hku956,
    non_eeg,
    office_tasks,
    physionet,
    stress_predict,
)
from monitor.training.datasets.late_starts import late_starts
from monitor.training.recipe import Job
from monitor.training.rows import Rows, engine_rows
from monitor.training.visits import LabelledVisit

LEARNING, ALARMS, TRANSFER = "learning", "counting false alarms", "checking felt arousal"


class PublicSet(NamedTuple):
    folder: str
    credit: Credit
    visits: Callable[[Path], Sequence[LabelledVisit]]
    uses: Sequence[str] = (LEARNING, ALARMS, TRANSFER)
    rated: Callable[[Rows, Path], Rows] | None = None  # adds ratings that are not by phase


PUBLIC_SETS = {
    "physionet": PublicSet(physionet.FOLDER, physionet.CREDIT, physionet.visits),
    "physionet-cycling": PublicSet(
        physionet.FOLDER, physionet.CREDIT, physionet.cycling, [LEARNING, ALARMS]
    ),
    "stress-predict": PublicSet(
        stress_predict.FOLDER, stress_predict.CREDIT, stress_predict.visits
    ),
    "office-tasks": PublicSet(office_tasks.FOLDER, office_tasks.CREDIT, office_tasks.visits),
    "non-eeg": PublicSet(non_eeg.FOLDER, non_eeg.CREDIT, non_eeg.visits),
    "case": PublicSet(case.FOLDER, case.CREDIT, case.visits, [LEARNING], case.rated),
    "ceap": PublicSet(ceap.FOLDER, ceap.CREDIT, ceap.visits, [LEARNING], ceap.rated),
    "hku956": PublicSet(hku956.FOLDER, hku956.CREDIT, hku956.visits, [TRANSFER]),
}


def _serving(use: str, name: str) -> str:
    if name not in (names := [key for key, one in PUBLIC_SETS.items() if use in one.uses]):
        raise ValueError(f"the data sets for {use} are {', '.join(names)}")
    return name


LearningSet = Annotated[str, AfterValidator(partial(_serving, LEARNING))]
AlarmSet = Annotated[str, AfterValidator(partial(_serving, ALARMS))]
TransferSet = Annotated[str, AfterValidator(partial(_serving, TRANSFER))]


def public_rows(name: str, kind: str, features: Sequence[str], job: Job, cut: bool = False) -> Rows:
    """A set's windows. Its name goes before each person's, since two sets may both have an S02."""
    public = PUBLIC_SETS[name]
    folder = job.dataset(public.folder)
    visits = public.visits(folder)
    rows = engine_rows(list(late_starts(visits)) if cut else visits, kind, features, job)
    rows = public.rated(rows, folder) if public.rated else rows
    return replace(rows, person=np.char.add(f"{public.credit.name} ", rows.person))
