"""Ratings that were taken outside the monitor, such as on paper."""

import logging
from math import isnan
from pathlib import Path

from pydantic import ValidationError

from monitor.errors import MonitorError, describe
from monitor.markers import Marker
from monitor.sources.tables import Row, read_table
from monitor.training.datasets import marked
from monitor.training.datasets.visits import Phase

log = logging.getLogger(__name__)


class RatingTable:
    """A row rates a participant's `trial`, `phase`, or the time from `start_s` to `end_s`.

    `recording` names the file, where a participant has several that would fit.
    """

    def __init__(self, path: Path) -> None:
        self._table = table = read_table(path, ["participant"])
        if marked.RATINGS.keys().isdisjoint(table.columns):
            raise MonitorError(f"{path} needs a column of ratings: {', '.join(marked.RATINGS)}.")
        self._rows: dict[str, list[tuple[Row, dict[str, float]]]] = {}
        for row in table.rows:
            if labels := self._labels(row):
                self._rows.setdefault(marked.key(row.cells["participant"]), []).append(
                    (row, labels)
                )
        self._used: dict[int, Path] = {}  # by line

    def _fault(self, row: Row, text: str) -> MonitorError:
        return MonitorError(f"{self._table.name}, line {row.line}: {text}.")

    def _labels(self, row: Row) -> dict[str, float]:
        given = {
            name: self._table.number(row, name) for name in marked.RATINGS if name in row.cells
        }
        given = {name: value for name, value in given.items() if not isnan(value)}
        try:
            Marker.model_validate({"event": "rating", **given})  # it knows the scales
        except ValidationError as error:
            raise self._fault(row, describe(error)) from None
        return {marked.RATINGS[name]: value for name, value in given.items()}

    def rated(self, recording: Path, person: str, markers: marked.Markers) -> list[Phase]:
        named = {"trial": marked.trials(markers), "phase": marked.phases(markers)}
        found: dict[tuple[float, float], dict[str, float]] = {}
        for row, labels in self._rows.get(marked.key(person), []):
            if row.cells.get("recording", "") not in ("", recording.stem, recording.name):
                continue
            if stretch := self._stretch(row, named):
                if (other := self._used.setdefault(row.line, recording)) != recording:
                    both = f"it fits both {other} and {recording}"
                    raise self._fault(row, f"{both}. Name one in a column `recording`")
                known = found.setdefault((stretch.start_s, stretch.end_s), {})
                if any(known.setdefault(name, value) != value for name, value in labels.items()):
                    raise self._fault(row, "an earlier line rates the same stretch otherwise")
        return [Phase(*edges_s, labels=labels) for edges_s, labels in found.items()]

    def _stretch(self, row: Row, named: dict[str, list[Phase]]) -> Phase | None:
        if row.cells.get("start_s") and "end_s" in row.cells:
            start_s, end_s = (self._table.number(row, name) for name in ("start_s", "end_s"))
            if not start_s < end_s:
                raise self._fault(row, "start_s must be less than end_s")
            return Phase(start_s, end_s)
        for column, stretches in named.items():
            if name := row.cells.get(column):
                fits = [one for one in stretches if marked.key(one.name) == marked.key(name)]
                if len(fits) > 1:
                    twice = f'the recording has the {column} "{name}" {len(fits)} times'
                    raise self._fault(row, f"{twice}. Give start_s and end_s")
                return fits[0] if fits else None
        raise self._fault(row, "say what was rated, in `trial`, `phase`, or `start_s` and `end_s`")

    def check(self) -> None:
        """Call it once every recording has been seen."""
        if not self._used:
            raise MonitorError(
                f"No line of {self._table.name} fits a recording. Its participants, trials and "
                "phases must be named as they were when recorded."
            )
        lines = sorted(row.line for rows in self._rows.values() for row, _ in rows)
        if unused := [str(line) for line in lines if line not in self._used]:
            log.warning(
                "%d lines of %s fit no recorded participant, trial or phase: %s.",
                len(unused),
                self._table.name,
                ", ".join(unused[:10]) + ", ..." * (len(unused) > 10),
            )
