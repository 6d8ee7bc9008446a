"""The mixed model y ~ x + (1 | person), by restricted maximum likelihood (REML).

A study asks for hundreds of these. With one random intercept, the likelihood needs only a few sums
for each person and a search along one line, which is many times faster than a general solver. The
tests hold it to statsmodels' MixedLM.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize

from monitor.contract.streams import Floats, Ints

_LOG_RATIOS = np.linspace(-18, 18, 19)  # of the variance between people to that within them
_LEAST_RESIDUAL = 1e-14  # of y's sum of squares: what rounding leaves of a perfect fit


class Fit(NamedTuple):
    slope: float
    error: float  # the slope's standard error
    person_sd: float
    residual_sd: float
    converged: bool


def fit(x: Floats, y: Floats, people: Ints) -> Fit:
    """`people` numbers each row's person, from 0."""
    x_sd, y_sd, df = x.std(), y.std(), len(x) - 2
    columns = np.column_stack((np.ones(len(x)), (x - x.mean()) / x_sd, (y - y.mean()) / y_sd))
    sizes = np.bincount(people)
    means = np.column_stack([np.bincount(people, column) / sizes for column in columns.T])
    within = (own := columns - means[people]).T @ own

    def solve(log_ratio: float) -> tuple[float, float, float, float]:
        """The deviance, and by generalised least squares the slope, its variance, and the noise."""
        inflation = 1 + sizes * np.exp(log_ratio)
        sums = within + (means.T * sizes / inflation) @ means
        (xx, xy), (_, yy) = sums[1:, 1:] - np.outer(sums[0, 1:], sums[0, 1:]) / sums[0, 0]
        noise = max(yy - xy * xy / xx, _LEAST_RESIDUAL * len(x)) / df
        deviance = df * np.log(noise) + np.log(inflation).sum() + np.log(sums[0, 0] * xx)
        return deviance, xy / xx, noise / xx, noise

    near = min(_LOG_RATIOS, key=lambda at: solve(at)[0])  # the deviance can have two dips
    best = optimize.minimize_scalar(lambda at: solve(at)[0], bounds=(near - 2, near + 2))
    _, slope, variance, noise = solve(best.x)
    return Fit(
        slope * y_sd / x_sd,
        np.sqrt(variance) * y_sd / x_sd,
        np.sqrt(noise * np.exp(best.x)) * y_sd,
        np.sqrt(noise) * y_sd,
        bool(best.success),
    )
