from unittest.mock import Mock

import pytest

from monitor.server.overview import _sensor


@pytest.mark.parametrize(
    ("roles", "advice"),
    [
        (["ecg", "eda"], "Moisten"),
        (["ibi", "heart_rate"], "Moisten"),
        (["ibi", "bvp", "eda"], "Tighten the band"),
        (["face_colour", "eda"], "The camera"),
    ],
)
def test_advice_on_unclear_beats_fits_what_measures_them(roles, advice):
    live = Mock()
    live.session.now_s.return_value = 60
    live.session.engine.lanes = dict.fromkeys(roles, Mock(first_s=0.0))
    live.session.engine.conditions = {"pulse": (0.0, "no_signal")}
    assert advice in _sensor(live, "pulse", "poor")["advice"]
