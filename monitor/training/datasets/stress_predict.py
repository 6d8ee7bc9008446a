"""Iqbal et al.: 35 people with an E4, in a Stroop test, an interview and hyperventilation."""

from pathlib import Path

from monitor.contract.cards import Credit
from monitor.training.datasets.labelled_e4 import labelled_visits
from monitor.training.visits import LabelledVisit

FOLDER = "wrist/stress-predict"
CREDIT = Credit(
    name="Stress-Predict",
    credit="Iqbal et al. (2022), Stress Monitoring Using Wearable Sensors: A Pilot Study and "
    "Stress-Predict Dataset, doi:10.3390/s22218135; also doi:10.1007/s40846-022-00700-z",
    licence="MIT, copyright 2022 Talha Iqbal",
)
NO_RESTING_START = ("S01",)  # did the Stroop test first


def visits(folder: Path) -> list[LabelledVisit]:
    return labelled_visits(folder, left_out=NO_RESTING_START)
