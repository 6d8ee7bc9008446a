"""Saves the camera's pictures, for a participant who agreed to that."""

import itertools
import logging
import shutil
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from monitor.inputs.camera.capture import Frame, Newest
from monitor.inputs.camera.frames import USUAL_RATE_HZ
from monitor.inputs.camera.mesh import Picture
from monitor.inputs.pipe import MENDED, TROUBLE

log = logging.getLogger(__name__)

QUEUED_FRAMES = 8
BLACK_AFTER_S = 1.0  # without a picture
ROOM_BYTES = 2**18  # with less, the disk counts as full


class Saver:
    """Encodes in a thread of its own, to Matroska, which stays playable after a crash.

    Frame n shows the moment n / 30 s after the first: a dropped picture is replaced by the one
    before it, and an unplugged camera by black. After a full disk the video goes on in a new file,
    whose name says at which second of the first it begins.
    """

    def __init__(self, path: Path, first: Frame, clock: Callable[[], float]) -> None:
        self.path = path.with_suffix(".mkv")  # of the first file
        self._began, self._shown, self._clock = first.stamp, first.picture, clock
        self._size = first.picture.shape[1], first.picture.shape[0]
        self._writer: cv2.VideoWriter | None = None
        self._written = 0
        self._closing = False
        try:
            self.path = self._open(path)
        except OSError:
            self._fail()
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
        if self._writer:
            self._writer.release()

    def _fitted(self, picture: Picture) -> Picture:
        """The picture in the video's size: a camera that is plugged in again may have another."""
        same = picture.shape == self._shown.shape
        return picture if same else np.asarray(cv2.resize(picture, self._size), np.uint8)

    def _hold_until(self, stamp: float) -> None:
        while self._written < round((stamp - self._began) * USUAL_RATE_HZ):
            second, within = divmod(self._written, round(USUAL_RATE_HZ))
            self._written += 1
            if not within:
                self._check_disk(second)
            if self._writer and self._writer.write(self._shown) is False:
                self._fail()

    def _check_disk(self, second: int) -> None:
        with suppress(OSError):
            if self._writer is None:
                with tempfile.TemporaryFile(dir=self.path.parent) as probe:
                    probe.write(bytes(2 * ROOM_BYTES))
                path = self._open(self.path.with_stem(f"{self.path.stem}_from-{second}s"))
                log.info("%sthe video goes on in %s", MENDED, path)
            elif shutil.disk_usage(self.path.parent).free < ROOM_BYTES:  # OpenCV 4 does not tell
                self._fail()

    def _open(self, path: Path) -> Path:
        path, codec = _create_new(path), cv2.VideoWriter.fourcc(*"mp4v")
        writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, codec, USUAL_RATE_HZ, self._size)
        if not writer.isOpened():
            path.unlink(missing_ok=True)
            raise OSError("the encoder cannot start")
        self._writer, self._file = writer, path
        return path

    def _fail(self) -> None:
        log.warning(
            "%sThe video cannot be written in %s. It goes on in a new file once there is room.",
            TROUBLE,
            self.path.parent,
        )
        if self._writer:
            self._writer.release()
            with suppress(OSError):
                if not self._file.stat().st_size:
                    self._file.unlink()
        self._writer = None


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
