import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.inputs.bridges.timing import DeviceClock


def stamped(arrivals):
    """Packet n holds ten samples, the last of them at n / 10 s on the device's clock."""
    clock = DeviceClock()
    within = np.arange(-9, 1) / 100
    return np.concatenate([clock.stamps(n / 10 + within, at) for n, at in enumerate(arrivals)])


@given(st.lists(st.floats(0, 20), min_size=1, max_size=200))
def test_samples_keep_their_order_and_spacing_whatever_their_arrival(waits):
    assert np.diff(stamped(np.cumsum(waits))).min() >= 0.01 * 0.95 - 1e-9


def test_a_late_first_packet_is_made_up_for():
    truth = 50 + np.arange(900) / 10
    assert stamped(np.maximum(truth, 50.8))[-1] == pytest.approx(truth[-1], abs=0.002)


def test_a_device_clock_that_stood_still_leaves_a_gap():
    truth = np.arange(600) / 10 + np.where(np.arange(600) > 200, 30, 0)
    stamps = stamped(truth)
    assert stamps[-1] == pytest.approx(truth[-1])
    assert np.diff(stamps).max() == pytest.approx(30.01)
