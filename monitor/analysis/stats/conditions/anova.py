"""Analysis of variance over people, with any number of within and between factors.

Each person's rows first become one mean for each within cell, and one slope for each quantity.
A within term is a set of orthonormal contrasts of those means. statsmodels then regresses the
contrasts on the between factors, which gives the F of the classical split-plot analysis with
type III sums of squares (Maxwell and Delaney 2004, chapter 12).
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, special
from statsmodels.regression.linear_model import OLS

from monitor.analysis.methods import counted, listed
from monitor.analysis.stats.conditions.contrast import Contrast
from monitor.analysis.stats.conditions.factors import Factor
from monitor.analysis.stats.contrasts import Row, t_effect, varies
from monitor.contract.streams import Floats, Ints

UNEQUAL_SIZES, UNEQUAL_SPREADS = 1.5, 1.5  # ratios beyond which, together, F misleads
_SAME = "its effect is exactly the same in everybody"


class UntestableError(Exception):
    """These data allow no test. The message says why, as the end of a sentence."""


class _Coding:
    """The terms of some factors, as weights on their cells followed by their quantities."""

    def __init__(self, factors: Iterable[Factor]) -> None:
        factors = list(factors)
        self.grouping = [factor for factor in factors if factor.levels]
        self.quantities = [factor.name for factor in factors if not factor.levels]
        self.cells = prod(len(factor.levels) for factor in self.grouping)

    def cell_of(self, rows: pd.DataFrame) -> Ints:
        cell = np.zeros(len(rows), dtype=np.int64)
        for factor in self.grouping:
            cell = cell * len(factor.levels) + pd.Index(factor.levels).get_indexer(
                rows[factor.name]
            )
        return cell

    def predictors(self, cell: Ints, quantities: Floats) -> Floats:
        """Columns whose coefficients are the cells' means and the quantities' slopes."""
        return np.hstack([np.eye(self.cells)[cell], quantities - quantities.mean(axis=0)])

    def _of_cells(self, each: Iterable[Floats]) -> Floats:
        weights: Any = np.ones((1, 1))
        for of_levels in each:
            weights = np.kron(weights, np.atleast_2d(of_levels))
        return np.pad(weights, ((0, 0), (0, len(self.quantities))))

    def _slope(self, name: str) -> Floats:
        return np.eye(self.cells + len(self.quantities))[[self.cells + self.quantities.index(name)]]

    def terms(self) -> Iterator[tuple[tuple[str, ...], Floats]]:
        """The grand mean, each main effect, each interaction and each slope."""
        for order in range(len(self.grouping) + 1):
            for term in combinations(self.grouping, order):
                each = (
                    linalg.helmert(size) if factor in term else np.full(size, 1 / size)
                    for factor in self.grouping
                    for size in [len(factor.levels)]
                )
                yield tuple(factor.name for factor in term), self._of_cells(each)
        yield from (((name,), self._slope(name)) for name in self.quantities)

    def weights(self, contrast: Contrast) -> Floats:
        if contrast.factor.name in self.quantities:
            return self._slope(contrast.factor.name)
        return self._of_cells(map(contrast.weights, self.grouping))


class _People(NamedTuple):
    """A row for each person who has every within cell."""

    scores: Floats  # their means and slopes
    predictors: Floats  # from the between factors
    within: _Coding
    between: _Coding
    left_out: list[str]


def _people(rows: pd.DataFrame, measure: str, factors: Sequence[Factor]) -> _People:
    within = _Coding(factor for factor in factors if factor.within)
    between = _Coding(factor for factor in factors if not factor.within)
    values, cell = rows[measure].to_numpy(), within.cell_of(rows)
    quantities = rows[within.quantities].to_numpy(np.float64)
    scores, firsts, left_out = [], [], []
    for person, own in rows.groupby("person", sort=False).indices.items():
        if len(own := own[np.isfinite(values[own])]):
            x = within.predictors(cell[own], quantities[own])
            score, _, rank, _ = np.linalg.lstsq(x, values[own], rcond=1e-10)
            if rank == x.shape[1]:
                scores.append(score)
                firsts.append(own[0])
                continue
        left_out.append(str(person))
    if len(scores) < 2:
        names = listed(factor.name for factor in factors if factor.within)
        every = f" for every combination of {names}" if len(within.grouping) > 1 else ""
        every = every or f" across {names}" * bool(names)
        raise UntestableError(f"fewer than two people have values{every}")
    first = rows.iloc[firsts]
    x = between.predictors(between.cell_of(first), first[between.quantities].to_numpy(np.float64))
    if np.linalg.matrix_rank(x) < x.shape[1] or len(x) <= x.shape[1]:
        names = listed(factor.name for factor in factors if not factor.within)
        raise UntestableError(f"too few people have values to tell apart every level of {names}")
    return _People(np.array(scores), x, within, between, left_out)


def _fit(people: _People, weights: Floats) -> Any:
    """Regress weighted scores on the between factors, with one error variance for them all."""
    scores = (weights @ people.scores.T).ravel()
    fit = OLS(scores, np.kron(np.eye(len(weights)), people.predictors), hasconst=False).fit()
    return fit if varies(fit.resid, people.scores * np.abs(weights).any(axis=0)) else None


def omnibus(
    rows: pd.DataFrame, measure: str, factors: Sequence[Factor]
) -> tuple[list[Row], list[str]]:
    """An F test of each term, with Greenhouse and Geisser's correction, and notes on the tests."""
    people, found, notes = _people(rows, measure, factors), [], []
    for within, weights in people.within.terms():
        terms = [((*within, *names), x) for names, x in people.between.terms() if within or names]
        if not terms:
            continue
        if not (fit := _fit(people, weights)):
            notes.append(f"{' × '.join(terms[0][0])} has no test, as {_SAME}")
            continue
        covariance = np.atleast_2d(np.cov(fit.resid.reshape(len(weights), -1)))
        epsilon = min(np.trace(covariance) ** 2 / (len(weights) * (covariance**2).sum()), 1.0)
        for names, hypothesis in terms:
            test = fit.f_test(np.kron(np.eye(len(weights)), hypothesis))
            found.append({"term": " × ".join(names), "people": len(people.scores)})
            found[-1] |= _f_cells(float(test.fvalue), test.df_num, test.df_denom, epsilon)
    if people.left_out:
        whom = counted(len(people.left_out), "person", "people")
        named = f" ({listed(people.left_out)})" * (len(people.left_out) <= 5)
        notes.append(f"the F tests leave out {whom}{named} for missing values")
    return found, notes + list(_unequal_groups(people))


def _f_cells(f: float, df: float, df_error: float, epsilon: float) -> Row:
    return {
        "f": f,
        "df": df * epsilon,
        "df_error": df_error * epsilon,
        "epsilon": epsilon,
        "partial_eta_squared": f * df / (f * df + df_error),
        "p": special.fdtrc(df * epsilon, df_error * epsilon, f),
        "p_spherical": special.fdtrc(df, df_error, f),
    }


def _unequal_groups(people: _People) -> Iterator[str]:
    """F assumes one variance in all groups, which matters when a small group has a large one."""
    members = people.predictors[:, : people.between.cells].T == 1
    smallest, *_, largest = sorted([*members, members[0]], key=np.sum)
    if smallest.sum() > 1 and largest.sum() >= UNEQUAL_SIZES * smallest.sum():
        for _, weights in people.within.terms():
            scores = people.scores @ weights.T
            small, large = (scores[own].var(axis=0, ddof=1).sum() for own in (smallest, largest))
            if small > UNEQUAL_SPREADS**2 * large:
                yield "the smallest group varies much more than the largest, so p may be too small"
                return


def compare(rows: pd.DataFrame, measure: str, factors: Sequence[Factor], contrast: Contrast) -> Row:
    """A t test of one contrast, in everybody who has its levels."""
    if contrast.only:
        other, level = contrast.only
        rows, factors = rows[rows[other.name] == level], [f for f in factors if f != other]
    if contrast.factor.within and (levels := contrast.plus + contrast.minus):
        rows = rows[rows[contrast.factor.name].isin(levels)]
        factors = [f._replace(levels=levels) if f == contrast.factor else f for f in factors]
    people = _people(rows, measure, factors)
    if not (fit := _fit(people, people.within.weights(contrast))):
        raise UntestableError(_SAME)
    test = fit.t_test(people.between.weights(contrast))
    value, error = test.effect.item(), test.sd.item()
    size = value / np.sqrt(fit.scale) if contrast.plus or contrast.factor.within else np.nan
    return {
        "people": len(people.scores),
        "t": value / error,
        "df": fit.df_resid,
        "effect_size": size,
        "effect_size_kind": "dz" if contrast.factor.within else "d" * bool(contrast.plus),
        **t_effect(value, error, fit.df_resid).cells("difference"),
    }
