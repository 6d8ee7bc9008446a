"""Write a study's tables with their dictionary."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from textwrap import fill

import pandas as pd

from monitor.analysis.export.dictionary import dictionary
from monitor.analysis.methods import methods
from monitor.dataset.dataset import Dataset
from monitor.dataset.visit import TABLES
from monitor.errors import MonitorError
from monitor.replays.cache import DONE_FILE
from monitor.store.atomic import atomic_file, private_folder, write_text
from monitor.store.csv_file import cell, csv_file, number_cells
from monitor.store.exports import note_export

FORMAT_VERSION = 1
CACHE = ".replayed"
_ROWS_AT_ONCE = 5000
FACE_NOTICE = (
    "These files hold measurements of people's faces: expressions and action units. They have no "
    "pictures or landmarks. Share them only as far as the participants agreed."
)
_OUR_HEADERS = (b"recording,participant,source,", b"table,column,")
_CONTENTS = """\
recordings  a row for each recording, with its signal quality and the person's traits
trials      a row for each trial: ratings, estimates and features
windows     a row every 5 s, for the 20 s before it
phases      a row for each phase, with means over its windows
ratings     a row for each rated stretch that is no trial, with means over its windows
dictionary  what every column means"""


def note_written(out: Path, files: Iterable[Path], dataset: Dataset) -> None:
    """Let `participant forget` find `files`, and the replays that are kept for the next run."""
    named = (visit for visit in dataset.visits if visit.participant)
    kept = {out / CACHE / visit.name / DONE_FILE: [visit.participant] for visit in named}
    note_export(out, {**dict.fromkeys(files, dataset.participants), **kept})


def check_folder(out: Path, inputs: Sequence[Path]) -> None:
    """Refuse a folder in which the export would replace a user's own table."""
    for path in (out / f"{name}.csv" for name in (*TABLES, "dictionary")):
        if path.exists():
            with path.open("rb") as file:
                ours = file.read(100).startswith(_OUR_HEADERS)
            if not ours or any(path.samefile(given) for given in inputs):
                raise MonitorError(f"The export would replace {path}. Give --out another folder.")


def write_tables(dataset: Dataset, out: Path, parquet: bool) -> dict[str, int]:
    """Write the tables, and give the number of rows in each."""
    private_folder(out)
    tables = {name: dataset.table(name).drop(columns="person") for name in TABLES}
    files = [write_csv(out / f"{name}.csv", table) for name, table in tables.items()]
    for name, table in tables.items():
        # Parquet from an earlier export would no longer match the CSV beside it.
        if (path := out / f"{name}.parquet").exists() or parquet:
            with atomic_file(path) as file:
                table.to_parquet(file, engine="pyarrow", index=False)
            files.append(path)
    files.append(write_csv(out / "dictionary.csv", dictionary(tables)))
    title = f"Affect Monitor export, format version {FORMAT_VERSION}"
    face = [fill(FACE_NOTICE, 100)] if dataset.has_face else []
    about = "\n\n".join([title, *face, _CONTENTS, fill(methods(dataset), 100)])
    note_written(out, [*files, write_text(out / "about.txt", about + "\n")], dataset)
    return {name: len(table) for name, table in tables.items()}


def cells(column: pd.Series, missing: str = "") -> list[str]:
    """A column as text that is safe in a spreadsheet."""
    if column.dtype == float:
        return number_cells(column.to_numpy(), missing)
    return [cell(text) or missing for text in column.fillna("").tolist()]


def write_csv(path: Path, table: pd.DataFrame) -> Path:
    with csv_file(path, list(table)) as write:
        for first in range(0, len(table), _ROWS_AT_ONCE):
            part = table.iloc[first : first + _ROWS_AT_ONCE]
            write(zip(*(cells(part[name]) for name in part), strict=True))
    return path
