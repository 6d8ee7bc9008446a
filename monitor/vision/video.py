"""A video file as a recording with one face stream."""

import contextlib
import logging
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from monitor.settings.study import Study
from monitor.signals.face import COLUMNS
from monitor.storage.bundles import Bundle
from monitor.streams import Recording, Samples, Track
from monitor.vision.command import expression_folder
from monitor.vision.download import landmarker_file
from monitor.vision.frames import VideoFile

log = logging.getLogger(__name__)

BLOCK_ROWS = 1000
PROGRESS_EVERY_S = 120.0  # of video
_ROW = np.dtype([("stamp", np.float64), ("values", np.float32, len(COLUMNS))])


class _Spool:
    """Rows wait in an unnamed file, so that memory does not grow with the video."""

    def __init__(self, stream: int) -> None:
        self._stream = stream
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the recording
        weakref.finalize(self, self._file.close)
        self.count, self.last_s = 0, 0.0

    def append(self, stamp: float, values: NDArray[np.float32]) -> None:
        self._file.write(np.array((stamp, values), _ROW).tobytes())
        self.count, self.last_s = self.count + 1, stamp

    def blocks(self) -> Iterator[Samples]:
        for first in range(0, self.count, BLOCK_ROWS):
            self._file.seek(first * _ROW.itemsize)
            rows = np.frombuffer(self._file.read(BLOCK_ROWS * _ROW.itemsize), _ROW)
            yield Samples(self._stream, rows["stamp"].copy(), rows["values"].copy())


def video_recording(path: Path, study: Study, offset_s: float = 0.0) -> Recording:
    """Read the face in the whole video now. Its first frame is stamped `offset_s`."""
    video = VideoFile(path)
    model_file = landmarker_file(study)
    from monitor.vision.reader import FaceReader, Pace  # only now is mediapipe known to be there

    rate_hz = min(study.camera.rate_hz, video.rate_hz)
    pace, progress = Pace(study.camera.rate_hz), Pace(1 / PROGRESS_EVERY_S)
    with contextlib.closing(FaceReader(model_file, Bundle(expression_folder(study)))) as reader:
        info = reader.stream("video", rate_hz)
        spool = _Spool(info.id)
        for time_s in video.times():
            if pace.due(time_s):
                spool.append(offset_s + time_s, reader.read(video.picture(), time_s))
            if progress.due(time_s) and video.declared_s > PROGRESS_EVERY_S:
                log.info(
                    "Reading the face in %s: %.0f%%", path.name, 100 * time_s / video.declared_s
                )
    track = Track(info, spool.count, offset_s, spool.last_s, spool.blocks, "the video's own stamps")
    return Recording(path.stem, [track], notes=video.damage())
