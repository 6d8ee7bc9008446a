import math

import numpy as np
import pytest

from monitor.contract.face import EXPRESSIONS, PROBABILITIES
from monitor.dsp.windows import Windows
from monitor.errors import MonitorError
from monitor.inputs.camera.frames import VideoFile
from monitor.inputs.files.video import video_recording
from monitor.replays.opening import open_visit
from monitor.replays.replay import Replay
from monitor.sensors.face.sensor import GROUPS, Face
from monitor.sensors.heart.camera_wave import SIGNATURE
from monitor.sensors.sensor import Features
from tests.engine.driving import of
from tests.inputs.camera.pictures import portrait, write_video


def half_seconds(path, study):
    track, _ = video_recording(path, study).tracks
    face = Face()
    for block in track.blocks():
        face.push("face", block.stamps, block.values.astype(float))
    return Features(face, GROUPS, Windows.ending(np.arange(0.5, track.end_s, 0.5), 0.5))


def labels(features):
    return {EXPRESSIONS[i] for i in np.argmax([features[name] for name in PROBABILITIES], axis=0)}


@pytest.mark.parametrize(
    ("clip", "blinks"), [("brbk7n", 1), ("lbax4n", 1), ("lwbsza", 0), ("swiz3n", 0)]
)
def test_plain_speech_is_speech_and_no_emotion(data, study, clip, blinks):
    features = half_seconds(data / f"face/grid/{clip}.mpg", study)
    assert labels(features) == {"neutral"}
    assert features["speaking"][2:].all()
    assert features.sensor.state["blink"].sum() == blinks


def test_a_held_smile_is_happy_and_no_speech(data, study):
    features = half_seconds(data / "face/intel/smiling_man.mp4", study)
    assert labels(features) == {"happy"}
    assert not features["speaking"].any()


def test_a_video_is_stamped_from_its_offset_and_can_be_read_twice(data, study, tmp_path):
    path = write_video(tmp_path / "a 100%d.avi", [portrait(data)] * 30, rate_hz=30)
    track, colour = video_recording(path, study, offset_s=7.0).tracks
    (first,), (second,) = track.blocks(), track.blocks()
    assert first.stamps == pytest.approx(7.0 + np.arange(10) / 10)
    assert np.array_equal(first.values, second.values)
    assert (track.count, track.start_s, track.end_s) == (10, 7.0, first.stamps[-1])
    assert (colour.count, colour.start_s) == (30, 7.0)


def test_a_pulse_planted_in_a_real_clip_is_read_from_the_video(data, study, tmp_path):
    video = VideoFile(data / "face/intel/smiling_man.mp4")
    clip = [video.picture() for _ in video.times()]
    skin = np.zeros(clip[0].shape, np.float32)
    skin[20:250, 150:330] = SIGNATURE[::-1]
    random, pictures = np.random.default_rng(0), []
    grain = random.uniform(0, 1, skin.shape).astype(np.float32)  # or rounding would hide the pulse
    for i in range(17 * 12):
        beat = 0.008 * math.sin(2 * math.pi * 78 / 60 * i / 12)
        pictures.append(
            np.uint8(np.minimum(clip[abs(i % 122 - 61)] * (1 + beat * skin) + grain, 255))
        )
    path = write_video(tmp_path / "pulse.avi", pictures, rate_hz=12, codec="HFYU")
    messages = Replay(open_visit([path], study.overridden(camera__rate_hz=6))).collect().messages
    signals, expression = (of(messages, kind)[-1] for kind in ("signals", "expression"))
    assert (signals["hr_bpm"], signals["hr_source"]) == (pytest.approx(78, abs=2), "camera")
    assert expression["au12_lip_corner_puller"] > 0.3 and abs(expression["head_roll_deg"]) < 20


def test_a_video_that_was_cut_short_is_read_as_far_as_it_goes(data, study, tmp_path):
    path = write_video(tmp_path / "cut.avi", [portrait(data)] * 40)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 4])
    recording = video_recording(path, study)
    assert 7 <= recording.tracks[0].count <= 11
    assert "may be cut short: it declares 4.0 s" in recording.notes[-1]


@pytest.mark.parametrize("content", [b"", b"not a video" * 100], ids=["empty", "text"])
def test_a_file_without_pictures_is_refused_in_words_alone(study, tmp_path, content, capfd):
    (tmp_path / "clip.mp4").write_bytes(content)
    with pytest.raises(MonitorError, match="damaged, or not a video"):
        video_recording(tmp_path / "clip.mp4", study)
    assert capfd.readouterr().err == ""
