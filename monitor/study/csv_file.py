"""Files that are private to their owner, and CSV that is safe to open in a spreadsheet."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

SCRATCH_PATTERN = ".*.part"
# A spreadsheet set to another separator also starts a cell after a semicolon, tab or line break.
_FORMULA = re.compile(r'^(?=[\t\n])|(^|[;\t\n])(?=[ "]*[=+@-])')


def cell(value: Any) -> Any:
    """NaN is left empty. Text that a spreadsheet would run as a formula gets a leading `'`."""
    if isinstance(value, str):
        return _FORMULA.sub(r"\1'", value.replace("\r", "\n"))
    if isinstance(value, list):
        return cell("+".join(value))
    return None if value != value else value


class CsvFile:
    def __init__(self, file: IO[str], columns: Sequence[str]) -> None:
        self.columns = columns
        self._writer = csv.writer(file, lineterminator="\n")
        self.write([columns])

    def write(self, rows: Iterable[Iterable[Any]]) -> None:
        self.write_safe(map(cell, row) for row in rows)

    def write_safe(self, rows: Iterable[Iterable[Any]]) -> None:
        """For cells that are numbers, or have been through `cell`."""
        self._writer.writerows(rows)


def private_folder(path: Path) -> None:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)


@contextmanager
def private_file(path: Path) -> Iterator[IO[bytes]]:
    """The file takes its name only once it is whole."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        scratch.touch(mode=0o600)
        with scratch.open("wb") as file:
            yield file
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> Path:
    with private_file(path) as file:
        file.write(text.encode(errors="replace"))
    return path


@contextmanager
def csv_file(path: Path, columns: Sequence[str]) -> Iterator[CsvFile]:
    with private_file(path) as raw, io.TextIOWrapper(raw, "utf-8", "replace", newline="") as file:
        yield CsvFile(file, columns)
