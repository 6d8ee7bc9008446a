"""Writing CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from monitor.contract.streams import Floats
from monitor.store.atomic import atomic_file

Cells = Iterable[Iterable[Any]]
# A spreadsheet set to another separator also starts a cell after a semicolon, tab or line break.
_FORMULA = re.compile(r'^(?=[\t\n])|(^|[;\t\n])(?=[ "]*[=+@-])')


@lru_cache(maxsize=1024)
def cell(text: str) -> str:
    """A cell's text, with a leading `'` if a spreadsheet would run it as a formula."""
    return _FORMULA.sub(r"\1'", text.replace("\r", "\n"))


def number_rows(values: Floats, missing: bytes) -> bytes:
    """Lines of comma-separated numbers. orjson prints them ten times as fast as Python does."""
    text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)
    text = text.replace(b".0,", b",").replace(b".0]", b"]").replace(b"null", missing)
    return text.strip(b"[]").replace(b"],[", b"\n")


def number_cells(values: Floats, missing: str = "") -> list[str]:
    return number_rows(values, missing.encode()).decode().split(",") if len(values) else []


@contextmanager
def csv_file(path: Path, columns: Sequence[str]) -> Iterator[Callable[[Cells], object]]:
    """Gives the function that writes rows. Their text must have been through `cell`."""
    with atomic_file(path) as raw, io.TextIOWrapper(raw, "utf-8", "replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(cell, columns))
        yield writer.writerows
