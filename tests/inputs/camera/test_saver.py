import logging

import numpy as np

from monitor.inputs.camera.capture import Frame
from monitor.inputs.camera.frames import VideoFile
from monitor.inputs.camera.saver import Saver
from monitor.inputs.pipe import MENDED, TROUBLE
from tests.platforms import full_disk
from tests.running import wait_for


def test_after_a_full_disk_the_video_goes_on_in_a_file_that_says_when(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    noise = np.random.default_rng(0).integers(0, 255, (240, 320, 3), np.uint8)
    saver = Saver(tmp_path / "visit.xdf", Frame(0.0, noise), clock=lambda: 12.0)
    with full_disk():
        saver.frames.put(Frame(9.5, noise))
        wait_for(lambda: saver._written == 9.5 * 30)
        assert TROUBLE in caplog.text and MENDED not in caplog.text
    saver.close()
    (later,) = tmp_path.iterdir()  # the first stayed empty
    assert later.name == "visit_from-10s.mkv" and MENDED in caplog.text
    assert len(list(VideoFile(later).times())) == 2 * 30
