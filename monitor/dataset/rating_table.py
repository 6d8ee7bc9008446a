"""Ratings and phases that were noted outside the monitor, such as on paper."""

import logging
import re
from collections.abc import Iterator
from difflib import get_close_matches
from math import inf, isfinite, isnan
from pathlib import Path, PureWindowsPath

from pydantic import ValidationError

from monitor.contract.markers import Marker
from monitor.dataset import epochs
from monitor.dataset.epochs import Phase
from monitor.dataset.names import key
from monitor.errors import MonitorError, describe
from monitor.store.delimited import Row, TextTable, read_table
from monitor.store.questionnaires import PERSON_COLUMNS

STRESS_RATINGS = ("stress_rating", "self_report")
_HEADER_NAMES = (*PERSON_COLUMNS, "recording", "trial", "phase", "start_s", "start_unix")
_MISSPELT = 0.9  # difflib's ratio: one slip in a name, but not `stressor` for `stress`

log = logging.getLogger(__name__)


def is_rating(label: str) -> bool:
    """Whether a label is a rating: the papers' own, or `*_rating` or `self_report` on any scale."""
    own = label == "self_report" or label.endswith("_rating")
    return own or label in epochs.EMOTION_RATINGS or label.startswith("tlx_")


def label_columns(table: TextTable) -> dict[str, str]:
    """The label in each column. A `stress` of only 0 and 1 marks stressors, and is no rating."""
    labels = {name: name for name in table.columns if is_rating(name)}
    absent = [name for name in epochs.RATINGS if name not in table.columns]
    for name in table.columns:
        if name not in labels and (meant := get_close_matches(name, absent, 1, _MISSPELT)):
            log.warning("%s: `%s` is not read as a rating. Is it `%s`?", table.name, name, *meant)
    if "stress" in table.columns:
        values = {table.number(row, "stress") for row in table.rows}
        is_class = all(isnan(value) or value in (0, 1) for value in values)
        if not is_class and "stress_rating" in labels:
            raise MonitorError(f"{table.name} has ratings in both `stress` and `stress_rating`.")
        labels["stress"] = "stress" if is_class else "stress_rating"
    return labels


def read_labels(table: TextTable, row: Row, columns: dict[str, str]) -> dict[str, float]:
    given = {label: table.number(row, column) for column, label in columns.items()}
    given = {label: value for label, value in given.items() if isfinite(value)}
    fields = {name: given.get(label) for name, label in epochs.RATINGS.items()}
    try:
        Marker.model_validate({"event": "rating", **fields})  # it knows the scales
    except ValidationError as error:
        raise MonitorError(
            f"{table.name}, line {row.line}: {describe(error)}. "
            "For another scale, give the column a name of your own that ends in _rating."
        ) from None
    return given


def person_column(table: TextTable) -> str | None:
    return next((name for name in PERSON_COLUMNS if name in table.columns), None)


class RatingTable:
    """A table whose rows rate a `trial`, a `phase`, or the time from `start_s` or `start_unix` on.

    With both times and a `phase`, a row also says when that phase was. `recording` names the file,
    where a participant has several that would fit.
    """

    def __init__(self, path: Path) -> None:
        self._table = table = read_table(path, _HEADER_NAMES)
        columns, self._person = label_columns(table), person_column(table)
        timed = "phase" in table.columns and {"start_s", "start_unix"} & set(table.columns)
        if not (columns or timed):
            raise MonitorError(
                f"{path} needs a column of ratings ({', '.join(epochs.RATINGS)}), or `phase` with "
                "`start_s` and `end_s`."
            )
        self._rows: dict[tuple[str, str], list[tuple[Row, dict[str, float]]]] = {}
        for row in table.rows:
            if (labels := read_labels(table, row, columns)) or (timed and row.cells["phase"]):
                whose = row.cells.get(self._person or "", ""), row.cells.get("recording", "")
                self._rows.setdefault(whose, []).append((row, labels))
        self._used: dict[int, Path] = {}  # by line

    def _fault(self, row: Row, text: str) -> MonitorError:
        return MonitorError(f"{self._table.name}, line {row.line}: {text}.")

    def rated(
        self,
        recording: Path,
        person: str | None,
        markers: epochs.Markers,
        unix_at_zero: float | None = None,
        end_s: float = inf,
    ) -> list[Phase]:
        """The stretches that rows give for a recording. Only phases with times have names."""
        named: dict[tuple[str, str], list[Phase]] = {}
        for column, find in (("trial", epochs.trials), ("phase", epochs.phases)):
            for one in find(markers):
                named.setdefault((column, key(one.name)), []).append(one)
        found: dict[tuple[float, float, str], dict[str, float]] = {}
        for row, labels in self._rows_for(recording, person):
            stretch = self._stretch(row, named, unix_at_zero)
            if stretch and stretch.end_s > 0 and stretch.start_s < end_s:
                if (other := self._used.setdefault(row.line, recording)) != recording:
                    both = f"it fits both {other} and {recording}"
                    raise self._fault(row, f"{both}. Name one in a column `recording`")
                known = found.setdefault((stretch.start_s, stretch.end_s, stretch.name), {})
                if any(known.setdefault(name, value) != value for name, value in labels.items()):
                    raise self._fault(row, "an earlier line rates the same stretch otherwise")
        return [Phase(*stretch, labels=labels) for stretch, labels in found.items()]

    def person_in(self, recording: Path) -> str | None:
        """Whose lines `rated` took for a recording that names nobody itself."""
        people = {
            key(person): person
            for (person, _), rows in self._rows.items()
            if person and any(self._used.get(row.line) == recording for row, _ in rows)
        }
        if len(people) > 1:
            raise MonitorError(
                f"In {self._table.name}, {recording} could be of {' or '.join(people.values())}. "
                "Name each line's file in a column `recording`."
            )
        return next(iter(people.values()), None)

    def _rows_for(self, path: Path, person: str | None) -> Iterator[tuple[Row, dict[str, float]]]:
        for (whose, file), rows in self._rows.items():
            if person and whose and key(whose) != key(person):
                continue
            if file:
                # A file that was renamed or moved is still known by its clock.
                timed = "start_unix" in self._table.columns
                fits = _is_file(file, path) or (timed and _names(PureWindowsPath(file).stem, path))
            else:
                fits = bool(person) or not whose or _names(whose, path)
            yield from rows if fits else ()

    def _stretch(
        self, row: Row, named: dict[tuple[str, str], list[Phase]], unix_at_zero: float | None
    ) -> Phase | None:
        for unit, zero in (("s", 0.0), ("unix", unix_at_zero)):
            if row.cells.get(f"start_{unit}") and f"end_{unit}" in row.cells:
                start, end = (self._table.number(row, f"{e}_{unit}") for e in ("start", "end"))
                if not start < end:
                    raise self._fault(row, f"start_{unit} must be less than end_{unit}")
                name = "" if row.cells.get("trial") else row.cells.get("phase", "")
                return None if zero is None else Phase(start - zero, end - zero, name)
        for column in ("trial", "phase"):
            if name := row.cells.get(column, ""):
                fits = named.get((column, key(name)), [])
                if len(fits) > 1:
                    twice = f'the recording has the {column} "{name}" {len(fits)} times'
                    raise self._fault(row, f"{twice}. Give start_s and end_s")
                return Phase(fits[0].start_s, fits[0].end_s) if fits else None
        raise self._fault(row, "say what was rated, in `trial`, `phase`, or `start_s` and `end_s`")

    def check(self) -> None:
        """Name the lines that fit no recording, once all have been seen."""
        if not self._used:
            raise MonitorError(
                f"No line of {self._table.name} fits a recording. Its participants, trials and "
                "phases must be named as they were when recorded; for other people's files, name "
                "the file in a column `recording`."
            )
        lines = sorted(row.line for rows in self._rows.values() for row, _ in rows)
        if unused := [str(line) for line in lines if line not in self._used]:
            log.warning(
                "%d lines of %s fit no recorded participant, trial or phase: %s.",
                len(unused),
                self._table.name,
                ", ".join(unused[:10]) + ", ..." * (len(unused) > 10),
            )


def _is_file(name: str, path: Path) -> bool:
    """Whether `name` is the end of the path, with or without its extension."""
    parts = PureWindowsPath(name.casefold()).parts  # it takes either kind of slash
    spellings = (Path(str(p).casefold()).parts for p in (path, path.parent / path.stem))
    return any(spelling[-len(parts) :] == parts for spelling in spellings)


def _names(name: str, path: Path) -> bool:
    """Whether `name` is a whole word in the file's name, or is its folder's name."""
    word = re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", path.stem, re.IGNORECASE)
    return bool(word) or key(name) in map(key, (path.stem, path.parent.name))
