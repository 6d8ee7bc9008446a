"""A video file as a recording with one face stream."""

import contextlib
import logging
from pathlib import Path

import numpy as np

from monitor.config.study import Study
from monitor.contract.streams import Recording
from monitor.inputs.camera.command import expression_folder
from monitor.inputs.camera.download import landmarker_file
from monitor.inputs.camera.frames import VideoFile
from monitor.store.bundles import Bundle
from monitor.store.spool import Spool

log = logging.getLogger(__name__)

PROGRESS_EVERY_S = 120.0  # of video


def video_recording(path: Path, study: Study, offset_s: float = 0.0) -> Recording:
    """Read the face in the whole video now. Its first frame is stamped `offset_s`."""
    video = VideoFile(path)
    model_file = landmarker_file(study)
    from monitor.inputs.camera.reader import FaceReader, Pace

    rate_hz = min(study.camera.rate_hz, video.rate_hz)
    pace, progress = Pace(study.camera.rate_hz), Pace(1 / PROGRESS_EVERY_S)
    with contextlib.closing(FaceReader(model_file, Bundle(expression_folder(study)))) as reader:
        spool = Spool(reader.stream("video", rate_hz))
        for time_s in video.times():
            if pace.due(time_s):
                row = reader.read(video.picture(), time_s)
                spool.append(np.array([offset_s + time_s]), row[None])
            if progress.due(time_s) and video.declared_s > PROGRESS_EVERY_S:
                log.info(
                    "Reading the face in %s: %.0f%%", path.name, 100 * time_s / video.declared_s
                )
    return Recording(path.stem, [spool.track("the video's own stamps")], notes=video.damage())
