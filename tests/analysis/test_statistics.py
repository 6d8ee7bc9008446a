import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats
from statsmodels.regression.linear_model import GLS, OLS
from statsmodels.regression.mixed_linear_model import MixedLM
from statsmodels.stats.inter_rater import fleiss_kappa

from monitor.analysis.stats import contrasts, random_intercept
from monitor.analysis.stats.agreement import agreement, cronbach_alpha
from monitor.analysis.stats.change_points import breaks


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_a_correlation_and_a_mean_are_scipys(random):
    x = random.normal(size=30)
    y = x + random.normal(size=30)
    means = pd.DataFrame({"x": np.r_[x, np.nan], "y": np.r_[y, 1]})
    peer = stats.pearsonr(x, y)
    expected = [30, peer.statistic, *peer.confidence_interval(), peer.pvalue]
    assert list(contrasts.correlation(means, "x", "y").values()) == pytest.approx(expected)
    peer = stats.ttest_1samp(x, 0)
    assert contrasts.mean_effect(pd.Series(x))[1:] == pytest.approx(
        (*peer.confidence_interval(), peer.pvalue)
    )


def test_a_correlation_within_people_is_blind_to_differences_between_them(random):
    person = np.repeat(np.arange(8), 10)
    x = 10 * person + random.normal(size=80)
    y = 20 * person - 0.3 * x + random.normal(size=80)
    rows = pd.DataFrame({"person": person.astype(str), "x": x, "y": y, "trait": 0.1 * person})
    found = contrasts.within_correlation(rows, "x", "y")
    assert found["r"] < 0
    assert found["p"] == pytest.approx(OLS(y, np.c_[x, np.eye(8)[person]]).fit().pvalues[0])
    assert contrasts.within_correlation(rows, "trait", "y") is None


@pytest.mark.filterwarnings("ignore")  # statsmodels warns where people hardly differ
@pytest.mark.parametrize("spread", [0, 0.5, 20])
@pytest.mark.parametrize("is_trait", [False, True])
def test_a_mixed_model_is_statsmodels(random, spread, is_trait):
    people = np.repeat(np.arange(12), random.integers(1, 30, 12))
    x = 50 + random.normal(size=12)[people] + random.normal(size=len(people)) * (not is_trait)
    y = 0.4 * x + spread * random.normal(size=12)[people] + random.normal(size=len(people))
    peer = MixedLM(y, np.c_[np.ones(len(x)), x], people).fit(method="powell")
    found = random_intercept.fit(x, y, people)
    assert found.slope == pytest.approx(peer.fe_params[1], rel=1e-3)
    # MixedLM's own error is from the Hessian, and too small where people do not differ.
    shared = peer.cov_re[0, 0] * (people == people[:, None]) + peer.scale * np.eye(len(x))
    assert found.error == pytest.approx(GLS(y, peer.model.exog, shared).fit().bse[1], rel=1e-3)
    assert found.person_sd == pytest.approx(peer.cov_re[0, 0] ** 0.5, rel=0.01, abs=0.01)
    assert found.residual_sd == pytest.approx(peer.scale**0.5, rel=1e-3)


def test_alpha_is_that_of_parallel_items_and_its_interval_covers_it(random):
    def alpha():
        return cronbach_alpha(random.normal(size=(40, 1)) + random.normal(size=(40, 6)))

    found = np.array([alpha() for _ in range(400)])
    assert np.median(found[:, 0]) == pytest.approx(6 / 7, abs=0.01)
    assert np.mean((found[:, 1] < 6 / 7) & (found[:, 2] > 6 / 7)) == pytest.approx(0.95, abs=0.03)


def test_kappa_is_fleiss_and_random_raters_agree_as_chance_says(random):
    ratings = random.choice([2.0, 5.0, 8.0], (200, 3))
    rows = {
        "person": list("abc") * 200,
        "stimulus": [str(i // 3) for i in range(600)],
        "felt_valence": ratings.ravel(),
    }
    commonest, kappa = agreement(pd.DataFrame(rows), ["felt_valence"])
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
