"""Face regions, brightness and expression in every frame of a stimulus clip."""

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from monitor.config.study import Study
from monitor.contract.face import EXPRESSIONS
from monitor.contract.markers import Clip, ClipFrame, Hulls, Region
from monitor.contract.streams import Floats
from monitor.errors import MonitorError
from monitor.inputs.camera import mesh
from monitor.inputs.camera.command import expression_folder
from monitor.inputs.camera.expression import read_expression
from monitor.inputs.camera.frames import VideoFile
from monitor.inputs.camera.mesh import Mesh, Picture
from monitor.inputs.camera.tracker import Tracker
from monitor.inputs.stimuli.naming import named_emotion
from monitor.inputs.stimuli.preview import draw_preview
from monitor.store.bundles import Bundle
from monitor.store.clips import (
    FOLDER,
    Manifest,
    fingerprint,
    manifest_path,
    read_manifest,
    write_manifest,
)

log = logging.getLogger(__name__)

MAX_FRAMES = 216_000  # an hour at 60 Hz
MIN_FACE_SHARE = 0.5  # of the frames, for the face to give the clip's emotion

REGION_POINTS: dict[Region, tuple[int, ...]] = {
    "eyes": mesh.RIGHT_EYE + mesh.LEFT_EYE,
    "eyebrows": mesh.RIGHT_BROW + mesh.LEFT_BROW,
    "nose": mesh.NOSE,
    "mouth": mesh.LIPS,
}


class Analyst:
    """Writes a manifest and a preview under `out` for clips that lie under `folder`."""

    def __init__(self, folder: Path, out: Path, landmarker_file: Path, study: Study) -> None:
        self._folder, self._out = folder, out
        self._net = Bundle(expression_folder(study))
        self._tracker = Tracker(landmarker_file)
        (out / FOLDER).mkdir(parents=True, exist_ok=True)

    def stored(self, path: Path) -> Manifest | None:
        """An earlier result, if the clip is still the same."""
        with contextlib.suppress(MonitorError):
            manifest = read_manifest(manifest_path(self._out, path.name))
            if (manifest.source, manifest.fingerprint) == (self._name(path), fingerprint(path)):
                return manifest
        return None

    def analyse(self, path: Path) -> Manifest:
        video = VideoFile(path)
        frames, readings = self._read(video)
        for note in video.damage():
            log.warning("%s", note)
        acted, shown = named_emotion(path), _overall(readings)
        manifest = Manifest(
            source=self._name(path),
            fingerprint=fingerprint(path),
            emotion_from="file name" if acted else "face" if shown else "nothing",
            expressions=[None if p is None else EXPRESSIONS[p.argmax()] for p in readings],
            clip=Clip(
                name=path.name,
                rate_hz=video.rate_hz,
                width_px=video.width_px,
                height_px=video.height_px,
                emotion=acted or shown,
                frames=frames,
            ),
        )
        target = manifest_path(self._out, path.name)
        draw_preview(path, manifest, target.with_suffix(".jpg"))
        write_manifest(target, manifest)
        return manifest

    def close(self) -> None:
        self._tracker.close()

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()

    def _read(self, video: VideoFile) -> tuple[list[ClipFrame], list[Floats | None]]:
        frames: list[ClipFrame] = []
        readings: list[Floats | None] = []
        self._tracker.forget()
        for time_s, picture in _pictures(video):
            # Frames are looked up by time, so one is held through a gap in the file's stamps.
            missing = round(time_s * video.rate_hz) - len(frames)
            frames += frames[-1:] * missing
            readings += readings[-1:] * missing
            face = self._tracker.find(picture, time_s)
            regions = _hulls(face, picture) if face else {}
            frames.append(ClipFrame(brightness=_brightness(picture), regions=regions))
            readings.append(read_expression(self._net, picture, face) if face else None)
        return frames, readings


def _pictures(video: VideoFile) -> Iterator[tuple[float, Picture]]:
    """A clip's pictures, at most one for each step of the declared rate."""
    last = -1
    for time_s in video.times():
        step = round(time_s * video.rate_hz)
        if max(step, video.declared_s * video.rate_hz) > MAX_FRAMES:
            raise MonitorError(
                f"{video.path} has more than {MAX_FRAMES} frames. Cut it into parts."
            )
        if step > last:
            last = step
            yield time_s, video.picture()


def _hulls(face: Mesh, picture: Picture) -> Hulls:
    fractions = (face.points_px[:, :2] / picture.shape[1::-1]).astype(np.float32)
    return {
        region: [
            (round(x, 4), round(y, 4))
            for x, y in cv2.convexHull(fractions[list(points)]).reshape(-1, 2).tolist()
        ]
        for region, points in REGION_POINTS.items()
    }


def _brightness(picture: Picture) -> float:
    """The mean grey level, by the weights of ITU-R BT.601."""
    blue, green, red = cv2.mean(picture)[:3]
    return round((0.299 * red + 0.587 * green + 0.114 * blue) / 255, 4)


def _overall(readings: list[Floats | None]) -> str | None:
    read = [p for p in readings if p is not None]
    if len(read) < MIN_FACE_SHARE * len(readings):
        return None
    return EXPRESSIONS[np.mean(read, axis=0).argmax()]
