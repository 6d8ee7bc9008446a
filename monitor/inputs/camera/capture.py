"""Live pictures, from a camera or from a file that stands in for one.

Both sources are endless. They give one item as each frame arrives: a function that decodes it.
A camera's large JPEG frames are costly to decode, so those that nobody wants are left as they are.
"""

import logging
import queue
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

import cv2

from monitor.inputs.camera.frames import USUAL_RATE_HZ, VideoFile
from monitor.inputs.camera.mesh import Picture

log = logging.getLogger(__name__)

RETRY_S = 1.0
Source: TypeAlias = Iterator[Callable[[], Picture | None]]


class Frame(NamedTuple):
    stamp: float
    picture: Picture


class Newest:
    """Hands frames to another thread. When that falls behind, the oldest are dropped."""

    def __init__(self, room: int) -> None:
        self._frames: queue.Queue[Frame] = queue.Queue()
        self._room = room

    def put(self, frame: Frame) -> None:
        self._frames.put(frame)
        if self._frames.qsize() > self._room:
            self.get(0)

    def get(self, timeout_s: float) -> Frame | None:
        try:
            return self._frames.get(timeout=timeout_s)
        except queue.Empty:
            return None


def open_camera(index: int, width_px: int, height_px: int) -> cv2.VideoCapture:
    """Open a camera, which picks the size nearest to the one asked for."""
    camera = cv2.VideoCapture(index)
    # Uncompressed, USB 2 carries only a few large frames a second.
    camera.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    camera.set(cv2.CAP_PROP_FRAME_WIDTH, width_px)
    camera.set(cv2.CAP_PROP_FRAME_HEIGHT, height_px)
    camera.set(cv2.CAP_PROP_FPS, USUAL_RATE_HZ)
    return camera


def camera_source(
    name: str, connect: Callable[[], cv2.VideoCapture], retry_s: float = RETRY_S
) -> Source:
    """A camera's frames. It outlasts one that is busy, missing or unplugged, and says so once."""
    failing = False
    while True:
        camera = connect()
        try:
            while camera.grab():
                if failing:
                    log.info("%s is working.", name)
                    failing = False
                yield lambda camera=camera: camera.retrieve()[1]  # type: ignore[misc]
        finally:
            camera.release()
        if not failing:
            log.warning(
                "%s gives no pictures: it is unplugged, in use by another program, or not "
                "allowed to this terminal. It is tried again every second.",
                name,
            )
            failing = True
        time.sleep(retry_s)


def file_source(path: Path) -> Source:
    """Plays the file in real time, over and over."""
    while True:
        video = VideoFile(path)
        began_s = time.monotonic()
        for time_s in video.times():
            time.sleep(max(began_s + time_s - time.monotonic(), 0.0))
            yield video.picture
        time.sleep(1 / video.rate_hz)
