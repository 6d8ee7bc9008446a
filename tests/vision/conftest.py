import contextlib

import pytest

from monitor.settings.study import Study
from monitor.storage.bundles import SHIPPED, Bundle


@pytest.fixture(scope="session")
def landmarker(data):
    pytest.importorskip("mediapipe")
    return data / "face" / "weights" / "face_landmarker.task"


@pytest.fixture
def study(landmarker):
    return Study(camera={"landmarker": landmarker})


@pytest.fixture
def reader(landmarker):
    from monitor.vision.reader import FaceReader

    with contextlib.closing(FaceReader(landmarker, Bundle(SHIPPED / "expression"))) as reader:
        yield reader


@pytest.fixture
def tracker(landmarker):
    from monitor.vision.tracker import Tracker

    with contextlib.closing(Tracker(landmarker)) as tracker:
        yield tracker
