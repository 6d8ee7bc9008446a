"""Finds Google's `face_landmarker.task`. Fetching it is our only traffic off the machine."""

import logging
import os
import zipfile
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from monitor.config.study import Study
from monitor.errors import MonitorError

log = logging.getLogger(__name__)

VARIABLE = "AFFECT_MONITOR_LANDMARKER"
FILE_NAME = "face_landmarker.task"
URL = f"https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/{FILE_NAME}"
SHA256 = "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff"
TIMEOUT_S = 15


class LandmarkerMissing(MonitorError):
    """Faces cannot be read, but everything else can run."""


def cache_folder() -> Path:
    return platformdirs.user_cache_path("affect-monitor", appauthor=False)


def own_landmarker(study: Study) -> Path | None:
    """The file that the user has named, if any."""
    named = os.environ.get(VARIABLE)
    return study.camera.landmarker or (Path(named).expanduser() if named else None)


def landmarker_file(study: Study) -> Path:
    """The user's own file, or else Google's, which is fetched on first use."""
    if not find_spec("mediapipe"):
        raise LandmarkerMissing(
            "Reading faces needs mediapipe 0.10.31, which is not installed. It exists for Windows, "
            "Linux on x86-64 and macOS on Apple silicon: pip install mediapipe==0.10.31"
        )
    own = own_landmarker(study)
    if own is None:
        return fetch(URL, cache_folder())
    if not zipfile.is_zipfile(own):
        problem = "is damaged, or some other file" if own.exists() else "does not exist"
        raise LandmarkerMissing(f"The face landmarker {own} {problem}.\n{_how_to_get_it(URL)}")
    return own


def fetch(url: str, folder: Path) -> Path:
    """Download the file, unless a copy with the right checksum is already there."""
    import pooch

    pooch.get_logger().setLevel(logging.ERROR)
    if not (folder / FILE_NAME).exists():
        log.info("Fetching the face landmarker (3.8 MB), once, from %s", url)
    try:
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_S)
        return Path(pooch.retrieve(url, f"sha256:{SHA256}", FILE_NAME, folder, None, downloader))
    except OSError as error:
        problem = f"could not be fetched ({error.strerror or type(error).__name__})"
    except ValueError:
        problem = "arrived with the wrong checksum, and was discarded"
    raise LandmarkerMissing(f"The face landmarker {problem}.\n{_how_to_get_it(url)}")


def _how_to_get_it(url: str) -> str:
    return (
        f"Download {url} on any computer, and name the file in {VARIABLE} "
        "or as `landmarker` under [camera] in the study file."
    )
