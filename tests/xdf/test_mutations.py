"""Our own recordings, damaged, through the whole of a replay."""

import contextlib
import struct

import numpy as np
import pytest

import monitor
from monitor.errors import MonitorError
from monitor.live.demo.simulated import simulate
from monitor.xdf.reader import XdfFile
from tests.recording import write_recording


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("own") / "a.xdf"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("time.time", lambda: 1.7e9)  # so that the seed always hits the same bytes
        write_recording(path, simulate(25, eye_rate_hz=30))
    return path


def test_seeded_mutations_give_messages_or_an_error(original, tmp_path):
    rng, replayed = np.random.default_rng(0), 0
    for _ in range(40):
        content = np.frombuffer(original.read_bytes(), np.uint8).copy()
        places = rng.integers(0, len(content), rng.choice([1, 10, 100]))
        content[places] = rng.integers(0, 256, len(places))
        (tmp_path / "a.xdf").write_bytes(content.tobytes())
        with contextlib.suppress(MonitorError):
            replayed += bool(list(monitor.replay(tmp_path / "a.xdf")))
    assert replayed > 10


@pytest.mark.parametrize("stamp", [1e9, 1e210, -1e210])
def test_a_damaged_stamp_does_not_lengthen_the_replay(original, tmp_path, stamp):
    xdf = XdfFile(original)
    gaze = next(stream for stream in xdf.streams if stream.type == "gaze")
    sound = struct.pack("<Bd", 8, next(xdf.blocks(gaze.id)).stamps[101])
    content = original.read_bytes().replace(sound, struct.pack("<Bd", 8, stamp))
    (tmp_path / "a.xdf").write_bytes(content)
    times = [message.get("t", 0) for message in monitor.replay(tmp_path / "a.xdf")]
    assert 20 < max(times) < 40
