import numpy as np
import pytest

from monitor.dsp.grid import Grid


@pytest.mark.parametrize("rate_hz", [2, 4, 15, 1000])
def test_a_ramp_of_any_rate_lands_on_the_grid(rate_hz):
    t = 0.01 + np.arange(10 * rate_hz) / rate_hz
    cells = Grid(4, max_step_s=1).push(t, 3 * t)
    np.testing.assert_allclose(cells.x, np.where(cells.t > 0.25, 3 * cells.t, np.nan))
    assert (cells.at >= cells.t + 0.125).all()


def test_a_gap_is_nan_and_a_long_one_takes_no_memory():
    t = np.concatenate([np.arange(0, 5, 0.25), 1e6 + np.arange(0, 5, 0.25)])
    cells = Grid(4, max_step_s=1).push(t, np.ones(len(t)))
    assert len(cells.t) < 300
    assert np.isnan(cells.x[(cells.t > 5) & (cells.t < 1e6)]).all()
    assert cells.x[-1] == pytest.approx(1)
