"""The frames of a video file, each with its own time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from monitor.errors import MonitorError
from monitor.inputs.camera.mesh import Picture
from monitor.store.clips import STILL_ENDINGS

MAX_PIXELS = 8192 * 4608
MAX_RATE_HZ = 1000.0
USUAL_RATE_HZ = 30.0  # for a file that declares no sane rate
MAX_BAD_FRAMES = 100  # in a row; the decoder reports a bad frame and the end in the same way
MISSING_TAIL_S = 1.0  # a sound track may outlast the pictures by about this much


class _Still:
    """A picture that answers as a video of one frame. On Windows, OpenCV's FFmpeg reads no PNG."""

    def __init__(self, path: Path) -> None:
        stored = np.fromfile(path, np.uint8)
        self._picture: Any = cv2.imdecode(stored, cv2.IMREAD_COLOR) if len(stored) else None
        self._unread = self._picture is not None

    def get(self, property: int) -> float:
        height, width = (0, 0) if self._picture is None else self._picture.shape[:2]
        return {cv2.CAP_PROP_FRAME_WIDTH: width, cv2.CAP_PROP_FRAME_HEIGHT: height}.get(property, 0)

    def grab(self) -> bool:
        grabbed, self._unread = self._unread, False
        return grabbed

    def retrieve(self, reusing: Picture | None) -> tuple[bool, Picture]:
        return True, self._picture.copy()


def _open(path: Path) -> "cv2.VideoCapture | _Still":
    if path.suffix.lower() in STILL_ENDINGS:
        return _Still(path)
    # An absolute path cannot be taken for a network address.
    capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # phones store upright video on its side
    return capture


class VideoFile:
    """Reads a video: step through `times()`, and ask for the `picture()` of wanted frames."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise MonitorError(f"The video {path} does not exist.")
        self.path = path
        self._capture = _open(path)
        self.width_px = int(self._capture.get(cv2.CAP_PROP_FRAME_WIDTH))
        self.height_px = int(self._capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
        if self.width_px * self.height_px > MAX_PIXELS:
            raise MonitorError(f"The pictures of {path} are larger than 8K. Scale the video down.")
        if not self._capture.grab():
            raise MonitorError(
                f"{path} holds no picture that can be decoded: it is damaged, or not a video. "
                "If a player shows it, convert it to H.264 in MP4."
            )
        declared_hz = self._capture.get(cv2.CAP_PROP_FPS)
        self.rate_hz = declared_hz if 0 < declared_hz < MAX_RATE_HZ else USUAL_RATE_HZ
        frames = self._capture.get(cv2.CAP_PROP_FRAME_COUNT)
        self.declared_s = frames / declared_hz if frames > 0 and declared_hz > 0 else 0.0
        self._end_s = 0.0
        self._bad_frames = 0

    def times(self) -> Iterator[float]:
        """Seconds from the first frame, as stamped in the file: phones vary their frame rate."""
        origin_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        time_s = 0.0
        while True:
            self._end_s = time_s + 1 / self.rate_hz
            yield time_s
            if not self._advance():
                return
            stamp_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 - origin_s
            time_s = stamp_s if stamp_s > time_s else self._end_s

    def _advance(self) -> bool:
        for skipped in range(MAX_BAD_FRAMES):
            if self._capture.grab():
                self._bad_frames += skipped
                return True
        return False

    def picture(self, reusing: Picture | None = None) -> Picture:
        """The current frame. Writing it over one that is no longer needed is quicker."""
        decoded, picture = self._capture.retrieve(reusing)
        if not decoded:
            self._bad_frames += 1
            return np.zeros((self.height_px, self.width_px, 3), np.uint8)
        return np.asarray(picture, np.uint8)

    def damage(self) -> list[str]:
        """What is wrong with the file, known once `times()` has ended."""
        notes = []
        if self._bad_frames:
            notes.append(f"{self.path.name} is damaged: {self._bad_frames} frames were left out.")
        if self.declared_s - self._end_s > MISSING_TAIL_S:
            notes.append(
                f"{self.path.name} may be cut short: it declares {self.declared_s:.1f} s, "
                f"but its pictures end at {self._end_s:.1f} s."
            )
        return notes
