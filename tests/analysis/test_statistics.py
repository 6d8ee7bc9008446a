import numpy as np
import pytest
from scipy import signal, stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.inter_rater import fleiss_kappa

from monitor.analysis.stats import contrasts
from monitor.analysis.stats.agreement import agreement, cronbach_alpha
from monitor.analysis.stats.change_points import breaks
from monitor.dataset import table


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_a_correlation_and_a_mean_are_scipys(random):
    x = random.normal(size=30)
    y = x + random.normal(size=30)
    (r, low, high, p), count = contrasts.correlation(np.r_[x, np.nan], np.r_[y, 1])
    peer = stats.pearsonr(x, y)
    assert (r, p, low, high, count) == pytest.approx((*peer, *peer.confidence_interval(), 30))
    peer = stats.ttest_1samp(x, 0)
    assert contrasts.mean_effect(x)[1:] == pytest.approx((*peer.confidence_interval(), peer.pvalue))


@pytest.mark.parametrize("df", [1, 2, 7, 60, 6000, 200_000])
def test_students_t_is_scipys_far_into_the_tail(df):
    for t in (0, 0.3, -2, 9, 25):
        _, _, high, p = contrasts.t_effect(t, 1, df)
        expected = stats.t.ppf(0.975, df), 2 * stats.t.sf(abs(t), df)
        np.testing.assert_allclose((high - t, p), expected, rtol=1e-5)


def test_a_correlation_within_people_is_blind_to_differences_between_them(random):
    person = np.repeat(np.arange(8), 10)
    x = 10 * person + random.normal(size=80)
    y = 20 * person - 0.3 * x + random.normal(size=80)
    (r, _, _, p), _, _ = contrasts.within_correlation(x, y, person.astype(str))
    assert r < 0
    assert p == pytest.approx(OLS(y, np.c_[x, np.eye(8)[person]]).fit().pvalues[0])
    assert contrasts.within_correlation(0.1 * person, y, person.astype(str)) is None


def test_alpha_is_that_of_parallel_items_and_its_interval_covers_it(random):
    def alpha():
        return cronbach_alpha(random.normal(size=(40, 1)) + random.normal(size=(40, 6)))

    found = np.array([alpha() for _ in range(400)])
    assert np.median(found[:, 0]) == pytest.approx(6 / 7, abs=0.01)
    assert np.mean((found[:, 1] < 6 / 7) & (found[:, 2] > 6 / 7)) == pytest.approx(0.95, abs=0.03)


def test_kappa_is_fleiss_and_random_raters_agree_as_chance_says(random):
    ratings = random.choice([2.0, 5.0, 8.0], (200, 3))
    rows = {
        "person": table.column(list("abc") * 200),
        "stimulus": table.column([str(i // 3) for i in range(600)]),
        "felt_valence": ratings.ravel(),
    }
    commonest, kappa = agreement(rows, ["felt_valence"])
    assert kappa["value"] == pytest.approx(fleiss_kappa((ratings[..., None] == [2, 5, 8]).sum(1)))
    assert commonest["value"] == pytest.approx(commonest["chance"], abs=0.03)
    assert commonest["chance"] > 0.6


def test_smoothing_is_scipys_filter_and_leaves_a_long_gap_empty(random):
    values, everywhere = random.normal(size=110).cumsum(), np.arange(110)
    expected = signal.savgol_filter(values, 33, 2)
    np.testing.assert_allclose(contrasts.smoothed(values, everywhere), expected)
    values[40:75] = np.nan
    curve = contrasts.task_curve(values)
    assert np.isnan(curve[30])
    assert (np.nanmin(curve), np.nanmax(curve)) == (0, 1)
    assert np.isnan(contrasts.task_curve(np.full(50, 33.1))).all()


def test_change_points_are_the_planted_ones_and_steady_noise_has_none(random):
    noise = signal.convolve(random.normal(size=(403, 2)), np.ones((4, 1)) / 2, "valid")
    assert breaks(noise) == []
    noise[150:280] += 4
    noise[200:230, 1] = np.nan
    assert breaks(noise) == pytest.approx([150, 280], abs=2)
    assert breaks(noise[:5]) == []
