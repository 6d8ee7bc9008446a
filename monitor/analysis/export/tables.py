"""Write a study's tables with their dictionary."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from textwrap import fill

from monitor.analysis.export.dictionary import dictionary
from monitor.analysis.methods import methods
from monitor.dataset import table
from monitor.dataset.records import TABLES, Record
from monitor.errors import MonitorError
from monitor.replays.cache import DONE_FILE
from monitor.store.atomic import private_folder, write_text
from monitor.store.exports import note_export

FORMAT_VERSION = 1
CACHE = ".replayed"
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


def note_written(out: Path, files: Iterable[Path], records: Sequence[Record]) -> None:
    """Let `participant forget` find `files`, and the replays that are kept for the next run."""
    people = {record.participant for record in records} - {""}
    kept = {out / CACHE / r.name / DONE_FILE: [r.participant] for r in records if r.participant}
    note_export(out, {**dict.fromkeys(files, people), **kept})


def check_folder(out: Path, inputs: Sequence[Path]) -> None:
    """An export replaces an earlier one, but never a user's own table of the same name."""
    for path in (out / f"{name}.csv" for name in (*TABLES, "dictionary")):
        if path.exists():
            with path.open("rb") as file:
                ours = file.read(100).startswith(_OUR_HEADERS)
            if not ours or any(path.samefile(given) for given in inputs):
                raise MonitorError(f"The export would replace {path}. Give --out another folder.")


def write_tables(records: Sequence[Record], out: Path, parquet: bool) -> dict[str, int]:
    """Gives the number of rows in each."""
    private_folder(out)
    tables = {name: table.stacked([record.tables[name] for record in records]) for name in TABLES}
    files = [table.write_csv(out / f"{name}.csv", columns) for name, columns in tables.items()]
    for name, columns in tables.items():
        # Parquet from an earlier export would no longer match the CSV beside it.
        if parquet or (out / f"{name}.parquet").exists():
            files.append(table.write_parquet(out / f"{name}.parquet", columns))
    files.append(table.write_csv(out / "dictionary.csv", dictionary(tables)))
    files.append(write_text(out / "about.txt", about(records, _CONTENTS)))
    note_written(out, files, records)
    return {name: table.length(columns) for name, columns in tables.items()}


def about(records: Sequence[Record], contents: str) -> str:
    face = [fill(FACE_NOTICE, 100)] if any(record.has_face for record in records) else []
    title = f"Affect Monitor export, format version {FORMAT_VERSION}"
    return "\n\n".join([title, *face, contents, fill(methods(records), 100)]) + "\n"
