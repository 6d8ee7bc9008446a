import csv
import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from monitor.config.study import Study
from monitor.contract.streams import Recording, Samples, StreamInfo, Track
from monitor.errors import MonitorError
from monitor.inputs.stimuli.naming import named_emotion
from monitor.replays.opening import open_visit
from monitor.replays.replay import Replay
from monitor.store.clips import FOLDER, load_clips
from tests.inputs.camera.pictures import portrait, scene, write_video

pytest.importorskip("mediapipe")
from monitor.store.clips import find_clips, unplayable


@pytest.fixture(scope="module")
def analysed(cli, data, landmarker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    (folder / "block 1").mkdir()
    write_video(folder / "block 1" / "1001_DFA_SAD_XX.AVI", [portrait(data)] * 3)
    write_video(
        folder / "wall.avi", [np.full((90, 160, 3), level, np.uint8) for level in (51, 204)]
    )
    cv2.imwrite(str(folder / "smile.png"), scene((portrait(data, "001_smiling"), 900, 100, 200)))
    shutil.copy(data / "face/intel/small_face_walk.mkv", folder)
    (folder / "broken.mp4").write_text("not a video")
    done = cli("stimuli", folder, env=os.environ | {"AFFECT_MONITOR_LANDMARKER": str(landmarker)})
    return folder, done


def test_one_broken_clip_is_named_and_the_others_are_done(analysed):
    folder, done = analysed
    assert done.returncode == 1
    assert "broken.mp4 holds no picture" in done.stderr
    assert set(load_clips(folder)) == {"1001_dfa_sad_xx", "wall", "smile", "small_face_walk"}
    assert len(list((folder / FOLDER).glob("*.jpg"))) == 4


def test_the_emotion_comes_from_the_name_or_else_the_face(analysed):
    clips = load_clips(analysed[0])
    assert [clips[name].emotion for name in ("1001_dfa_sad_xx", "smile", "wall")] == [
        "sad",
        "happy",
        None,
    ]


def test_a_clip_without_a_face_has_brightness_and_no_regions(analysed):
    frames = load_clips(analysed[0])["wall"].frames
    assert [frame.brightness for frame in frames] == pytest.approx([0.2, 0.8], abs=0.01)
    assert not any(frame.regions for frame in frames)


def test_a_small_face_has_its_regions_in_every_frame(analysed):
    frames = load_clips(analysed[0])["small_face_walk"].frames
    assert len(frames) == 89
    for frame in frames:
        heights = [
            np.mean(frame.regions[name], axis=0)[1]
            for name in ("eyebrows", "eyes", "nose", "mouth")
        ]
        assert heights == sorted(heights)


def test_regions_are_fractions_of_the_picture(analysed):
    nose = load_clips(analysed[0])["smile"].frames[0].regions["nose"]
    assert np.mean(nose, axis=0) * (1280, 720) == pytest.approx((1000, 215), abs=10)


def track(number, kind, labels, stamps, values, **header):
    info = StreamInfo(number, kind, kind, labels, ("",) * len(labels), **header)
    return Track(
        info, len(stamps), stamps[0], stamps[-1], lambda: iter([Samples(number, stamps, values)])
    )


def test_a_marker_that_names_a_clip_brings_its_emotion_and_regions(analysed):
    left, top, width, height = rect = (0.1, 0.05, 0.5, 0.9)
    mouth = np.mean(load_clips(analysed[0])["1001_dfa_sad_xx"].frames[-1].regions["mouth"], axis=0)
    stamps = np.arange(0, 6, 1 / 150)
    gaze = np.tile(mouth * (width, height) + (left, top), (len(stamps), 1))
    gaze += np.random.default_rng(0).normal(0, 0.0005, gaze.shape)
    markers = [
        ['{"event": "trial_start", "trial": "1", "stimulus": "1001_DFA_SAD_XX.flv"}'],
        ['{"event": "trial_end"}'],
    ]
    tracks = [
        track(1, "Gaze", ("x", "y"), stamps, gaze, rate_hz=150),
        track(
            2, "Markers", ("",), np.array([1.0, 5.0]), np.array(markers, object), format="string"
        ),
    ]
    study = Study(
        stimuli={"folder": analysed[0], "rect": rect}, streams={"gaze": {"unit": "fraction"}}
    )
    messages = list(Replay(open_visit(Recording("visit", tracks), study)).messages())
    (perceived,) = [m for m in messages if m["kind"] == "perceived" and "trial" in m]
    assert perceived["valence_label"] == "negative"
    assert {m["gaze_region"] for m in messages if "gaze_region" in m} == {"mouth"}


def test_regions_of_a_replaced_clip_or_another_format_are_not_used(analysed, tmp_path, caplog):
    folder = shutil.copytree(analysed[0], tmp_path / "copy")
    shutil.copy(folder / "small_face_walk.mkv", folder / "wall.avi")
    manifest = folder / FOLDER / "smile.json"
    manifest.write_text(manifest.read_text().replace('"format_version":1', '"format_version":2'))
    clips = load_clips(folder)
    assert (clips.get("wall"), clips.get("smile")) == (None, None)
    assert "wall.avi has changed" in caplog.text
    assert "format_version" in caplog.text


def test_a_clip_that_is_analysed_while_the_monitor_runs_is_found(analysed, tmp_path):
    folder = shutil.copytree(analysed[0], tmp_path / "copy")
    (folder / FOLDER / "wall.json").unlink()
    clips = load_clips(folder)
    assert clips.get("wall") is None
    shutil.copy(analysed[0] / FOLDER / "wall.json", folder / FOLDER)
    assert len(clips["wall"].frames) == 2


def test_a_folder_that_was_never_analysed_names_the_command(tmp_path):
    with pytest.raises(MonitorError, match="affect-monitor stimuli"):
        load_clips(tmp_path)


def test_clips_that_a_marker_could_not_tell_apart_are_refused(tmp_path):
    for name in ("Clip.mp4", "clip.avi"):
        (tmp_path / name).touch()
    with pytest.raises(MonitorError, match="could not tell"):
        find_clips(tmp_path)


def test_a_clip_converted_as_advised_stands_for_its_original(tmp_path):
    (tmp_path / "1001_DFA_ANG_XX.flv").touch()
    assert '"1001_DFA_ANG_XX.mp4"' in unplayable(find_clips(tmp_path))
    (tmp_path / "1001_DFA_ANG_XX.mp4").touch()
    assert find_clips(tmp_path) == [tmp_path / "1001_DFA_ANG_XX.mp4"]
    assert not unplayable(find_clips(tmp_path))


def test_every_crema_d_name_gives_its_acted_emotion(unpacked):
    with (unpacked("perceived/crema-d") / "processedResults/tabulatedVotes.csv").open() as file:
        names = {row["fileName"] for row in csv.DictReader(file)}
    assert {(name.split("_")[2], named_emotion(Path(f"{name}.flv"))) for name in names} == {
        ("ANG", "angry"),
        ("DIS", "disgust"),
        ("FEA", "fear"),
        ("HAP", "happy"),
        ("NEU", "neutral"),
        ("SAD", "sad"),
    }


@pytest.mark.parametrize(
    ("name", "emotion"), [("Sad-03.mp4", "sad"), ("saddle.mp4", None), ("sad_to_happy.mp4", None)]
)
def test_only_one_whole_emotion_word_in_a_name_counts(name, emotion):
    assert named_emotion(Path(name)) == emotion
