"""Starts the camera's process. Imported by `run`, so it loads neither OpenCV nor MediaPipe."""

import sys
from pathlib import Path

from pydantic import BaseModel

from monitor.config.study import Camera, Study
from monitor.errors import MonitorError
from monitor.inputs.camera.download import landmarker_file
from monitor.store.bundles import bundle_folders, read_card


class Orders(BaseModel):
    """All that the camera's process is told."""

    camera: Camera
    landmarker: Path
    expression: Path
    video: Path | None


def expression_folder(study: Study) -> Path:
    """The user's own expression bundle, or else the shipped one."""
    for folder in bundle_folders(study):
        if read_card(folder).kind == "expression":
            return folder
    raise MonitorError("No expression model is installed.", "Install Affect Monitor again.")


def camera_command(study: Study, video_path: Path | None) -> list[str]:
    """The command that starts the camera. Pass `video_path` only with consent to video."""
    source = study.camera.source
    if isinstance(source, Path):
        from monitor.inputs.camera.frames import VideoFile

        VideoFile(source)  # a missing or damaged file stops the run now
    elif source is None or source < 0:
        raise MonitorError("Name a camera by its number (0 is the first), or a video file.")
    orders = Orders(
        camera=study.camera,
        landmarker=landmarker_file(study),
        expression=expression_folder(study),
        video=video_path,
    )
    return [sys.executable, "-m", "monitor.inputs.camera.worker", orders.model_dump_json()]
