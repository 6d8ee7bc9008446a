"""A lab's own fields and columns, such as `condition`, `group` or `rt`, in our tables."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from monitor.dataset.epochs import EDGE_S, Phase
from monitor.dataset.frames import from_columns
from monitor.dataset.labels import Annotations

# What a table says of these fills our own column, where the markers left it empty.
_SHARED = ("phase", "stimulus", "emotion")
OWN_PREFIX = "own_"  # of a factor that is named like one of our columns


def factors_of(
    start_s: pd.Series, end_s: pd.Series, marked: Annotations, own: Sequence[Phase] = ()
) -> pd.DataFrame:
    """For each span, the factors of all that it lies in, and those of its `own` markers.

    The narrower stretch wins, and a table overrules the markers.
    """
    start, end = start_s.to_numpy(), end_s.to_numpy()
    columns: dict[str, Any] = {}

    def fill(rows: Any, stretch: Phase) -> None:
        for name, value in stretch.factors.items():
            if value != "":
                if name not in columns:
                    columns[name] = np.full(len(start), None)
                columns[name][rows] = value

    def fill_inside(stretches: Sequence[Phase]) -> None:
        for one in sorted(stretches, key=lambda one: one.start_s - one.end_s):
            if one.factors:
                fill(_inside(one, start, end), one)

    fill_inside(marked.phases)
    for row, stretch in enumerate(own):
        fill(row, stretch)
    fill_inside(marked.described)
    columns.pop("trial", None)
    return from_columns(columns).reindex(start_s.index)


def _inside(stretch: Phase, start_s: Any, end_s: Any) -> Any:
    """The spans that lie inside, or nearly so: a table's times are seldom those of the markers."""
    shared_s = np.minimum(end_s, stretch.end_s) - np.maximum(start_s, stretch.start_s)
    return shared_s >= 0.8 * (end_s - start_s) - EDGE_S


def with_factors(
    table: pd.DataFrame, factors: pd.DataFrame, after: str, ours: Collection[str]
) -> pd.DataFrame:
    """Put the factors after a column. Names that are `ours`, or in the table, get a prefix."""
    for name in (name for name in _SHARED if name in factors and name in table):
        words = from_columns({name: [*factors.pop(name), ""]})[name][:-1]
        table = table.assign(**{name: table[name].astype("str").fillna(words)})
    factors = factors.dropna(axis=1, how="all").rename(
        columns=lambda name: OWN_PREFIX + name if name in ours or name in table else name
    )
    place = list(table).index(after) + 1
    parts = [
        table.iloc[:, :place],
        factors.loc[:, ~factors.columns.duplicated()],
        table.iloc[:, place:],
    ]
    return pd.concat(parts, axis=1)
