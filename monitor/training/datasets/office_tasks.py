"""Zaman et al.: 45 people with an E4, who rest, write for an hour and then give a presentation."""

from functools import partial
from pathlib import Path

import numpy as np

from monitor.contract.cards import Credit
from monitor.contract.streams import Recording
from monitor.dataset.arrays import recording_of
from monitor.training.datasets.phase_table import phases_by_person, resting_start
from monitor.training.datasets.sampled import sampled
from monitor.training.visits import LabelledVisit

FOLDER = "wrist/office-tasks"
CREDIT = Credit(
    name="Office Tasks 2019",
    credit="Zaman, Wesley, Blank, Pavlidis and others (2019), Office Tasks 2019, "
    "doi:10.17605/OSF.IO/ZD2TN",
    licence="CC0 1.0",
)
# Writing and the Stroop test have no label: they are work, but raise neither signal.
STRESS = {"rest": 0, "relax_video": 0, "presentation": 1}
COUNTS_PER_G = 64


def visits(folder: Path) -> list[LabelledVisit]:
    found = []
    for person, phases in phases_by_person(folder, STRESS).items():
        file = folder / f"{person}.npz"
        with np.load(file) as arrays:
            wore_a_band = "eda" in arrays
        if wore_a_band:
            read = partial(_recording, file)
            found.append(LabelledVisit(person, [file], phases, resting_start(phases), read))
    return found


def _recording(file: Path) -> Recording:
    with np.load(file) as arrays:
        signals = {
            "eda": sampled(arrays["eda"], 4),
            "bvp": sampled(arrays["bvp_d2"].astype(np.int64).cumsum().cumsum() / 10, 64),
            "motion": sampled(arrays["acc"].T / COUNTS_PER_G, 32),
        }
    return recording_of(file.stem, signals)
