"""What `stimuli` found: one JSON file per clip, in a folder beside the clips."""

import hashlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from monitor.contract.markers import Clip, clip_key
from monitor.errors import MonitorError, describe
from monitor.store.atomic import write_text

log = logging.getLogger(__name__)

FOLDER = "affect-stimuli"
MAX_BYTES = 200_000_000  # over an hour of video
FINGERPRINT_BYTES = 1 << 20

PLAYABLE_ENDINGS = (".mp4", ".webm", ".m4v", ".mov", ".ogv")  # by a browser
OTHER_VIDEO_ENDINGS = (".avi", ".flv", ".mkv", ".mpeg", ".mpg", ".wmv")
STILL_ENDINGS = (".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")


class Manifest(BaseModel):
    format_version: Literal[1] = 1
    source: str  # the clip's path, from the folder that was analysed
    fingerprint: str
    emotion_from: Literal["file name", "face", "nothing"]
    expressions: list[str | None]  # the net's reading of each frame; None without a face
    clip: Clip


def find_clips(folder: Path) -> list[Path]:
    """Videos and still pictures, in subfolders too. A converted clip stands for its original."""
    if not folder.is_dir():
        raise MonitorError(f"{folder} is not a folder. Name the folder that holds the clips.")
    files = [path for path in sorted(folder.rglob("*")) if _is_clip(path, folder)]
    converted = {str(p.with_suffix("")) for p in files if p.suffix.lower() in PLAYABLE_ENDINGS}
    clips: dict[str, Path] = {}
    for path in files:
        if path.suffix.lower() in OTHER_VIDEO_ENDINGS and str(path.with_suffix("")) in converted:
            continue
        if (twin := clips.setdefault(clip_key(path.name), path)) != path:
            raise MonitorError(
                f"A marker could not tell {twin} from {path}: clips are known by their name "
                "without folder or ending. Rename or remove one."
            )
    if not clips:
        raise MonitorError(f"{folder} holds no video or picture.")
    return list(clips.values())


def _is_clip(path: Path, folder: Path) -> bool:
    hidden = any(part == FOLDER or part.startswith(".") for part in path.relative_to(folder).parts)
    endings = PLAYABLE_ENDINGS + OTHER_VIDEO_ENDINGS + STILL_ENDINGS
    return not hidden and path.suffix.lower() in endings and path.is_file()


def unplayable(clips: Sequence[Path]) -> str:
    """Why the participant's page cannot show all of these, with the remedy. Empty if it can."""
    others = [clip for clip in clips if clip.suffix.lower() not in PLAYABLE_ENDINGS]
    if not others:
        return ""
    first = others[0]
    return (
        f"The dashboard cannot play {len(others)} of the {len(clips)} files, such as {first}. "
        "Move them away, or put an MP4 or WebM of the same name beside each video: "
        f'ffmpeg -i "{first.name}" "{first.stem}.mp4"'
    )


def fingerprint(path: Path) -> str:
    """Tells whether a clip was replaced, without reading all of a long one."""
    with path.open("rb") as file:
        return f"{path.stat().st_size}-{hashlib.sha256(file.read(FINGERPRINT_BYTES)).hexdigest()}"


def manifest_path(folder: Path, clip_name: str) -> Path:
    return folder / FOLDER / f"{clip_key(clip_name)}.json"


def write_manifest(path: Path, manifest: Manifest) -> None:
    write_text(path, manifest.model_dump_json(), private=False)


def read_manifest(path: Path) -> Manifest:
    again = "Run `affect-monitor stimuli` on its clips again."
    try:
        if path.stat().st_size > MAX_BYTES:
            raise MonitorError(f"{path} is larger than the limit of {MAX_BYTES} bytes.")
        return Manifest.model_validate_json(path.read_bytes())
    except OSError as error:
        raise MonitorError(f"Cannot read {path}: {error.strerror}.", again) from None
    except ValidationError as error:
        raise MonitorError(f"{path} cannot be used ({describe(error)}).", again) from None


class _Clips(Mapping[str, Clip]):
    """A folder's clips, each read when shown: it may hold thousands, and a session show a few."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths = self._listed()
        self._read: dict[str, Clip] = {}

    def _listed(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted((self._folder / FOLDER).glob("*.json"))}

    def __getitem__(self, key: str) -> Clip:
        if key not in self._read:
            if key not in self._paths:  # `stimuli` may have been run since the monitor started
                self._paths = self._listed()
            try:
                self._read[key] = self._current(self._paths[key])
            except MonitorError as error:
                # In mid-session, a trial without regions is better than no recording.
                log.warning("%s", error)
                raise KeyError(key) from None
        return self._read[key]

    def _current(self, path: Path) -> Clip:
        manifest = read_manifest(path)
        source = self._folder / manifest.source
        if source.is_file() and fingerprint(source) != manifest.fingerprint:
            raise MonitorError(f"{source} has changed.", "Run `affect-monitor stimuli` again.")
        return manifest.clip

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def load_clips(folder: Path) -> Mapping[str, Clip]:
    """The clips by `clip_key`. `folder` is the one that holds them, or the one inside it."""
    if not folder.is_dir():
        raise MonitorError(f"The folder under [stimuli], {folder}, does not exist.")
    clips = _Clips(folder.parent if folder.name == FOLDER else folder)
    if not clips:
        raise MonitorError(
            f"{folder} has no analysed clips.", f'Run: affect-monitor stimuli "{folder}"'
        )
    return clips
