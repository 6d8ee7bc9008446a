"""The recordings and people in a data folder."""

from contextlib import suppress
from pathlib import Path

from monitor.errors import MonitorError
from monitor.store.profiles import Profile, Profiles, checked_id


def list_recordings(data_dir: Path) -> dict[str, Path]:
    """Newest first, by `<folder>/<name>`. A request picks from these and never builds a path."""
    paths = sorted(data_dir.glob("recordings/*/*.xdf"), key=lambda path: path.stem, reverse=True)
    return {recording_id(path): path for path in paths}


def recording_id(path: Path) -> str:
    return f"{path.parent.name}/{path.stem}"


def list_people(data_dir: Path) -> list[Profile]:
    """Those with a profile, and those who were recorded without one."""
    people = {profile.id.lower(): profile for profile in Profiles(data_dir).list()}
    for path in list_recordings(data_dir).values():
        with suppress(MonitorError):
            people.setdefault(path.parent.name.lower(), Profile(id=checked_id(path.parent.name)))
    return [people[key] for key in sorted(people)]
