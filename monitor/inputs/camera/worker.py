"""The camera's process: pictures in, the face and colour streams out as XDF on stdout.

One thread takes every frame as it comes, stamps it and measures the skin's colour. The main thread
reads the face in the newest, so a slow machine lowers the rate and builds up no delay.
"""

import functools
import logging
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from monitor.config.study import Camera
from monitor.contract.streams import Samples
from monitor.errors import MonitorError
from monitor.inputs.camera.capture import (
    Frame,
    Newest,
    Source,
    camera_source,
    file_source,
    open_camera,
)
from monitor.inputs.camera.command import Orders
from monitor.inputs.camera.frames import USUAL_RATE_HZ
from monitor.inputs.camera.reader import FaceReader, Pace, colour_stream
from monitor.inputs.camera.saver import Saver
from monitor.inputs.liblsl import load_pylsl
from monitor.inputs.sinks import PipeSink, Sink
from monitor.store.bundles import Bundle

log = logging.getLogger(__name__)

NICENESS = 5  # the other sensors' messages come first
WAKE_S = 0.2  # a waiting thread does not notice an interrupt
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Worker:
    def __init__(
        self, source: Source, rate_hz: float, clock: Callable[[], float], video: Path | None
    ) -> None:
        self._source, self._rate_hz, self._clock, self._video = source, rate_hz, clock, video
        self._frames = Newest(1)
        self._colours: deque[tuple[float, NDArray[np.float32]]] = deque()
        self._saver: Saver | None = None
        self._fault: Exception | None = None
        self._stopping = False

    def stop(self, *_signal: object) -> None:
        """End after this frame. An exception from a signal could land inside MediaPipe."""
        self._stopping = True

    def run(self, reader: FaceReader, sink: Sink) -> None:
        """Send both streams until stopped, or until the source ends."""
        face = reader.stream("camera", self._rate_hz)
        colour = colour_stream("camera", USUAL_RATE_HZ)
        sink.open(face)
        sink.open(colour)
        taker = threading.Thread(target=self._take, args=(reader,), daemon=True)
        taker.start()
        try:
            while not self._stopping and ((frame := self._frames.get(WAKE_S)) or taker.is_alive()):
                if taken := [self._colours.popleft() for _ in range(len(self._colours))]:
                    stamps, rows = zip(*taken, strict=True)
                    sink.push(Samples(colour.id, np.array(stamps), np.array(rows)))
                if frame:
                    row = reader.read(frame.picture, frame.stamp)
                    sink.push(Samples(face.id, np.array([frame.stamp]), row[None]))
        finally:
            if self._saver:
                self._saver.close()
        if self._fault:
            raise self._fault

    def _take(self, reader: FaceReader) -> None:
        pace = Pace(self._rate_hz)
        try:
            for picture in self._source:
                frame = Frame(self._clock(), picture)
                self._colours.append((frame.stamp, reader.patches.measure(picture, frame.stamp)))
                if pace.due(frame.stamp):
                    self._frames.put(frame)
                self._save(frame)
        except MonitorError as fault:
            self._fault = fault

    def _save(self, frame: Frame) -> None:
        if self._saver:
            self._saver.frames.put(frame)
        elif self._video:
            self._saver = Saver(self._video, frame, self._clock)
            log.info("Saving video to %s", self._saver.path)


def _source(camera: Camera) -> Source:
    if isinstance(camera.source, Path):
        return file_source(camera.source)
    index = camera.source or 0
    connect = functools.partial(open_camera, index, camera.width_px, camera.height_px)
    return camera_source(f"Camera {index}", connect)


def main(orders: Orders) -> int:
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    for number in STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    try:
        sink = PipeSink()
        reader = FaceReader(orders.landmarker, Bundle(orders.expression))
        camera, clock = orders.camera, load_pylsl().local_clock
        worker = Worker(_source(camera), camera.rate_hz, clock, orders.video)
        for number in STOP_SIGNALS:
            signal.signal(number, worker.stop)
        worker.run(reader, sink)
    except KeyboardInterrupt:
        pass
    except MonitorError as error:
        log.error("%s", error)
        return 1
    return 0


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    # The taking thread may be stuck in a camera's driver, where an ordinary exit would abort.
    os._exit(main(Orders.model_validate_json(sys.argv[1])))
