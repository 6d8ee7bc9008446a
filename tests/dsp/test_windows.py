import numpy as np
import pytest
from scipy import stats

from monitor.dsp.ring import Ring
from monitor.dsp.windows import Windows

T = np.arange(400) / 4
X = np.where(np.arange(400) % 17 == 0, np.nan, np.random.default_rng(0).gamma(2, size=400))
ENDS = np.array([20.0, 25.0, 99.0])


def ring(look_ahead_s=0.0):
    ring = Ring("eda", ["x"])
    for rows in np.array_split(np.arange(400), 30):
        ring.append(T[rows], T[rows] + look_ahead_s, x=X[rows])
    return ring


@pytest.mark.parametrize(
    ("ours", "oracle"),
    [
        (lambda span: span.mean("x"), lambda t, x: x.mean()),
        (lambda span: span.count("x"), lambda t, x: len(x)),
        (lambda span: span.max("x"), lambda t, x: x.max()),
        (lambda span: span.sd("x"), lambda t, x: x.std()),
        (lambda span: span.quantile("x", 0.3), lambda t, x: np.quantile(x, 0.3)),
        (lambda span: span.slope("x"), lambda t, x: stats.linregress(t, x).slope),
        (lambda span: span.skewness_and_kurtosis("x")[0], lambda t, x: stats.skew(x)),
        (lambda span: span.skewness_and_kurtosis("x")[1], lambda t, x: stats.kurtosis(x)),
    ],
)
def test_reductions_agree_with_numpy_over_half_open_windows(ours, oracle):
    inside = [(end - 20 <= T) & (end > T) & ~np.isnan(X) for end in ENDS]
    expected = [oracle(T[rows], X[rows]) for rows in inside]
    assert ours(Windows.ending(ENDS, 20).whole(ring())) == pytest.approx(expected)


def test_a_window_sees_no_row_that_became_known_after_it():
    assert Windows.ending(ENDS, 20).whole(ring(look_ahead_s=2)).latest("t").tolist() == [
        17.75, 22.75, 96.75,
    ]  # fmt: skip


def test_an_empty_window_has_no_mean_and_a_sum_of_zero():
    span = Windows.ending(np.array([500.0]), 20).whole(ring())
    assert np.isnan(span.mean("x")) and span.sum("x") == 0


def test_a_trimmed_ring_still_tells_what_is_new():
    trimmed = ring()
    trimmed.trim(90)
    assert trimmed.since(0)["t"][0] == 90
    assert trimmed.since(398)["t"].tolist() == [99.5, 99.75]
