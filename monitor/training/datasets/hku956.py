"""HKU956: wrist EDA of 30 people, who rated each song they heard.

It serves for checking only. Its plays have no times, so each person's are put
in order with a short silence between them.
"""

import csv
from functools import partial
from pathlib import Path

import numpy as np

from monitor.contract.cards import Credit
from monitor.contract.streams import Floats, Recording
from monitor.dataset.arrays import recording_of
from monitor.training.visits import LabelledVisit, Phase

FOLDER = "felt/hku956"
CREDIT = Credit(name="HKU956", credit="Hu, Li and Liu (2022)", licence="CC BY-NC 4.0")
RATE_HZ = 4
SILENCE_S = 10.0


def visits(root: Path) -> list[LabelledVisit]:
    with (root / "HKU956" / "3. AV_ratings.csv").open(encoding="utf-8-sig", newline="") as lines:
        ratings = {(row["participant_id"], row["song_no"]): row for row in csv.DictReader(lines)}
    found = []
    for folder in sorted(root.glob("HKU956/1. physiological_signals/*/EDA")):
        person, phases = folder.parent.name, []
        for number, (t, _) in _plays(folder).items():
            row = ratings[person, number]
            # From -10..10 to 1..9.
            labels = {
                f"felt_{s}": 5 + 0.4 * float(row[f"{s}_rating"]) for s in ("valence", "arousal")
            }
            phases.append(Phase(t[0], t[-1], f"play {number}", labels, row["song_id"]))
        found.append(LabelledVisit(person, [folder], phases, read=partial(_recording, folder)))
    return found


def _plays(folder: Path) -> dict[str, tuple[Floats, Floats]]:
    """Stamps and µS, by the play's number."""
    files = {file.name.partition("_")[0]: file for file in folder.glob("*.csv")}
    plays, start_s = {}, 0.0
    for number in sorted(files, key=int):
        eda_us = np.loadtxt(files[number], ndmin=1)
        plays[number] = start_s + np.arange(len(eda_us)) / RATE_HZ, eda_us
        start_s += len(eda_us) / RATE_HZ + SILENCE_S
    return plays


def _recording(folder: Path) -> Recording:
    t, eda_us = np.concatenate(list(_plays(folder).values()), axis=1)
    return recording_of(folder.parent.name, {"eda": (t, eda_us[:, None])})
