"""The phases of the public stress sets: reading a `phases.csv`, and finding the baseline."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from monitor.errors import MonitorError
from monitor.training.visits import Phase

BASELINE_S = 180.0  # the start of the first rest is the baseline, and is not scored


def table_rows(path: Path) -> list[dict[str, str]]:
    if not path.is_file():
        raise MonitorError(f"{path} is missing. Unpack the data set again.")
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def phases_by_person(folder: Path, stress: Mapping[str, int]) -> dict[str, list[Phase]]:
    """Each person's phases that `stress` has a label for."""
    people: dict[str, list[Phase]] = {}
    for row in table_rows(folder / "phases.csv"):
        if (name := row["phase"]) in stress and row["start_s"] and row["end_s"]:
            span_s = float(row["start_s"]), float(row["end_s"])
            people.setdefault(row["person"], []).append(
                Phase(*span_s, name, {"stress": stress[name]})
            )
    return people


def resting_start(phases: Sequence[Phase]) -> tuple[float, float] | None:
    """The stretch that serves as the baseline, if the person rested while being recorded."""
    for rest in phases:
        if not rest.labels["stress"] and rest.end_s > 0:
            start_s = max(rest.start_s, 0.0)
            return start_s, min(start_s + BASELINE_S, rest.end_s)
    return None
