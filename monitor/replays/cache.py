"""Skip work whose inputs have not changed since it was done."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from monitor import __version__
from monitor.config.study import Study
from monitor.replays.batch import VisitFiles
from monitor.store.bundles import bundle_folders
from monitor.store.csv_file import SCRATCH_PATTERN, private_file, private_folder
from monitor.store.exports import note_export, read_index
from monitor.store.recorder import at_home_of

DONE_FILE = ".done.json"
FORMAT_VERSION = 1


def at_home(study: Study, visit: VisitFiles) -> Study:
    """A recording in a data folder finds that folder's models and profiles."""
    path = visit.paths[0]
    return at_home_of(path, study) if path.suffix.lower() == ".xdf" else study


def fingerprint(visit: VisitFiles, study: Study, *options: Any) -> str:
    """Of the files, settings and models that a replay of `visit` depends on."""
    inputs = [*visit.paths, *filter(None, [study.stimuli.folder])]
    facts = (
        __version__,
        [(str(path), _listing(path)) for path in inputs],
        study.model_dump_json(),
        study.model_dump_json(exclude_unset=True),  # what is set overrules a recording's own
        [(folder / "card.json").read_bytes() for folder in bundle_folders(at_home(study, visit))],
        options,
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def cached(
    folder: Path, key: str, work: Callable[[], Any], holds: Callable[[Any], bool] = bool
) -> tuple[Any, bool]:
    """Do `work`, which may fill `folder`, unless it was done under `key` and its result `holds`.

    Gives the result as JSON brings it back, and whether the work was skipped.
    """
    record = folder / DONE_FILE
    with suppress(OSError, ValueError, KeyError, TypeError):
        done = orjson.loads(record.read_bytes())
        same = (done["format_version"], done["key"]) == (FORMAT_VERSION, key)
        if same and done["files"].items() <= _listing(folder).items() and holds(done["result"]):
            return done["result"], True
    record.unlink(missing_ok=True)
    result = work()
    private_folder(folder)
    for scratch in folder.glob(SCRATCH_PATTERN):  # what a killed worker left
        scratch.unlink(missing_ok=True)
    done = {"format_version": FORMAT_VERSION, "key": key, "files": _listing(folder)}
    text = orjson.dumps(done | {"result": result}, option=orjson.OPT_SERIALIZE_NUMPY)
    with private_file(record) as file:
        file.write(text)
    if people := {person for people in read_index(folder).files.values() for person in people}:
        note_export(folder, {record: people})
    return orjson.loads(text)["result"], False


def written(folder: Path) -> Sequence[Path]:
    """The files of finished work, with its record last."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        names = orjson.loads((folder / DONE_FILE).read_bytes())["files"]
        return [*(folder / name for name in _listing(folder) if name in names), folder / DONE_FILE]
    return []


def _listing(path: Path) -> dict[str, str]:
    files = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    stats = ((file, file.stat()) for file in files if file.is_file())
    return {file.name: f"{stat.st_size} {stat.st_mtime_ns}" for file, stat in stats}
