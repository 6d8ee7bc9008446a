"""CSV files that are safe to open in a spreadsheet and private to their owner."""

import csv
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def cell(value: Any) -> Any:
    """NaN is left empty. Text that a spreadsheet would run as a formula gets a leading `'`."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value
    if isinstance(value, list):
        return cell("+".join(value))
    return None if value != value else value


class CsvFile:
    def __init__(self, file: IO[str], columns: Sequence[str]) -> None:
        self.columns = columns
        self._writer = csv.writer(file, lineterminator="\n")
        self.write([columns])

    def write(self, rows: Iterable[Iterable[Any]]) -> None:
        self._writer.writerows(map(cell, row) for row in rows)


@contextmanager
def csv_file(path: Path, columns: Sequence[str]) -> Iterator[CsvFile]:
    """The file takes its name only once it is whole."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        scratch.touch(mode=0o600)
        with scratch.open("w", encoding="utf-8", newline="") as file:
            yield CsvFile(file, columns)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
