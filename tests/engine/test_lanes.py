import numpy as np
import pytest

from monitor.engine.lanes import Lane


@pytest.mark.parametrize(("role", "kept"), [("ecg", [0, 1, 2, 3, 5]), ("gaze", [0, 1, 5])])
def test_overlapping_packets_keep_their_samples_only_where_beats_are_timed(role, kept):
    lane, t = Lane(role, 2.5), np.array([5.0, 5.1, 4.95, 5.05, 2.0, 5.15])
    for rows in ([0, 1, 2], [3, 4, 5]):
        lane.push(t[rows], np.array(rows, float)[:, None])
    stamps, values = lane.take(9, 9)
    assert values[:, 0].tolist() == kept
    assert (np.diff(stamps) > 0).all()
