"""A video file as a recording of the face and of its skin's colour."""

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
MAX_COLOUR_HZ = 60.0  # of a slow-motion video, not every frame is needed


def video_recording(path: Path, study: Study, offset_s: float = 0.0) -> Recording:
    """Read the face in the whole video now. Its first frame is stamped `offset_s`."""
    video = VideoFile(path)
    model_file = landmarker_file(study)
    from monitor.inputs.camera.reader import FaceReader, Pace, colour_stream

    rate_hz = min(study.camera.rate_hz, video.rate_hz)
    pace, every, progress = map(Pace, (study.camera.rate_hz, MAX_COLOUR_HZ, 1 / PROGRESS_EVERY_S))
    with contextlib.closing(FaceReader(model_file, Bundle(expression_folder(study)))) as reader:
        face = Spool(reader.stream("video", rate_hz))
        colour = Spool(colour_stream("video", min(video.rate_hz, MAX_COLOUR_HZ)))
        picture = None
        for time_s in video.times():
            if every.due(time_s):
                picture, stamp = video.picture(picture), np.array([offset_s + time_s])
                if pace.due(time_s):
                    face.append(stamp, reader.read(picture, time_s)[None])
                colour.append(stamp, reader.patches.measure(picture, time_s)[None])
            if progress.due(time_s) and video.declared_s > PROGRESS_EVERY_S:
                log.info(
                    "Reading the face in %s: %.0f%%", path.name, 100 * time_s / video.declared_s
                )
    tracks = [spool.track("the video's own stamps") for spool in (face, colour)]
    return Recording(path.stem, tracks, notes=video.damage())
