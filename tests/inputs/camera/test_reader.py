import itertools

import cv2
import numpy as np
import pytest

from monitor.contract.face import COLUMNS, EXPRESSIONS, POINTS, PROBABILITIES
from monitor.errors import MonitorError
from tests.inputs.camera.pictures import portrait

SECONDS = itertools.count()


def read(reader, *pictures):
    """Each picture is shown twice, so that the mesh has settled on it."""
    rows = [reader.read(picture, next(SECONDS)) for picture in np.repeat(pictures, 2, 0)]
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows[1::2]]


def label(row):
    return EXPRESSIONS[np.argmax([row[name] for name in PROBABILITIES])]


def points(row):
    return np.reshape([row[name] for name in POINTS], (68, 2))


def test_smiles_and_resting_faces_are_told_apart_by_net_and_action_units(reader, data):
    people = [path.name[:3] for path in sorted(data.glob("face/london/*_neutral.jpg"))][::5]
    neutral = read(reader, *(portrait(data, f"{person}_neutral") for person in people))
    smiling = read(reader, *(portrait(data, f"{person}_smiling") for person in people))
    right = [label(row) == "neutral" for row in neutral] + [
        label(row) == "happy" for row in smiling
    ]
    assert np.mean(right) >= 0.7  # the net alone, which misses slight smiles
    for unit in ("au06_cheek_raiser", "au12_lip_corner_puller"):
        assert np.mean([b[unit] > a[unit] for a, b in zip(neutral, smiling, strict=True)]) > 0.9
        assert abs(np.median([row[unit] for row in neutral])) < 0.1


def test_a_smile_is_read_in_the_frame_that_first_shows_it(reader, data):
    pictures = [portrait(data, "004_neutral")] * 3 + [portrait(data, "004_smiling")]
    rows = [reader.read(picture, i / 10) for i, picture in enumerate(pictures)]
    assert [row[COLUMNS.index("p_happy")] > 0.5 for row in rows] == [False, False, False, True]


def test_tilting_the_picture_changes_roll_and_nothing_else(reader, data):
    upright = portrait(data, "001_smiling")
    clockwise = cv2.warpAffine(upright, cv2.getRotationMatrix2D((240, 240), -25, 1), (480, 480))
    before, after = read(reader, upright, clockwise)
    assert after["roll_deg"] - before["roll_deg"] == pytest.approx(25, abs=3)
    for name in ("p_happy", "au12_lip_corner_puller", "au25_lips_part"):
        assert after[name] == pytest.approx(before[name], abs=0.12)


def test_a_face_on_its_side_or_upside_down_reads_as_it_does_upright(reader, data):
    upright = portrait(data, "001_smiling")
    turns = (0, 2, 1, 3, 0)
    rows = read(reader, *(np.rot90(upright, -turn) for turn in turns))
    for turn, row in zip(turns, rows, strict=True):
        assert np.cos(np.radians(row["roll_deg"] - rows[0]["roll_deg"] - 90 * turn)) > 0.99
        for name in ("p_happy", "au12_lip_corner_puller"):
            assert row[name] == pytest.approx(rows[0][name], abs=0.12)


def test_yaw_is_positive_when_the_nose_points_to_the_right_of_the_picture(reader, data):
    picture = cv2.VideoCapture(str(data / "face/intel/two_people.mp4")).read()[1][:, 240:]
    for row in read(reader, picture, picture[:, ::-1]):
        nose_x, middle_x = points(row)[30, 0], points(row)[[0, 16], 0].mean()
        assert row["yaw_deg"] * np.sign(nose_x - middle_x) > 5


def test_the_68_points_are_in_dlibs_order(reader, data):
    x, y = points(read(reader, portrait(data))[0]).T
    for left_to_right in (x[:17], x[17:27], x[31:36], x[[36, 39, 42, 45]], x[48:55], x[60:65]):
        assert (np.diff(left_to_right) > -0.003).all()
    assert (np.diff(y[[19, 37, 41, 30, 33, 51, 57, 8]]) > 0).all()


@pytest.mark.parametrize("gain", [0.0, 0.04], ids=["black", "nearly black"])
def test_a_dark_frame_has_no_face(reader, data, gain):
    lit, dark = read(reader, portrait(data), (portrait(data) * gain).astype(np.uint8))
    assert (lit["found"], dark["found"]) == (1, 0)
    assert np.isnan([dark[name] for name in COLUMNS[1:]]).all()


def test_a_backlit_face_reads_as_it_does_in_even_light(reader, data):
    even = portrait(data, "001_smiling")
    backlit = np.where(even.min(axis=2, keepdims=True) > 215, even, even // 4)
    before, after = read(reader, even, backlit)
    assert after["p_happy"] == pytest.approx(before["p_happy"], abs=0.1)


def test_noise_has_no_face(reader):
    noise = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    assert read(reader, noise)[0]["found"] == 0


@pytest.mark.parametrize("camera_hz", [12, 15, 24, 25, 29.97, 30, 60])
def test_ten_frames_a_second_are_picked_at_any_camera_rate(landmarker, camera_hz):
    from monitor.inputs.camera.reader import Pace

    stamps = np.arange(0, 60, 1 / camera_hz)
    stamps += np.random.default_rng(0).uniform(0, 0.004, len(stamps))
    assert len(list(filter(Pace(10).due, stamps))) == pytest.approx(600, abs=2)


def test_a_file_that_is_no_landmarker_is_named(landmarker, tmp_path):
    from monitor.inputs.camera.landmarker import Landmarker

    (tmp_path / "page.task").write_text("<html>")
    with pytest.raises(MonitorError, match=r"page\.task is not a usable face landmarker"):
        Landmarker(tmp_path / "page.task", follow=True)
