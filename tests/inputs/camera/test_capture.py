import itertools
import logging

import numpy as np

from monitor.inputs.camera.capture import Frame, Newest, camera_source
from monitor.inputs.camera.frames import VideoFile
from monitor.inputs.camera.saver import Saver


class FlakyCamera:
    """Stands in for cv2.VideoCapture: it gives these pictures, then is unplugged."""

    def __init__(self, *pictures):
        self.pictures, self.released = list(pictures), False

    def grab(self):
        self.current = self.pictures.pop(0) if self.pictures else None
        return self.current is not None

    def retrieve(self):
        return True, self.current

    def release(self):
        self.released = True


def grey(level, height=48):
    return np.full((height, 64, 3), level, np.uint8)


def test_an_unplugged_camera_is_reported_once_and_taken_up_again(caplog):
    caplog.set_level(logging.INFO)
    cameras = [FlakyCamera("a", "b"), FlakyCamera(), FlakyCamera(), FlakyCamera("c")]
    source = camera_source("Camera 0", iter(cameras).__next__, retry_s=0)
    assert [decode() for decode in itertools.islice(source, 3)] == ["a", "b", "c"]
    assert [text[:19] for text in caplog.messages] == ["Camera 0 gives no p", "Camera 0 is working"]
    assert all(camera.released for camera in cameras[:3])


def test_a_reader_that_is_behind_gets_the_newest_frame_only():
    frames = Newest(1)
    for stamp in range(5):
        frames.put(Frame(stamp, None))
    assert (frames.get(0).stamp, frames.get(0)) == (4, None)


def test_saved_video_keeps_time_through_dropped_frames_and_a_change_of_size(tmp_path):
    saver = Saver(tmp_path / "visit.xdf", Frame(100.0, grey(50)), clock=lambda: 102.0)
    saver.frames.put(Frame(100.5, grey(120)))
    saver.frames.put(Frame(101.5, grey(200, height=96)))
    saver.close()
    video = VideoFile(tmp_path / "visit.mkv")
    levels = [video.picture().mean() for _ in video.times()]
    assert np.allclose(levels, [50] * 15 + [120] * 30 + [200] * 15, atol=6)


def test_saved_video_is_private_and_overwrites_nothing(tmp_path):
    (tmp_path / "visit.mkv").write_text("earlier")
    saver = Saver(tmp_path / "visit.mkv", Frame(0.0, grey(50)), clock=lambda: 0.2)
    saver.close()
    assert (tmp_path / "visit.mkv").read_text() == "earlier"
    assert saver.path.name == "visit-2.mkv"
    assert saver.path.stat().st_mode & 0o777 == 0o600
