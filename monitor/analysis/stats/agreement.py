"""How far ratings agree: between people, with the estimates, and among a scale's items."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import special

from monitor.analysis.measures import estimate_of
from monitor.analysis.stats import contrasts
from monitor.analysis.stats.contrasts import ALPHA, Effect, Row, varies
from monitor.contract.streams import Floats, Ints
from monitor.dataset.epochs import EMOTION_RATINGS, TLX_SCALES
from monitor.dataset.frames import has, numbers

CLASSES = 3
DRAWS = 500
COMMON_ITEM = 0.75  # of people; an item that more lack would cost all those people
# The papers' classes: 1-3, 4-6 and 7-9 for emotion, and thirds of 0-20 for stress.
_CUTS = {**dict.fromkeys(EMOTION_RATINGS, (3.5, 6.5)), "stress_rating": (6.7, 13.4)}


def classes(name: str, values: Floats) -> Ints:
    """Each rating's class. A lab's own scale is cut into thirds of the range that was used."""
    cuts = _CUTS.get(name) or np.linspace(values.min(), values.max(), CLASSES + 1)[1:-1]
    return np.digitize(values, cuts, right=True)


def binned(rows: pd.DataFrame, ratings: Sequence[str]) -> pd.DataFrame:
    """The rows with each of these ratings replaced by its class: 0, 1 or 2."""
    known = {name: rows[name].dropna() for name in ratings}
    found = {n: pd.Series(classes(n, x.to_numpy()), x.index, float) for n, x in known.items()}
    return rows.assign(**found)


def _by_chance(totals: Floats) -> float:
    """The share of random ratings in their commonest class, which is large for few raters."""
    sizes, shares = totals.sum(axis=1).astype(np.int64), totals.sum(axis=0) / totals.sum()
    drawn = np.random.default_rng(0).multinomial(sizes, shares, (DRAWS, len(sizes)))
    return drawn.max(axis=2).mean(axis=0).sum() / sizes.sum()


def _between_people(rated: pd.DataFrame, rating: str, thing: str) -> Iterator[Row]:
    """How far people agree on one thing: the share in its commonest class, and Fleiss' kappa."""
    votes = pd.DataFrame(np.eye(CLASSES)[classes(rating, numbers(rated, rating))], rated.index)
    counts = votes.groupby([rated[thing], rated.person], sort=False).sum()
    counts = counts[counts.index.get_level_values(thing).duplicated(keep=False)]
    if counts.empty:
        return

    def by_thing(values: pd.DataFrame) -> Floats:
        return values.groupby(level=thing, sort=False).sum().to_numpy()

    totals = by_thing(counts)
    sizes, shares = totals.sum(axis=1), totals.sum(axis=0) / totals.sum()
    size = {"rows": totals.sum(), "people": len(counts.index.unique("person"))}
    commonest = {"value": totals.max(axis=1).sum() / totals.sum(), "chance": _by_chance(totals)}
    yield {"measure": "share in commonest class", **commonest, **size}
    if (by_chance := (shares**2).sum()) < 1:
        # Pairs of ratings by two different people, and those of them that agree.
        pairs = sizes**2 - by_thing(counts.sum(axis=1) ** 2)
        agreeing = (totals**2 - by_thing(counts**2)).sum(axis=1)
        kappa = (np.average(agreeing / pairs, weights=sizes) - by_chance) / (1 - by_chance)
        yield {"measure": "Fleiss' kappa", "value": kappa, "chance": 0.0, **size}


def agreement(rows: pd.DataFrame, ratings: Sequence[str]) -> Iterator[Row]:
    """Each rating between people, against its estimate, and felt against perceived."""
    for rating in ratings:
        rated = rows.dropna(subset=rating)
        for thing in rows.filter(["emotion", "stimulus", "phase"]):
            head = {"rating": rating, "between": f"people, on one {thing}"}
            yield from (head | row for row in _between_people(rated, rating, thing))
        others = [estimate_of(rating)]
        others += [rating.replace("felt_", "perceived_")] * rating.startswith("felt_")
        for other in others:
            if found := contrasts.within_correlation(rated, rating, other):
                del found["p"]
                head = {
                    "rating": rating,
                    "between": f"it and {other}",
                    "measure": "r within people",
                }
                yield head | {"value": found.pop("r"), "chance": 0.0} | found


def cronbach_alpha(items: Floats) -> Effect | None:
    """Cronbach's alpha of rows by items, with Feldt's interval, and p against an alpha of 0."""
    rows, count = items.shape
    if rows < 3 or count < 2 or not varies(totals := items.sum(axis=1)):
        return None
    alpha = count / (count - 1) * (1 - items.var(axis=0, ddof=1).sum() / totals.var(ddof=1))
    df = rows - 1, (rows - 1) * (count - 1)
    low, high = 1 - (1 - alpha) * special.fdtri(*df, [1 - ALPHA / 2, ALPHA / 2])
    return Effect(alpha, low, high, float(special.fdtrc(*df, 1 / max(1 - alpha, 1e-12))))


def _alpha(scale: str, items: pd.DataFrame) -> Iterator[Row]:
    complete = items.dropna().to_numpy()
    if effect := cronbach_alpha(complete):
        sizes = {"items": items.shape[1], "rows": len(complete)}
        yield {"scale": scale, **sizes, "alpha": effect[0], "low": effect[1], "high": effect[2]}


def reliability(rows: pd.DataFrame, ratings: Sequence[str]) -> Iterator[Row]:
    """Cronbach's alpha of the NASA-TLX, and of each rating with phases or emotions as items."""
    yield from _alpha("NASA-TLX", rows[[f"tlx_{s}" for s in TLX_SCALES if has(rows, f"tlx_{s}")]])
    for rating in ratings:
        for thing in rows.filter(["phase", "emotion"]):
            items = rows.pivot_table(rating, "person", thing)
            common = items.count() >= COMMON_ITEM * rows.person.nunique()
            yield from _alpha(f"{rating} across {thing}s", items.loc[:, common])
