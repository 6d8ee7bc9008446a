"""A workbook's first sheet, or a CSV file, as a block of numbers under an optional header."""

import re
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from monitor.contract.streams import Floats
from monitor.errors import MonitorError
from monitor.store import delimited


class Sheet(NamedTuple):
    header: list[str]  # folded; empty if there is none
    values: Floats


def read_sheet(path: Path) -> Sheet:
    """Read a file's numbers. The header is the last row before the numbers begin."""
    rows = _workbook(path) if path.suffix.lower() == ".xlsx" else _text(path)
    first = next((i for i, row in enumerate(rows) if all(map(_is_number, row))), None)
    if first is None:
        raise MonitorError(f"{path} has no row of numbers.")
    header = [delimited.fold(cell) for cell in rows[first - 1]] if first else []
    width = max(len(header), *map(len, rows[first:]))
    block = [row + ["nan"] * (width - len(row)) for row in rows[first:]]
    try:
        return Sheet(header, np.array(block, dtype=np.float64))
    except ValueError:  # not every cell is a plain number
        try:
            return Sheet(header, np.array([[_number(cell) for cell in row] for row in block]))
        except ValueError as error:
            raise MonitorError(f"{path}: {error}.") from None


def _number(cell: str) -> float:
    """A cell's number; for a task's name, such as T2, the task's."""
    word = cell.lower()
    return np.nan if word == "unknown" else delimited.to_number(re.sub(r"^(t|task) ?", "", word))


def _is_number(cell: str) -> bool:
    try:
        _number(cell)
    except ValueError:
        return False
    return True


def _text(path: Path) -> list[list[str]]:
    with delimited.open_text(path) as file:
        lines = [line for piece in delimited.read_lines(file, str(path)) for line in piece.lines]
    last = next((line for line in reversed(lines) if line.strip()), "")
    separator = next((mark for mark in ";\t" if mark in last), ",")
    return [
        cells for _, cells in delimited.split_rows(delimited.Lines(1, lines), separator, str(path))
    ]


def _workbook(path: Path) -> list[list[str]]:
    try:
        cells = pd.read_excel(path, header=None, dtype=str, na_filter=False, engine="openpyxl")
    except (BadZipFile, KeyError):
        raise MonitorError(f"{path} is not an Excel workbook.") from None
    return [row for row in cells.map(str.strip).to_numpy().tolist() if any(row)]
