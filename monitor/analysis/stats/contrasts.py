"""Means, correlations and phase contrasts. Each counts people, never overlapping windows."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from monitor.contract.streams import Floats, Ints
from monitor.dataset.frames import numbers
from monitor.dataset.names import key

ALPHA = 0.05
MIN_FOR_R = 4  # pairs; Fisher's interval needs them
SMOOTHED_SHARE = 0.3  # of a task, as in the stress paper
MIN_SMOOTHED = 5  # values under one parabola
CURVE_POINTS = 61
NO_SPREAD = 1e-9  # of the values' size: what rounding leaves of a constant

Row = dict[str, Any]  # of a table of results


class Effect(NamedTuple):
    """An estimate, with its 95% interval and two-sided p."""

    value: float
    low: float
    high: float
    p: float

    def cells(self, name: str) -> Row:
        return {name: self.value, "low": self.low, "high": self.high, "p": self.p}


def t_effect(value: float, error: float, df: float) -> Effect:
    """Student's t test of an estimate with this standard error."""
    reach = special.stdtrit(df, 1 - ALPHA / 2) * error
    p = 2 * special.stdtr(df, -abs(value / error)) if error > 0 else np.nan
    return Effect(value, value - reach, value + reach, p)


def mean_effect(values: pd.Series) -> Effect:
    """The mean of one value for each person."""
    return t_effect(values.mean(), values.sem(), len(values) - 1)


def varies(values: Floats, size: Floats | None = None) -> bool:
    """Whether values differ by more than rounding. If they are differences, `size` is of what."""
    scale = np.abs(values if size is None else size).max(initial=0.0)
    return len(values) > 1 and bool(np.ptp(values) > NO_SPREAD * scale)


def _r_effect(x: Floats, y: Floats, df: int) -> Effect:
    r = float(np.clip(np.corrcoef(x, y)[0, 1], -1 + 1e-12, 1 - 1e-12))
    reach = special.ndtri(1 - ALPHA / 2) / np.sqrt(df - 1)
    low, high = np.tanh(np.arctanh(r) + np.array([-reach, reach]))
    return Effect(r, low, high, t_effect(r, np.sqrt((1 - r * r) / df), df).p)


def correlation(means: pd.DataFrame, one: str, other: str) -> Row | None:
    """Pearson's r of two columns, in a table with a row for each person."""
    x, y = numbers(means, one), numbers(means, other)
    known = np.isfinite(x) & np.isfinite(y)
    x, y = x[known], y[known]
    if len(x) < MIN_FOR_R or not (varies(x) and varies(y)):
        return None
    return {"people": len(x), **_r_effect(x, y, len(x) - 2).cells("r")}


def complete(rows: pd.DataFrame, x: str, y: str) -> tuple[Floats, Floats, Ints]:
    """Two columns where both are known, and the people of those rows, numbered from 0."""
    xs, ys = numbers(rows, x), numbers(rows, y)
    known = np.isfinite(xs) & np.isfinite(ys)
    return xs[known], ys[known], pd.factorize(rows.person.array[known])[0]


def centred(values: Floats, people: Ints) -> Floats:
    """Each value less its person's mean."""
    return values - (np.bincount(people, values) / np.bincount(people))[people]


def within_correlation(rows: pd.DataFrame, one: str, other: str) -> Row | None:
    """Repeated-measures r of two columns (Bakdash and Marusich 2017)."""
    x, y, people = complete(rows, one, other)
    count = len(set(people))
    if (df := len(x) - count - 1) < MIN_FOR_R - 2:
        return None
    own_x, own_y = centred(x, people), centred(y, people)
    if not (varies(own_x, x) and varies(own_y, y)):
        return None
    return {"people": count, "rows": len(x), **_r_effect(own_x, own_y, df).cells("r")}


def person_means(rows: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    return rows.reindex(columns=names).groupby(rows.person, sort=False).mean()


def with_bonferroni(rows: list[Row]) -> list[Row]:
    """Correct one family of tests for their number."""
    tests = sum(row["p"] == row["p"] for row in rows)
    return [row | {"tests": tests, "p_bonferroni": min(row["p"] * tests, 1.0)} for row in rows]


class Contrast(NamedTuple):
    phase: str
    means: pd.Series  # one for each person who has the phase
    changes: pd.Series  # from the reference, for each person who has both
    effect: Effect


def phase_order(phases: pd.DataFrame) -> list[str]:
    """The names of phases, by where in their recordings they tend to come."""
    of_recording = phases.groupby("recording").phase
    place = of_recording.cumcount() / of_recording.transform("size")
    return list(place.groupby(phases.phase, sort=False).median().sort_values(kind="stable").index)


def reference_phase(order: Sequence[str], named: str = "") -> str:
    """The phase to compare with: that `named`, or the baseline, the first rest or the first."""
    restful = (name for word in ("baseline", "rest") for name in order if word in key(name))
    return next((name for name in order if key(name) == key(named)), next(restful, order[0]))


def contrasts(phases: pd.DataFrame, measure: str, reference: str) -> Iterator[Contrast]:
    """Each phase against the reference, person by person."""
    order = phase_order(phases)
    means = phases.groupby(["person", "phase"], sort=False)[measure].mean().unstack()
    for name in order:
        own, changes = means[name].dropna(), (means[name] - means[reference]).dropna()
        yield Contrast(name, own, changes, mean_effect(changes))


def smoothed(values: Floats, at: Ints) -> Floats:
    """A quadratic Savitzky-Golay filter over 30% of `values`, read at the indices `at`.

    Unlike scipy's it passes over gaps, and gives NaN where they take up half its span.
    """
    span = min(max(int(SMOOTHED_SHARE * len(values)) | 1, MIN_SMOOTHED), len(values))
    first = np.clip(at - span // 2, 0, len(values) - span)
    index = first[:, None] + np.arange(span)
    known = np.isfinite(values[index])
    offsets = (index - at[:, None]) / span
    powers = np.stack([known, known * offsets, known * offsets**2], axis=-1)
    across = powers.transpose(0, 2, 1)
    normal = across @ powers + 1e-12 * np.eye(3)  # so that a span without values has a solution
    fits = np.linalg.solve(normal, across @ np.where(known, values[index], 0.0)[..., None])
    surrounded = (known & (offsets <= 0)).any(axis=1) & (known & (offsets >= 0)).any(axis=1)
    enough = known.sum(axis=1) >= max(span / 2, MIN_SMOOTHED)
    return np.where(enough & surrounded, fits[:, 0, 0], np.nan)


def task_curve(values: Floats) -> Floats:
    """The stress paper's curve: smoothed, scaled to 0..1, and stretched to a fixed length."""
    if np.isfinite(values).sum() >= MIN_SMOOTHED:
        places = np.linspace(0, len(values) - 1, CURVE_POINTS)
        nearest = np.unique(np.rint(places).astype(np.int64))
        curve = np.interp(places, nearest, smoothed(values, nearest))
        if varies(known := curve[np.isfinite(curve)]):
            return (curve - known.min()) / np.ptp(known)
    return np.full(CURVE_POINTS, np.nan)
