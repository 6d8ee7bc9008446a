"""Traits from a person's BFI answers or scores, typed in or saved from a spreadsheet."""

import re
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from math import isnan
from pathlib import Path

from monitor.errors import MonitorError, validating
from monitor.sensors.context.traits import BFI_ITEMS, TRAITS, Traits, score_bfi
from monitor.store.delimited import Row, TextTable, fold, read_table

PERSON_COLUMNS = ("participant", "participant_id", "id", "subject", "person")
ITEM_COLUMNS = ("item", "question")
ANSWER_COLUMNS = ("answer", "response")
_ITEM_PREFIXES = ("bfi", "bfi_", "bfi44_", "item", "item_", "q", "q_", "")
# A survey form heads each column with the item's number and its wording.
_ITEM = re.compile(rf"(?:{'|'.join(_ITEM_PREFIXES)})0?(\d\d?)(?:[.,]0+|[.):]_?\D.*)?")
_HEADER_NAMES = (
    TRAITS[0],
    *ANSWER_COLUMNS,
    *(prefix + str(BFI_ITEMS) for prefix in _ITEM_PREFIXES),
    *PERSON_COLUMNS,
    TRAITS[0][0],
)


def traits_from_answers(answers: Sequence[float]) -> Traits:
    key = files("monitor.bundled_calibration") / "questionnaires" / "bfi-44.toml"
    return score_bfi(answers, tomllib.loads(key.read_text(encoding="utf-8")))


def traits_from_file(path: Path, participant: str | None = None) -> Traits:
    """Read traits from a row per person (44 answers or five sums), or per item and answer."""
    table = read_table(path, _HEADER_NAMES)
    rows = _own_rows(table, participant)
    item, answer = _column(table, ITEM_COLUMNS), _column(table, ANSWER_COLUMNS)
    if item and answer:
        return _scored(table, [(fold(row.cells[item]), row, answer) for row in rows])
    if len(rows) > 1:
        raise MonitorError(
            f"{path} has {len(rows)} rows that could be this person's, from line {rows[0].line}. "
            "Keep one for each person, and name them in a column `participant`."
        )
    if any(_ITEM.fullmatch(column) for column in table.columns):
        cells = [(column, rows[0], column) for column in table.columns if _ITEM.fullmatch(column)]
        return _scored(table, cells)
    return _sums(table, rows[0])


def _column(table: TextTable, names: Sequence[str]) -> str | None:
    return next((name for name in names if name in table.columns), None)


def _own_rows(table: TextTable, participant: str | None) -> list[Row]:
    rows, column = table.rows, _column(table, PERSON_COLUMNS)
    if column and participant:
        rows = [row for row in rows if row.cells[column].casefold() == participant.casefold()]
    if not rows:
        whose = f" whose `{column}` is {participant}" if table.rows else " under its header"
        raise MonitorError(f"{table.name} has no row{whose}.")
    return rows


def _scored(table: TextTable, cells: Sequence[tuple[str, Row, str]]) -> Traits:
    """Score `cells`: each is the item's name, and the row and column of its answer."""
    answers: dict[int, float] = {}
    for name, row, column in cells:
        number = int(match[1]) if (match := _ITEM.fullmatch(name)) else 0
        if number in answers or not 1 <= number <= BFI_ITEMS:
            raise MonitorError(
                f'{table.name}, line {row.line}: "{name[:40]}" is given twice, or is no item of '
                f"the BFI. Number the items from 1 to {BFI_ITEMS}, once each."
            )
        answers[number] = table.number(row, column)
    numbers = range(1, BFI_ITEMS + 1)
    if missing := [str(n) for n in numbers if n not in answers or isnan(answers[n])]:
        raise MonitorError(
            f"{table.name} has no answer to item {', '.join(missing)}. "
            "Fill in all of them, or give the five sums instead."
        )
    try:
        return traits_from_answers([answers[number] for number in numbers])
    except MonitorError as error:
        raise MonitorError(f"{table.name}: {error}") from None


def _sums(table: TextTable, row: Row) -> Traits:
    sums = {}
    for trait in TRAITS:
        if not (column := _column(table, (trait, trait[0]))):
            raise MonitorError(
                f"{table.name} has no column `{trait}`. It needs the five traits, the answers in "
                f"columns 1 to {BFI_ITEMS}, or the columns `item` and `answer`."
            )
        sums[trait] = table.number(row, column)
        if isnan(sums[trait]):
            raise MonitorError(f"{table.name}, line {row.line}, has no {trait}. Fill it in.")
    with validating(f"{table.name}, line {row.line}", "Give BFI-44 sums, not means."):
        return Traits(**sums)
