"""MediaPipe's Face Landmarker, run on one square of a picture."""

import contextlib
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import mediapipe
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision

from monitor.errors import MonitorError
from monitor.inputs.camera.mesh import Mesh, Picture

VIEW_PX = 384  # the mesh network sees 256 px of it, and the detector 128 px


@dataclass(frozen=True)
class Square:
    """Part of a picture. It may reach past the edges."""

    x_px: float  # of the centre
    y_px: float
    side_px: float


class Landmarker:
    """Finds a face's mesh. With `follow`, it starts from the last face and skips the detector."""

    def __init__(self, model_file: Path, *, follow: bool, faces: int = 1) -> None:
        self._follow = follow
        self._clock_ms, self._last_s = 0, 0.0
        try:
            options = vision.FaceLandmarkerOptions(
                BaseOptions(model_asset_buffer=model_file.read_bytes()),
                running_mode=vision.RunningMode.VIDEO if follow else vision.RunningMode.IMAGE,
                num_faces=faces,
                output_face_blendshapes=True,
                output_facial_transformation_matrixes=True,
            )
            with _native_log_muted():
                self._task = vision.FaceLandmarker.create_from_options(options)
                self.forget()  # the graph opens, and logs, on its first picture
        except (OSError, RuntimeError, ValueError) as error:
            raise MonitorError(
                f"{model_file} is not a usable face landmarker ({error}).\n"
                "Replace it with Google's face_landmarker.task."
            ) from error

    def find(self, picture: Picture, square: Square, time_s: float) -> list[Mesh]:
        """The face in the square. Only that is copied, so a large frame costs little more."""
        scale = square.side_px / VIEW_PX
        corner = np.array([square.x_px, square.y_px]) - square.side_px / 2
        to_picture = np.column_stack([np.eye(2) * scale, corner + (scale - 1) / 2])
        view = cv2.warpAffine(
            picture, to_picture, (VIEW_PX, VIEW_PX), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        image = mediapipe.Image(mediapipe.ImageFormat.SRGB, cv2.cvtColor(view, cv2.COLOR_BGR2RGB))
        # MediaPipe's smoothing needs the true steps, and its clock may neither stand nor go back.
        self._clock_ms += max(round((time_s - self._last_s) * 1000), 1)
        self._last_s = time_s
        found = (
            self._task.detect_for_video(image, self._clock_ms)
            if self._follow
            else self._task.detect(image)
        )
        return [
            Mesh(
                np.array([(point.x, point.y, point.z) for point in points]) * square.side_px
                + (*corner, 0),
                {shape.category_name: shape.score for shape in shapes},
                matrix[:3, :3].astype(np.float64),
            )
            for points, shapes, matrix in zip(
                found.face_landmarks,
                found.face_blendshapes,
                found.facial_transformation_matrixes,
                strict=True,
            )
        ]

    def forget(self) -> None:
        """Drops the face being followed, by showing an empty picture."""
        self.find(np.zeros((8, 8, 3), np.uint8), Square(4, 4, 8), self._last_s)

    def close(self) -> None:
        self._task.close()


@contextlib.contextmanager
def _native_log_muted() -> Iterator[None]:
    """Hide MediaPipe's harmless start-up warnings, which go to descriptor 2 and have no switch."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
