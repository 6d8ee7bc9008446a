"""Build DataFrames whose columns are floats or text, with NaN for what is missing in either."""

from collections.abc import Iterable, Mapping, Sequence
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


def repeated(row: Mapping[str, Any], count: int) -> pd.DataFrame:
    """A table that has this row so many times."""
    first = np.zeros(count, dtype=np.int64)
    columns = {name: _column([value]).take(first) for name, value in row.items()}
    return pd.DataFrame(columns, pd.RangeIndex(count))


def _column(values: Sequence[Any]) -> Any:
    if isinstance(values, np.ndarray) and values.dtype != object:
        return values.astype(np.float64, copy=False)
    if any(issubclass(kind, str) for kind in set(map(type, values))):
        return pd.array([_word(value) for value in values], dtype="str")
    return np.array(values, dtype=np.float64)


def _word(value: Any) -> str | None:
    """A cell of a column that holds words, in which a lab may have put numbers too."""
    if isinstance(value, str) or value is None:
        return value or None
    return None if value != value else f"{value:.15g}"


def single_precision(table: pd.DataFrame) -> pd.DataFrame:
    """A table of numbers to seven significant digits, more than any of our measurements has."""
    values = table.to_numpy(np.float64)
    with np.errstate(divide="ignore"):
        decimals = (6 - np.floor(np.log10(np.abs(values)))).clip(0, 15)
    return pd.DataFrame(np.rint(values * 10**decimals) / 10**decimals, table.index, table.columns)


def layout(tables: Iterable[pd.DataFrame]) -> dict[str, bool]:
    """The columns of all, each with whether it holds text in any.

    A column that only some have stays among its neighbours.
    """
    names: list[str] = []
    texts: set[str] = set()
    for table in tables:
        texts.update(name for name, dtype in table.dtypes.items() if dtype != "float64")
        place = 0
        for name in table if list(table) != names else ():
            if name not in names:
                names.insert(place, name)
            place = names.index(name) + 1
    return {name: name in texts for name in names}


def fitted(table: pd.DataFrame, columns: Mapping[str, bool]) -> pd.DataFrame:
    """A table with the columns of a `layout`."""
    table = table.reindex(columns=list(columns))
    loose = (name for name, dtype in table.dtypes.items() if columns[name] and dtype != "str")
    return table.assign(**{n: pd.array(list(map(_word, table[n])), dtype="str") for n in loose})


def stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Tables under each other."""
    if len(tables) == 1:
        return tables[0].reset_index(drop=True)
    filled = [table for table in tables if len(table)] or tables[:1] or [pd.DataFrame()]
    return fitted(pd.concat(filled, ignore_index=True), layout(tables))


def numbers(table: pd.DataFrame, name: str) -> Floats:
    """A column as an array; all NaN if it is absent, as for a sensor that was not worn."""
    return table[name].to_numpy() if name in table else np.full(len(table), np.nan)


def has(table: pd.DataFrame, name: str) -> bool:
    """Whether there is such a column of numbers, with any value in it."""
    return name in table and table[name].dtype == float and bool(table[name].count())
