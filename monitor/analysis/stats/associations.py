"""What goes with a rating: the papers' correlations and mixed models."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from monitor.analysis.stats import contrasts, random_intercept
from monitor.analysis.stats.contrasts import Row, varies, with_bonferroni
from monitor.contract.streams import Floats, Ints

Names = Sequence[str]
MIN_PEOPLE = 3  # for a variance between them


def _family(
    test: Callable[[str, str], Row | None], ratings: Names, predictors: Names, **head: str
) -> list[Row]:
    """One test of each predictor against each rating, where there is enough to test."""
    return [
        head | {"rating": rating, "predictor": predictor} | found
        for rating, predictor in product(ratings, predictors)
        if (found := test(predictor, rating))
    ]


def correlations(rows: pd.DataFrame, ratings: Names, predictors: Names) -> list[Row]:
    """Correlate each person's means: over all rows, then by emotion as a second family."""

    def of(scope: str, part: pd.DataFrame) -> list[Row]:
        means = contrasts.person_means(part, [*ratings, *predictors])
        return _family(partial(contrasts.correlation, means), ratings, predictors, scope=scope)

    emotions = rows.groupby("emotion") if "emotion" in rows else ()
    by_emotion = [row for emotion, part in emotions for row in of(emotion, part)]
    return with_bonferroni(of("all", rows)) + with_bonferroni(by_emotion)


def within_correlations(rows: pd.DataFrame, ratings: Names, predictors: Names) -> list[Row]:
    test = partial(contrasts.within_correlation, rows)
    return with_bonferroni(_family(test, ratings, predictors, scope="within people"))


def mixed_models(
    rows: pd.DataFrame, ratings: Names, predictors: Names, per_person: bool
) -> list[Row]:
    """Fit rating ~ predictor + (1 | person), by REML.

    `per_person` standardises each predictor within people, as the stress paper does.
    """
    return with_bonferroni(_family(partial(_mixed_model, rows, per_person), ratings, predictors))


def _mixed_model(rows: pd.DataFrame, per_person: bool, predictor: str, rating: str) -> Row | None:
    x, y, people = contrasts.complete(rows, predictor, rating)
    count = len(set(people))
    if count < MIN_PEOPLE or len(x) - count < 2 or not varies(x):
        return None
    if not varies(contrasts.centred(y, people), y):
        return None
    within = varies(contrasts.centred(x, people), x)
    if standardised := per_person and within:
        x = _z_scores(x, people)
    fit = random_intercept.fit(x, y, people)
    # A trait is known once for each person, however many trials they did.
    df = len(x) - count - 1 if within else count - 2
    effect = contrasts.t_effect(fit.slope, fit.error, df)
    return {
        "scaling": "per person" if standardised else "none",
        "people": count,
        "rows": len(x),
        "per_sd": effect.value * x.std(ddof=1),
        "person_sd": fit.person_sd,
        "residual_sd": fit.residual_sd,
        "converged": fit.converged,
        "df": df,
        **effect.cells("coefficient"),
    }


def _z_scores(values: Floats, people: Ints) -> Floats:
    """Standardised within each person; 0 for one whose values differ only by rounding."""
    own, sizes = contrasts.centred(values, people), np.bincount(people)
    sd = np.sqrt(np.bincount(people, own * own) / np.maximum(sizes - 1, 1))
    flat = sd <= contrasts.NO_SPREAD * np.bincount(people, np.abs(values)) / sizes
    return own / np.where(flat, np.inf, sd)[people]
