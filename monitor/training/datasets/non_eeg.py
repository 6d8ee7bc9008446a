"""Birjandtalab et al.: 20 people with wrist EDA and an oximeter, who rest between tasks."""

from functools import partial
from pathlib import Path

import numpy as np

from monitor.contract.cards import Credit
from monitor.contract.streams import Recording
from monitor.dataset.arrays import recording_of
from monitor.training.datasets.phase_table import phases_by_person, resting_start
from monitor.training.datasets.sampled import sampled
from monitor.training.visits import LabelledVisit

FOLDER = "wrist/non-eeg"
CREDIT = Credit(
    name="Non-EEG",
    credit="Birjandtalab, Cogan, Pouyan and Nourani (2016), A Non-EEG Biosignals Dataset for "
    "Assessment and Visualization of Neurological Status, doi:10.1109/SiPS.2016.27",
    licence="ODC-By 1.0",
)
# The treadmill has no label, and neither has the film, which cannot be told from rest.
STRESS = {"Relax": 0, "CognitiveStress": 1}


def visits(folder: Path) -> list[LabelledVisit]:
    found = []
    for person, phases in phases_by_person(folder, STRESS).items():
        files = [folder / f"{person}_{device}.csv" for device in ("wrist_8hz", "oximeter_1hz")]
        read = partial(_recording, *files)
        found.append(LabelledVisit(person, files, phases, resting_start(phases), read))
    return found


def _recording(wrist_file: Path, oximeter_file: Path) -> Recording:
    wrist, oximeter = (
        np.loadtxt(file, delimiter=",", skiprows=1) for file in (wrist_file, oximeter_file)
    )
    signals = {
        "eda": sampled(wrist[:, 4], 8),
        "motion": sampled(wrist[:, :3], 8),
        "heart_rate": sampled(oximeter[:, 1], 1),
    }
    return recording_of(wrist_file.stem, signals)
