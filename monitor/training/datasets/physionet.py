"""Hongn et al.: 36 people with an E4, in timed mental tasks and short speeches, and cycling."""

from pathlib import Path

from monitor.contract.cards import Credit
from monitor.training.datasets.labelled_e4 import labelled_visits, start_unix, unix
from monitor.training.visits import LabelledVisit, Phase

FOLDER = "wrist/physionet-induced-stress"
CREDIT = Credit(
    name="PhysioNet induced stress",
    credit="Hongn, Bosch, Prado and Bonomini (2025), Wearable Device Dataset from Induced Stress "
    "and Structured Exercise Sessions, PhysioNet, doi:10.13026/zzf8-xv61",
    licence="ODC-By 1.0",
)
COVERED_SENSORS = ("f07",)  # wore the band in its charging dock


def visits(folder: Path) -> list[LabelledVisit]:
    return labelled_visits(folder, left_out=COVERED_SENSORS)


def cycling(folder: Path) -> list[LabelledVisit]:
    """The rides, from the first tag to the last, cool-down included. Nobody rested beforehand."""
    found = []
    for export in sorted((folder / "Wearable_Dataset" / "AEROBIC").iterdir()):
        lines = (export / "tags.csv").read_text(encoding="utf-8").splitlines()
        tags_s = [unix(line) - start_unix(export) for line in lines if line.strip()]
        if len(tags_s) > 1:
            ride = Phase(min(tags_s), max(tags_s), "cycling", {"stress": 0})
            found.append(LabelledVisit(export.name.partition("_")[0], [export], [ride]))
    return found
