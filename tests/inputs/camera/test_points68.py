import numpy as np
import pytest

from monitor.contract.face import COLUMNS, POINTS
from monitor.inputs.camera.points68 import face_rows
from tests.inputs.camera.pictures import portrait


def test_flat_points_show_a_smile_at_any_scale_and_leave_the_rest_unknown(reader, data):
    rows = [
        reader.read(portrait(data, f"001_{name}"), step)
        for step, name in enumerate(("neutral", "smiling"))
    ]
    neutral, smiling = np.reshape([row[-len(POINTS) :] for row in rows], (2, 68, 2))
    points = np.array([neutral, smiling, smiling * 480 + 9, np.zeros((68, 2))])
    found = dict(zip(COLUMNS, face_rows(points, np.full((4, 7), np.nan)).T, strict=True))
    puller = found["au12_lip_corner_puller"]
    assert puller[1] > puller[0] + 0.2
    assert puller[2] == pytest.approx(puller[1], abs=1e-3)
    assert np.isnan(found["au14_dimpler"]).all()
    assert list(found["found"]) == [1, 1, 1, 0]
