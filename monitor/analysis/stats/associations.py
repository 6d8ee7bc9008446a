"""What goes with a rating: the papers' correlations and mixed models."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from statsmodels.regression.mixed_linear_model import MixedLM

from monitor.analysis.stats import contrasts
from monitor.analysis.stats.contrasts import Effect, varies, with_bonferroni
from monitor.contract.streams import Floats
from monitor.dataset import table
from monitor.dataset.table import Column, Table

Row = dict[str, Any]
MIN_PEOPLE = 3  # for a variance between them


def effect_cells(name: str, effect: Effect) -> Row:
    return {name: effect.value, "low": effect.low, "high": effect.high, "p": effect.p}


def correlations(rows: Table, ratings: Sequence[str], predictors: Sequence[str]) -> list[Row]:
    """On each person's means: over all rows, then by expressed emotion as a second family."""

    def of(part: Table, scope: str) -> Iterator[Row]:
        means = contrasts.person_means(part, [*ratings, *predictors])
        for rating in ratings:
            for predictor in predictors:
                if found := contrasts.correlation(means[predictor], means[rating]):
                    head = {"scope": scope, "rating": rating, "predictor": predictor}
                    yield head | {"people": found[1]} | effect_cells("r", found[0])

    emotions = sorted(table.groups(table.texts(rows, "emotion")), key=lambda group: group[0])
    by_emotion = [row for name, own in emotions for row in of(table.where(rows, own), name)]
    return with_bonferroni(list(of(rows, "all"))) + with_bonferroni(by_emotion)


def within_correlations(
    rows: Table, ratings: Sequence[str], predictors: Sequence[str]
) -> list[Row]:
    found = []
    for rating in ratings:
        for predictor in predictors:
            if r := contrasts.within_correlation(rows[predictor], rows[rating], rows["person"]):
                head = {"scope": "within people", "rating": rating, "predictor": predictor}
                found.append(head | {"people": r[2], "rows": r[1]} | effect_cells("r", r[0]))
    return with_bonferroni(found)


def mixed_models(
    rows: Table, ratings: Sequence[str], predictors: Sequence[str], per_person: bool
) -> list[Row]:
    """`per_person` standardises each predictor within people, as the stress paper does."""
    found = []
    for rating in ratings:
        for predictor in predictors:
            if fit := _mixed_model(rows[predictor], rows[rating], rows["person"], per_person):
                found.append({"rating": rating, "predictor": predictor} | fit)
    return with_bonferroni(found)


def _mixed_model(x: Floats, y: Floats, people: Column, per_person: bool) -> Row | None:
    """y ~ x + (1 | person), by REML."""
    known = np.isfinite(x) & np.isfinite(y)
    x, y, people = x[known], y[known], people[known]
    count = len(set(people))
    if count < MIN_PEOPLE or len(x) - count < 2 or not varies(x):
        return None
    if not varies(contrasts.centred(y, people), y):
        return None
    within = varies(contrasts.centred(x, people), x)
    if standardised := per_person and within:
        x = _standardised(x, people)
    x_sd, y_sd = x.std(ddof=1), y.std(ddof=1)
    design = np.column_stack((np.ones(len(x)), (x - x.mean()) / x_sd))
    # Gradient methods stall where people hardly differ, and statsmodels then warns at length.
    with warnings.catch_warnings(action="ignore"):
        try:
            fit = MixedLM((y - y.mean()) / y_sd, design, people).fit(method="powell")
        except np.linalg.LinAlgError:
            return None
        error = fit.bse_fe[1]
    # A trait is known once for each person, however many trials they did.
    df = len(x) - count - 1 if within else count - 2
    effect = contrasts.t_effect(fit.fe_params[1] * y_sd / x_sd, error * y_sd / x_sd, df)
    return {
        "scaling": "per person" if standardised else "none",
        "people": count,
        "rows": len(x),
        "per_sd": effect.value * x_sd,
        "person_sd": np.sqrt(fit.cov_re[0, 0]) * y_sd,
        "residual_sd": np.sqrt(fit.scale) * y_sd,
        "converged": fit.converged,
        "df": df,
        **effect_cells("coefficient", effect),
    }


def _standardised(x: Floats, people: Column) -> Floats:
    scores = np.zeros(len(x))
    for _, own in table.groups(people):
        if varies(x[own]):
            scores[own] = (x[own] - x[own].mean()) / x[own].std(ddof=1)
    return scores
