"""Remove one participant from the data folder, and say what could not be removed with them."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from monitor.config.study import Study
from monitor.errors import MonitorError
from monitor.store.bundles import SHIPPED, bundle_folders, read_card
from monitor.store.exports import INDEX_NAME, note_export, read_index
from monitor.store.layout import UNNAMED
from monitor.store.profiles import Profiles, checked_id

WATCH_S = 1.2  # a recording in the making grows at least this often


@dataclass(frozen=True)
class Holdings:
    """What is held about one participant."""

    participant: str
    profile: list[Path]
    recordings: list[Path]  # folders, with any video
    exports: list[Path]
    models: list[Path]  # trained on them; these are named, not deleted


def find_holdings(study: Study, participant: str) -> Holdings:
    who, data_dir = checked_id(participant).lower(), study.data_dir
    profiles = Profiles(data_dir)
    holdings = Holdings(
        participant,
        profile=[path for dot in ("", ".") for path in profiles.folder.glob(f"{dot}{who}.json*")],
        recordings=[path for path in data_dir.glob("recordings/*") if path.name.lower() == who],
        exports=sorted(set(_exports(data_dir, who))),
        models=[
            folder
            for folder in bundle_folders(study)
            if folder.parent != SHIPPED and who in map(str.lower, read_card(folder).people)
        ],
    )
    if not (holdings.profile or holdings.recordings or holdings.exports or holdings.models):
        raise MonitorError(
            f"Nothing is held about {participant} in {data_dir}. "
            "See `affect-monitor participant list`, or name another folder with --data-dir."
        )
    return holdings


def _exports(data_dir: Path, who: str) -> Iterator[Path]:
    for index in data_dir.rglob(INDEX_NAME):
        folder = index.parent.resolve()
        for name, people in read_index(folder).files.items():
            path = (folder / name).resolve()
            if who in map(str.lower, people) and folder in path.parents and path.is_file():
                yield path
    for path in data_dir.resolve().glob("exports/**/*"):
        if path.stem.lower() in (who, f"sub-{who}") and path.is_dir():
            yield path


def forget(study: Study, holdings: Holdings) -> list[str]:
    """Delete, and report in sentences. The profile goes last, so a failure can be tried again."""
    files = [path for folder in holdings.recordings for path in folder.rglob("*.xdf")]
    _refuse_while_growing(files, holdings.participant)
    exported = sum(path.is_file() for path in holdings.exports)
    for path in (*holdings.recordings, *reversed(holdings.exports), *holdings.profile):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    for index in list(study.data_dir.rglob(INDEX_NAME)):
        note_export(index.parent, {})
    for path in reversed(holdings.exports):
        _remove_empty_parents(path, study.data_dir.resolve())
    report = [
        f"Forgot {holdings.participant}. Deleted: profiles {len(holdings.profile)}, "
        f"recordings {len(files)}, exported files {exported}."
    ]
    if exported:
        report.append("Tables that also held other people went whole: export them again.")
    report += [
        f"The model {folder.name} ({folder}) was trained on them. Train it again, or delete it."
        for folder in holdings.models
    ]
    if unnamed := list(study.data_dir.glob(f"recordings/{UNNAMED}/*.xdf")):
        report.append(f"{unnamed[0].parent} has recordings that name nobody. Is one theirs?")
    return [*report, f"Copies and exports outside {study.data_dir} are yours to delete."]


def _refuse_while_growing(files: list[Path], participant: str) -> None:
    sizes = {path: path.stat() for path in files}
    fresh = {path: s.st_size for path, s in sizes.items() if time.time() - s.st_mtime < WATCH_S}
    if fresh:
        time.sleep(WATCH_S)
    if any(path.stat().st_size != size for path, size in fresh.items()):
        raise MonitorError(f"{participant} is being recorded now. Finish that session first.")


def _remove_empty_parents(path: Path, top: Path) -> None:
    """Remove folders that are left empty, since a name may be the pseudonym."""
    with suppress(OSError):
        for folder in path.parents:
            if top in folder.parents and folder.exists():
                folder.rmdir()
