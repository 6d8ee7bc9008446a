"""What `stimuli` found: one JSON file per clip, in a folder beside the clips."""

import hashlib
import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from monitor.errors import MonitorError, describe
from monitor.markers import Clip, clip_key

log = logging.getLogger(__name__)

FOLDER = "affect-stimuli"
MOST_BYTES = 200_000_000  # over an hour of video
FINGERPRINT_BYTES = 1 << 20


class Manifest(BaseModel):
    format_version: Literal[1] = 1
    source: str  # the clip's path, from the folder that was analysed
    fingerprint: str
    emotion_from: Literal["file name", "face", "nothing"]
    expressions: list[str | None]  # the net's reading of each frame; None without a face
    clip: Clip


def fingerprint(path: Path) -> str:
    """Tells whether a clip was replaced, without reading all of a long one."""
    with path.open("rb") as file:
        return f"{path.stat().st_size}-{hashlib.sha256(file.read(FINGERPRINT_BYTES)).hexdigest()}"


def manifest_path(folder: Path, clip_name: str) -> Path:
    return folder / FOLDER / f"{clip_key(clip_name)}.json"


def write_manifest(path: Path, manifest: Manifest) -> None:
    part = path.with_suffix(".part")
    part.write_text(manifest.model_dump_json(), encoding="utf-8")
    part.replace(path)


def read_manifest(path: Path) -> Manifest:
    again = "Run `affect-monitor stimuli` on its clips again."
    try:
        if path.stat().st_size > MOST_BYTES:
            raise MonitorError(f"{path} is larger than the limit of {MOST_BYTES} bytes.")
        return Manifest.model_validate_json(path.read_bytes())
    except OSError as error:
        raise MonitorError(f"Cannot read {path}: {error.strerror}. {again}") from None
    except ValidationError as error:
        raise MonitorError(f"{path} cannot be used ({describe(error)}). {again}") from None


class _Clips(Mapping[str, Clip]):
    """A folder may hold thousands of clips and a session show a few, so each is read when shown."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths = {path.stem: path for path in sorted((folder / FOLDER).glob("*.json"))}
        self._read: dict[str, Clip] = {}

    def __getitem__(self, key: str) -> Clip:
        if key not in self._read:
            try:
                self._read[key] = self._current(self._paths[key])
            except MonitorError as error:
                # In mid-session, a trial without regions is better than no recording.
                log.warning("%s", error)
                self._paths = {name: path for name, path in self._paths.items() if name != key}
                raise KeyError(key) from None
        return self._read[key]

    def _current(self, path: Path) -> Clip:
        manifest = read_manifest(path)
        source = self._folder / manifest.source
        if source.is_file() and fingerprint(source) != manifest.fingerprint:
            raise MonitorError(f"{source} has changed. Run `affect-monitor stimuli` again.")
        return manifest.clip

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def load_clips(folder: Path) -> Mapping[str, Clip]:
    """By `clip_key`. `folder` is the one that holds the clips, or the one inside it."""
    clips = _Clips(folder.parent if folder.name == FOLDER else folder)
    if not clips:
        raise MonitorError(
            f'{folder} has no analysed clips. Run: affect-monitor stimuli "{folder}"'
        )
    return clips
