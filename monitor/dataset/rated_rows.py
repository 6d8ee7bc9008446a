"""A table with a row for each rated trial, as `export` or another lab wrote it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from monitor.dataset import table
from monitor.dataset.epochs import key
from monitor.dataset.rating_table import label_columns, person_column, read_labels
from monitor.dataset.records import COLUMN_OF, PRACTICE, Labels
from monitor.dataset.table import Table
from monitor.errors import MonitorError
from monitor.inputs.files.e4_export import signal_of
from monitor.inputs.files.formats import TABLE_ENDINGS
from monitor.inputs.files.gazepoint_csv import is_gazepoint
from monitor.store import delimited
from monitor.store.questionnaires import PERSON_COLUMNS

_TEXTS = ("source", "trial", "phase", "emotion", "stimulus")
_COUNTERS = ("_id", "_no", "_number")  # of columns that name things, though they hold numbers


def is_table(path: Path) -> bool:
    """As against a recording that is saved as text."""
    if not path.is_file() or path.suffix.lower() not in TABLE_ENDINGS:
        return False
    return not (signal_of(path) or is_gazepoint(path))


def read_rated_rows(path: Path, renamed: Mapping[str, str], labels: Labels) -> Table:
    """`renamed` gives our name for some of the table's columns."""
    found = _renamed(delimited.read_table(path, [*PERSON_COLUMNS, *renamed]), renamed)
    person, columns = person_column(found), label_columns(found)
    if not person or not set(columns.values()) - {"stress"}:
        raise MonitorError(
            f"{path} needs the column `participant`, and one of ratings such as `felt_valence`, "
            "`stress` or `mood_rating`. Say which is which with --column OURS=THEIRS."
        )
    if not found.rows:
        raise MonitorError(f"{path} has no rows under its header.")
    rows, spellings = [], dict[str, str]()
    for row in found.rows:
        if not (name := row.cells[person] or row.cells.get("recording")):
            raise MonitorError(f"{path}, line {row.line}, names no participant.")
        given = {COLUMN_OF.get(k, k): x for k, x in read_labels(found, row, columns).items()}
        words = {column: key(row.cells.get(column, "")) for column in _TEXTS}
        words["person"] = spellings.setdefault(key(name), name)
        rows.append(words | {"practice": words["trial"].startswith(PRACTICE)} | given)
    result = table.from_rows(rows)
    for name in found.columns:
        if (
            name
            and name not in (person, "recording", *_TEXTS, *columns)
            and not name.endswith(_COUNTERS)
        ):
            result |= _numbers(found, name)
    return _with_traits(result, labels)


def _renamed(found: delimited.TextTable, renamed: Mapping[str, str]) -> delimited.TextTable:
    for theirs, ours in renamed.items():
        if theirs not in found.columns:
            raise MonitorError(f"{found.name} has no column `{theirs}`.")
        if ours in found.columns and ours not in renamed:
            raise MonitorError(f"{found.name} has a column `{ours}` already.")
    rows = [
        delimited.Row(row.line, {renamed.get(name, name): text for name, text in row.cells.items()})
        for row in found.rows
    ]
    return replace(found, columns=tuple(renamed.get(n, n) for n in found.columns), rows=rows)


def _numbers(found: delimited.TextTable, name: str) -> Table:
    """Nothing for a column of words. A word among numbers is a fault."""
    values, faults = [], []
    for row in found.rows:
        try:
            values.append(found.number(row, name))
        except MonitorError as error:
            faults.append(error)
    if faults and np.isfinite(values).sum() > len(faults):
        raise faults[0]
    return {} if faults else {name: np.array(values)}


def _with_traits(rows: Table, labels: Labels) -> Table:
    if labels.traits is None:
        return rows
    labels.check_people(set(rows["person"]))
    own = (labels.traits.get(key(person), {}) for person in rows["person"])
    traits = table.from_rows([{f"trait_{k}": x for k, x in scores.items()} for scores in own])
    return {name: v for name, v in rows.items() if not name.startswith("trait_")} | traits
