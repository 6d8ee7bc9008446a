"""Build DataFrames whose columns are floats or text, with NaN for what is missing in either."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from monitor.contract.streams import Floats


def from_columns(columns: Mapping[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: _column(values) for name, values in columns.items()})


def from_rows(rows: Sequence[Mapping[str, Any]], first: Sequence[str] = ()) -> pd.DataFrame:
    """A table of these rows, which begins with the columns `first` even if no row has them."""
    names = dict.fromkeys([*first, *(name for row in rows for name in row)])
    return from_columns({name: [row.get(name) for row in rows] for name in names})


def _column(values: Sequence[Any]) -> Any:
    if any(isinstance(value, str) for value in values):
        return pd.array([value or None for value in values], dtype="str")
    return np.array(values, dtype=np.float64)


def stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Tables under each other. A column that only some have stays among its neighbours."""
    names: list[str] = []
    for order in dict.fromkeys(tuple(table) for table in tables):
        place = 0
        for name in order:
            if name not in names:
                names.insert(place, name)
            place = names.index(name) + 1
    filled = [table for table in tables if len(table)] or tables[:1] or [pd.DataFrame()]
    return pd.concat(filled, ignore_index=True).reindex(columns=names)


def numbers(table: pd.DataFrame, name: str) -> Floats:
    """A column as an array; all NaN if it is absent, as for a sensor that was not worn."""
    return table[name].to_numpy() if name in table else np.full(len(table), np.nan)


def has(table: pd.DataFrame, name: str) -> bool:
    """Whether there is such a column of numbers, with any value in it."""
    return name in table and table[name].dtype == float and bool(table[name].count())
