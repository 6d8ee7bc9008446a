import contextlib

import pytest

from monitor.config.study import Study
from monitor.store.bundles import SHIPPED, Bundle


@pytest.fixture(scope="session")
def landmarker(data):
    pytest.importorskip("mediapipe")
    return data / "face" / "weights" / "face_landmarker.task"


@pytest.fixture
def study(landmarker):
    return Study(camera={"landmarker": landmarker})


@pytest.fixture
def reader(landmarker):
    from monitor.inputs.camera.reader import FaceReader

    with contextlib.closing(FaceReader(landmarker, Bundle(SHIPPED / "expression"))) as reader:
        yield reader


@pytest.fixture
def tracker(landmarker):
    from monitor.inputs.camera.tracker import Tracker

    with contextlib.closing(Tracker(landmarker)) as tracker:
        yield tracker
