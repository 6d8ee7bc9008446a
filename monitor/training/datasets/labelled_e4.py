"""E4 exports beside a `labels.csv` of phases, the layout of two public stress sets."""

from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

from monitor.training.datasets.phase_table import resting_start, table_rows
from monitor.training.visits import LabelledVisit, Phase

RATING_SCALE = 2.0  # from 0-10 to the 0-20 of `stress_rating`


def labelled_visits(folder: Path, left_out: Collection[str]) -> list[LabelledVisit]:
    people: dict[str, list[dict[str, str]]] = {}
    for row in table_rows(folder / "labels.csv"):
        people.setdefault(row["subject"], []).append(row)
    return [_visit(folder, name, rows) for name, rows in people.items() if name not in left_out]


def _visit(folder: Path, person: str, rows: list[dict[str, str]]) -> LabelledVisit:
    exports = list(dict.fromkeys(folder / row["recording"] for row in rows))
    zero = min(start_unix(export) for export in exports)
    phases = []
    for row in rows:
        labels = {"stress": float(row["stress"])}
        if row["self_report"]:
            labels["stress_rating"] = RATING_SCALE * float(row["self_report"])
        start_s, end_s = float(row["start_unix"]) - zero, float(row["end_unix"]) - zero
        phases.append(Phase(start_s, end_s, row["phase"], labels))
    return LabelledVisit(person, exports, phases, resting_start(phases))


def start_unix(export: Path) -> float:
    with (export / "EDA.csv").open(encoding="utf-8") as file:
        return unix(file.readline())


def unix(text: str) -> float:
    """Unix time, from a number or from a date in UTC."""
    if ":" in text:
        return datetime.fromisoformat(text.strip()).replace(tzinfo=UTC).timestamp()
    return float(text)
