"""Statistics on numpy alone, for the report. Each counts people, never overlapping windows."""

from collections.abc import Sequence
from functools import cache
from math import atan, exp, lgamma, pi, sqrt
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from monitor.contract.streams import Floats, Ints
from monitor.dataset import table
from monitor.dataset.epochs import key
from monitor.dataset.table import Column, Table

ALPHA = 0.05
MIN_FOR_R = 4  # pairs; Fisher's interval needs them
SMOOTHED_SHARE = 0.3  # of a task, as in the stress paper
MIN_SMOOTHED = 5  # values under one parabola
CURVE_POINTS = 61
_NO_SPREAD = 1e-9  # of the values' size: what rounding leaves of a constant
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(256)


class Effect(NamedTuple):
    """With its 95% interval and two-sided p."""

    value: float
    low: float
    high: float
    p: float


def _t_tails(t: float, df: float) -> float:
    """Student's two-sided p. With t = sqrt(df) tan(a), the density is a power of cos(a)."""
    start = atan(abs(t) / sqrt(df))
    half = (pi / 2 - start) / 2
    area = half * float(_WEIGHTS @ np.cos(start + half * (_NODES + 1)) ** (df - 1))
    return min(2 * area * exp(lgamma((df + 1) / 2) - lgamma(df / 2)) / sqrt(pi), 1.0)


@cache
def _t_critical(df: float) -> float:
    low, high = 0.0, 20.0  # one degree of freedom needs 12.7
    while high - low > 1e-9:
        middle = (low + high) / 2
        low, high = (middle, high) if _t_tails(middle, df) > ALPHA else (low, middle)
    return high


def t_effect(value: float, error: float, df: float) -> Effect:
    reach = _t_critical(df) * error
    p = _t_tails(value / error, df) if error > 0 else np.nan
    return Effect(value, value - reach, value + reach, p)


def mean_effect(values: Floats) -> Effect:
    """Of one value for each person."""
    if len(values) < 2:
        return Effect(float(table.mean(values)), np.nan, np.nan, np.nan)
    return t_effect(values.mean(), values.std(ddof=1) / np.sqrt(len(values)), len(values) - 1)


def varies(values: Floats, size: Floats | None = None) -> bool:
    """`size` is what `values` were computed from, if they are differences."""
    scale = np.abs(values if size is None else size).max(initial=0.0)
    return len(values) > 1 and bool(np.ptp(values) > _NO_SPREAD * scale)


def _r_effect(x: Floats, y: Floats, df: int) -> Effect:
    r = float(np.clip(np.corrcoef(x, y)[0, 1], -1 + 1e-12, 1 - 1e-12))
    reach = NormalDist().inv_cdf(1 - ALPHA / 2) / np.sqrt(df - 1)
    low, high = np.tanh(np.arctanh(r) + np.array([-reach, reach]))
    return Effect(r, low, high, t_effect(r, np.sqrt((1 - r * r) / df), df).p)


def correlation(x: Floats, y: Floats) -> tuple[Effect, int] | None:
    """Pearson's r, and the number of complete pairs."""
    known = np.isfinite(x) & np.isfinite(y)
    x, y = x[known], y[known]
    if len(x) < MIN_FOR_R or not (varies(x) and varies(y)):
        return None
    return _r_effect(x, y, len(x) - 2), len(x)


def centred(values: Floats, people: Column) -> Floats:
    _, person, counts = np.unique(people, return_inverse=True, return_counts=True)
    return values - (np.bincount(person, values) / counts)[person]


def within_correlation(x: Floats, y: Floats, people: Column) -> tuple[Effect, int, int] | None:
    """Repeated-measures r (Bakdash and Marusich 2017), with the numbers of pairs and people."""
    known = np.isfinite(x) & np.isfinite(y)
    x, y, people = x[known], y[known], people[known]
    count = len(set(people))
    if (df := len(x) - count - 1) < MIN_FOR_R - 2:
        return None
    own_x, own_y = centred(x, people), centred(y, people)
    if not (varies(own_x, x) and varies(own_y, y)):
        return None
    return _r_effect(own_x, own_y, df), len(x), count


def person_means(rows: Table, names: Sequence[str]) -> Table:
    people = dict(table.groups(rows["person"]))
    values = np.column_stack([table.numbers(rows, name) for name in names])
    means = np.array([table.mean(values[own]) for own in people.values()]).reshape(-1, len(names))
    return {"person": table.column(list(people)), **dict(zip(names, means.T, strict=True))}


def with_bonferroni(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The rows are one family of tests."""
    tests = sum(row["p"] == row["p"] for row in rows)
    return [row | {"tests": tests, "p_bonferroni": min(row["p"] * tests, 1.0)} for row in rows]


class Contrast(NamedTuple):
    phase: str
    means: Floats  # one for each person who has the phase
    changes: Floats  # from the reference, for each person who has both
    effect: Effect


def phase_order(phases: Table) -> list[str]:
    """By where in their recordings they tend to come."""
    place = np.zeros(table.length(phases))
    for _, rows in table.groups(phases["recording"]):
        place[rows] = np.arange(len(rows)) / len(rows)
    typical = {name: np.median(place[rows]) for name, rows in table.groups(phases["phase"])}
    return sorted(typical, key=typical.__getitem__)


def reference_phase(order: Sequence[str]) -> str:
    """The baseline, or else the first rest, or else the first phase."""
    restful = (name for word in ("baseline", "rest") for name in order if word in key(name))
    return next(restful, order[0])


def contrasts(phases: Table, measure: str) -> list[Contrast]:
    """Each phase against the reference, person by person."""
    order, means = phase_order(phases), {}
    for name, rows in table.groups(phases["phase"]):
        own = person_means(table.where(phases, rows), [measure])
        means[name] = {p: x for p, x in zip(own["person"], own[measure], strict=True) if x == x}
    reference, found = means[reference_phase(order)], []
    for name in order:
        changes = np.array([x - reference[p] for p, x in means[name].items() if p in reference])
        values = np.array(list(means[name].values()))
        found.append(Contrast(name, values, changes, mean_effect(changes)))
    return found


def smoothed(values: Floats, at: Ints) -> Floats:
    """A quadratic Savitzky-Golay filter over 30% of `values`, read at the indices `at`.

    Unlike scipy's it passes over gaps, and gives NaN where they take up half its span.
    """
    span = min(max(int(SMOOTHED_SHARE * len(values)) | 1, MIN_SMOOTHED), len(values))
    first = np.clip(at - span // 2, 0, len(values) - span)
    index = first[:, None] + np.arange(span)
    known = np.isfinite(values[index])
    offsets = (index - at[:, None]) / span
    powers = offsets[..., None] ** np.arange(3) * known[..., None]
    fits = np.linalg.pinv(powers) @ np.where(known, values[index], 0.0)[..., None]
    surrounded = (known & (offsets <= 0)).any(axis=1) & (known & (offsets >= 0)).any(axis=1)
    enough = known.sum(axis=1) >= max(span / 2, MIN_SMOOTHED)
    return np.where(enough & surrounded, fits[:, 0, 0], np.nan)


def task_curve(values: Floats) -> Floats:
    """The stress paper's curve: smoothed, scaled to 0..1, and stretched to a fixed length."""
    if len(values) >= MIN_SMOOTHED:
        places = np.linspace(0, len(values) - 1, CURVE_POINTS)
        nearest = np.unique(np.rint(places).astype(np.int64))
        curve = np.interp(places, nearest, smoothed(values, nearest))
        if varies(known := curve[np.isfinite(curve)]):
            return (curve - known.min()) / np.ptp(known)
    return np.full(CURVE_POINTS, np.nan)
