"""Where recordings lie in a data folder, and whose they are."""

import re
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from monitor.config.study import Study
from monitor.errors import MonitorError
from monitor.store.profiles import Profile, Profiles, checked_id

UNNAMED = "_unnamed"  # the folder for recordings of no participant; no ID can start so
_DATED = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d")  # how we begin a recording's name


def new_recording_path(data_dir: Path, participant: str | None) -> Path:
    folder = data_dir / "recordings" / (participant or UNNAMED)
    stem = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    paths = (folder / f"{stem}{f'_{n}' if n > 1 else ''}.xdf" for n in count(1))
    return next(path for path in paths if not path.exists())


def at_home_of(recording: Path, study: Study) -> Study:
    """Unless a data folder was named, use the one that the recording lies in, if any."""
    folders = recording.resolve().parents
    at_home = len(folders) > 2 and folders[1].name == "recordings"
    given = "data_dir" in study.model_fields_set
    return study.overridden(data_dir=folders[2]) if at_home and not given else study


def folder_owner(path: Path) -> str | None:
    """The participant in whose folder of recordings a file lies, if that is in a data folder."""
    folders = path.resolve().parents
    if len(folders) > 2 and folders[1].name == "recordings":
        with suppress(MonitorError):
            name = checked_id(folders[0].name)
            if Profiles(folders[2]).path(name).exists() or _DATED.match(path.name):
                return name
    return None


def list_recordings(data_dir: Path) -> dict[str, Path]:
    """Recordings by `<folder>/<name>`, newest first. A request picks one and builds no path."""
    paths = sorted(data_dir.glob("recordings/*/*.xdf"), key=lambda path: path.stem, reverse=True)
    return {recording_id(path): path for path in paths}


def recording_id(path: Path) -> str:
    return f"{path.parent.name}/{path.stem}"


def list_people(data_dir: Path) -> list[Profile]:
    """The people with a profile, and those who were recorded without one."""
    people = {profile.id.lower(): profile for profile in Profiles(data_dir).list()}
    for path in list_recordings(data_dir).values():
        with suppress(MonitorError):
            people.setdefault(path.parent.name.lower(), Profile(id=checked_id(path.parent.name)))
    return [people[key] for key in sorted(people)]
