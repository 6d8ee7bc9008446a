"""Files that are private to their owner, and CSV that is safe to open in a spreadsheet."""

import csv
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

Cells = Iterable[Iterable[Any]]
SCRATCH_PATTERN = ".*.part"
# A spreadsheet set to another separator also starts a cell after a semicolon, tab or line break.
_FORMULA = re.compile(r'^(?=[\t\n])|(^|[;\t\n])(?=[ "]*[=+@-])')


@lru_cache(maxsize=1024)
def cell(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets a leading `'`."""
    return _FORMULA.sub(r"\1'", text.replace("\r", "\n"))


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
def csv_file(path: Path, columns: Sequence[str]) -> Iterator[Callable[[Cells], object]]:
    """Gives the function that writes rows. Their text must have been through `cell`."""
    with private_file(path) as raw, io.TextIOWrapper(raw, "utf-8", "replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(cell, columns))
        yield writer.writerows
