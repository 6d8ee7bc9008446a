"""How far ratings agree: between people, with the estimates, and among a scale's items."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import special

from monitor.analysis.measures import estimate_of
from monitor.analysis.stats import contrasts
from monitor.analysis.stats.contrasts import ALPHA, Effect, varies
from monitor.contract.streams import Floats, Ints
from monitor.dataset import table
from monitor.dataset.epochs import EMOTION_RATINGS, TLX_SCALES
from monitor.dataset.table import Column, Table

Row = dict[str, Any]
CLASSES = 3
DRAWS = 500
COMMON_ITEM = 0.75  # of people; an item that more lack would cost all those people
# The papers' classes: 1-3, 4-6 and 7-9 for emotion, and thirds of 0-20 for stress.
_CUTS = {**dict.fromkeys(EMOTION_RATINGS, (3.5, 6.5)), "stress_rating": (6.7, 13.4)}


def _classes(name: str, values: Floats) -> Ints:
    """A scale of the user's own is cut into thirds of the range that was used."""
    cuts = _CUTS.get(name) or np.linspace(values.min(), values.max(), CLASSES + 1)[1:-1]
    return np.digitize(values, cuts, right=True)


def _pairs(counts: Floats) -> tuple[float, float]:
    """Of counts by person and class: pairs of ratings by two people, and those that agree."""
    pairs = counts.sum() ** 2 - (counts.sum(axis=1) ** 2).sum()
    return pairs, (counts.sum(axis=0) ** 2).sum() - (counts**2).sum()


def _by_chance(totals: Floats) -> float:
    """Even random ratings have a commonest class, and with few raters it holds most of them."""
    sizes, shares = totals.sum(axis=1).astype(np.int64), totals.sum(axis=0) / totals.sum()
    drawn = np.random.default_rng(0).multinomial(sizes, shares, (DRAWS, len(sizes)))
    return drawn.max(axis=2).mean(axis=0).sum() / sizes.sum()


def _between_people(classes: Ints, people: Column, things: Column) -> Iterator[Row]:
    person, shared = np.unique(people, return_inverse=True)[1], []
    for _, own in table.groups(things):
        counts = np.zeros((person.max() + 1, CLASSES))
        np.add.at(counts, (person[own], classes[own]), 1)
        if counts.any(axis=1).sum() > 1:
            shared.append(counts)
    if not shared:
        return
    totals = np.array([counts.sum(axis=0) for counts in shared])
    shares, size = totals.sum(axis=0) / totals.sum(), {"rows": totals.sum()}
    size["people"] = np.any(shared, axis=(0, 2)).sum()
    commonest = {"value": totals.max(axis=1).sum() / totals.sum(), "chance": _by_chance(totals)}
    yield {"measure": "share in commonest class", **commonest, **size}
    pairs, agreeing = np.array([_pairs(counts) for counts in shared]).T
    if (by_chance := (shares**2).sum()) < 1:
        observed = np.average(agreeing / pairs, weights=totals.sum(axis=1))
        kappa = (observed - by_chance) / (1 - by_chance)
        yield {"measure": "Fleiss' kappa", "value": kappa, "chance": 0.0, **size}


def agreement(rows: Table, ratings: Sequence[str]) -> Iterator[Row]:
    for rating in ratings:
        rated = table.where(rows, np.isfinite(rows[rating]))
        values, people = rated[rating], rated["person"]
        for thing in ("emotion", "stimulus", "phase"):
            head = {"rating": rating, "between": f"people, on one {thing}"}
            found = _between_people(_classes(rating, values), people, table.texts(rated, thing))
            yield from (head | row for row in found)
        others = [estimate_of(rating)]
        others += [rating.replace("felt_", "perceived_")] * rating.startswith("felt_")
        for other in others:
            if r := contrasts.within_correlation(values, table.numbers(rated, other), people):
                (value, low, high, _), count, persons = r
                yield {
                    **{"rating": rating, "between": f"it and {other}"},
                    **{"measure": "r within people", "value": value, "low": low, "high": high},
                    **{"chance": 0.0, "rows": count, "people": persons},
                }


def cronbach_alpha(items: Floats) -> Effect | None:
    """Rows by items, all known. The interval is Feldt's; p is against an alpha of 0."""
    rows, count = items.shape
    if rows < 3 or count < 2 or not varies(totals := items.sum(axis=1)):
        return None
    alpha = count / (count - 1) * (1 - items.var(axis=0, ddof=1).sum() / totals.var(ddof=1))
    df = rows - 1, (rows - 1) * (count - 1)
    low, high = 1 - (1 - alpha) * special.fdtri(*df, [1 - ALPHA / 2, ALPHA / 2])
    return Effect(alpha, low, high, float(special.fdtrc(*df, 1 / max(1 - alpha, 1e-12))))


def _alpha(scale: str, items: Floats) -> Iterator[Row]:
    complete = items[np.isfinite(items).all(axis=1)]
    if effect := cronbach_alpha(complete):
        sizes = {"items": items.shape[1], "rows": len(complete)}
        yield {"scale": scale, **sizes, "alpha": effect[0], "low": effect[1], "high": effect[2]}


def reliability(rows: Table, ratings: Sequence[str]) -> Iterator[Row]:
    """Of the NASA-TLX; and of each rating, with the phases or emotions as its items."""
    if tlx := [rows[name] for scale in TLX_SCALES if table.has(rows, name := f"tlx_{scale}")]:
        yield from _alpha("NASA-TLX", np.column_stack(tlx))
    _, person = np.unique(rows["person"], return_inverse=True)
    for rating in ratings:
        for thing in ("phase", "emotion"):
            items = []
            for _, own in table.groups(table.texts(rows, thing)):
                own = own[np.isfinite(rows[rating][own])]
                sums, counts = (
                    np.bincount(person[own], weights, person.max() + 1)
                    for weights in (rows[rating][own], None)
                )
                if np.mean(counts > 0) >= COMMON_ITEM:
                    items.append(sums / np.where(counts > 0, counts, np.nan))
            if items:
                yield from _alpha(f"{rating} across {thing}s", np.column_stack(items))
