"""Saves the camera's pictures, for a participant who agreed to that."""

import itertools
import logging
import threading
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from monitor.inputs.camera.capture import Frame, Newest
from monitor.inputs.camera.frames import USUAL_RATE_HZ
from monitor.inputs.camera.mesh import Picture

log = logging.getLogger(__name__)

QUEUED_FRAMES = 8
BLACK_AFTER_S = 1.0  # without a picture


class Saver:
    """Encodes in a thread of its own, to Matroska, which stays playable after a crash.

    Frame n shows the moment n / 30 s after the first: a dropped picture is replaced by the one
    before it, and an unplugged camera by black.
    """

    def __init__(self, path: Path, first: Frame, clock: Callable[[], float]) -> None:
        self.path = _create_new(path)
        self._began, self._shown, self._clock = first.stamp, first.picture, clock
        self._size = first.picture.shape[1], first.picture.shape[0]
        codec = cv2.VideoWriter.fourcc(*"mp4v")
        self._writer = cv2.VideoWriter(
            str(self.path), cv2.CAP_FFMPEG, codec, USUAL_RATE_HZ, self._size
        )
        self._written = 0
        self._failed = self._closing = False
        self.frames = Newest(QUEUED_FRAMES)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing = True
        self.frames.put(Frame(self._clock(), self._shown))
        self._thread.join()

    def _run(self) -> None:
        while True:
            frame = self.frames.get(0 if self._closing else BLACK_AFTER_S)
            if frame is None and self._closing:
                break
            if frame is None:
                self._shown = np.zeros_like(self._shown)
                self._hold_until(self._clock() - BLACK_AFTER_S / 2)
            else:
                self._hold_until(frame.stamp)
                self._shown = self._fitted(frame.picture)
        self._writer.release()

    def _fitted(self, picture: Picture) -> Picture:
        """The picture in the video's size: a camera that is plugged in again may have another."""
        same = picture.shape == self._shown.shape
        return picture if same else np.asarray(cv2.resize(picture, self._size), np.uint8)

    def _hold_until(self, stamp: float) -> None:
        while self._written < round((stamp - self._began) * USUAL_RATE_HZ):
            self._written += 1
            refused = self._writer.write(self._shown) is False  # OpenCV 4 does not tell
            if (refused or not self._writer.isOpened()) and not self._failed:
                log.warning("The video cannot be written to %s. Is the disk full?", self.path)
                self._failed = True


def _create_new(path: Path) -> Path:
    """An empty file that only its owner can read. One that exists is never touched."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    for number in itertools.count(1):
        new = path.resolve().with_name(f"{path.stem}{f'-{number}' * (number > 1)}.mkv")
        try:
            new.touch(mode=0o600, exist_ok=False)
        except FileExistsError:
            continue
        break
    return new
