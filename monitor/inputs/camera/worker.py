"""The camera's process: pictures in, the face stream out as XDF on stdout.

One thread takes every frame as it comes and stamps it. The main thread reads the face in the
newest, so a slow machine lowers the rate and never builds up a delay.
"""

import functools
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np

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
from monitor.inputs.camera.reader import FaceReader, Pace
from monitor.inputs.camera.saver import Saver
from monitor.inputs.liblsl import load_pylsl
from monitor.inputs.sinks import PipeSink, Sink
from monitor.store.bundles import Bundle

log = logging.getLogger(__name__)

NICENESS = 5  # the other sensors' messages come first
WAKE_S = 0.2  # a waiting thread does not notice an interrupt


class Worker:
    def __init__(
        self, source: Source, rate_hz: float, clock: Callable[[], float], video: Path | None
    ) -> None:
        self._source, self._rate_hz, self._clock, self._video = source, rate_hz, clock, video
        self._frames = Newest(1)
        self._saver: Saver | None = None
        self._fault: Exception | None = None

    def run(self, reader: FaceReader, sink: Sink) -> None:
        """Send the face stream until interrupted, or until the source ends."""
        info = reader.stream("camera", self._rate_hz)
        sink.open(info)
        taker = threading.Thread(target=self._take, daemon=True)
        taker.start()
        try:
            while (frame := self._frames.get(WAKE_S)) or taker.is_alive():
                if frame:
                    row = reader.read(frame.picture, frame.stamp)
                    sink.push(Samples(info.id, np.array([frame.stamp]), row[None]))
        finally:
            if self._saver:
                self._saver.close()
        if self._fault:
            raise self._fault

    def _take(self) -> None:
        pace = Pace(self._rate_hz)
        try:
            for decode in self._source:
                stamp = self._clock()
                due = pace.due(stamp)
                if (due or self._video) and (picture := decode()) is not None:
                    if due:
                        self._frames.put(Frame(stamp, picture))
                    self._save(Frame(stamp, picture))
        except MonitorError as fault:
            self._fault = fault

    def _save(self, frame: Frame) -> None:
        if self._saver:
            self._saver.frames.put(frame)
        elif self._video:
            try:
                self._saver = Saver(self._video, frame, self._clock)
                log.info("Saving video to %s", self._saver.path)
            except OSError as error:
                log.warning("No video is saved in %s: %s.", self._video.parent, error.strerror)
                self._video = None


def _source(camera: Camera) -> Source:
    if isinstance(camera.source, Path):
        return file_source(camera.source)
    index = camera.source or 0
    connect = functools.partial(open_camera, index, camera.width_px, camera.height_px)
    return camera_source(f"Camera {index}", connect)


def main(orders: Orders) -> int:
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sink = PipeSink()
        reader = FaceReader(orders.landmarker, Bundle(orders.expression))
        camera, clock = orders.camera, load_pylsl().local_clock
        Worker(_source(camera), camera.rate_hz, clock, orders.video).run(reader, sink)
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
