"""Tables as columns of numpy arrays: floats with NaN, or text with "" for what is missing."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import orjson
from numpy.typing import NDArray

from monitor.contract.streams import Floats, Ints
from monitor.store.atomic import atomic_file
from monitor.store.csv_file import cell, csv_file, number_cells

Column: TypeAlias = NDArray[Any]
Table: TypeAlias = dict[str, Column]
_ROWS_AT_ONCE = 5000


def column(values: Sequence[Any]) -> Column:
    """Text if any value is; None is missing in either kind."""
    if any(isinstance(value, str) for value in values):
        return np.array([value or "" for value in values], dtype=object)
    return np.array(values, dtype=np.float64)


def is_text(values: Column) -> bool:
    return values.dtype == object


def length(table: Table) -> int:
    return len(next(iter(table.values()), ()))


def numbers(table: Table, name: str) -> Floats:
    return table[name] if name in table else np.full(length(table), np.nan)


def texts(table: Table, name: str) -> Column:
    found = table.get(name)
    return found if found is not None and is_text(found) else np.full(length(table), "", object)


def has(table: Table, name: str) -> bool:
    """Whether a column of numbers has any."""
    return name in table and not is_text(table[name]) and bool(np.isfinite(table[name]).any())


def from_rows(rows: Sequence[Mapping[str, Any]], first: Sequence[str] = ()) -> Table:
    names = dict.fromkeys([*first, *(name for row in rows for name in row)])
    return {name: column([row.get(name) for row in rows]) for name in names}


def rows_of(table: Table) -> list[dict[str, Any]]:
    cells = zip(*(values.tolist() for values in table.values()), strict=True)
    return [dict(zip(table, row, strict=True)) for row in cells]


def where(table: Table, rows: NDArray[Any]) -> Table:
    return {name: values[rows] for name, values in table.items()}


def stacked(tables: Sequence[Table]) -> Table:
    """A column that only some have keeps its place among its neighbours."""
    names: list[str] = []
    for order in dict.fromkeys(tuple(table) for table in tables):
        place = 0
        for name in order:
            if name not in names:
                names.insert(place, name)
            place = names.index(name) + 1
    text = {name for table in tables for name, values in table.items() if is_text(values)}
    return {
        name: np.concatenate([(texts if name in text else numbers)(t, name) for t in tables])
        for name in names
    }


def groups(values: Column) -> Iterator[tuple[str, Ints]]:
    """Each text but "", in order of appearance, with its rows."""
    found: dict[str, list[int]] = {}
    for row, value in enumerate(values.tolist()):
        found.setdefault(value, []).append(row)
    return ((value, np.array(rows)) for value, rows in found.items() if value)


def mean(values: Floats) -> Any:
    """Along the first axis, of what is known; NaN where nothing is."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nanmean(values, axis=0)


def short(values: Floats) -> Floats:
    """Seven significant digits, which is more than any of our measurements has."""
    text = orjson.dumps(values.astype(np.float32).ravel(), option=orjson.OPT_SERIALIZE_NUMPY)
    return np.array(orjson.loads(text), dtype=np.float64).reshape(values.shape)


def printed(values: Column, missing: str = "") -> list[str]:
    if is_text(values):
        return [cell(text) or missing for text in values.tolist()]
    return number_cells(values, missing)


def write_csv(path: Path, table: Table) -> Path:
    with csv_file(path, list(table)) as write:
        for first in range(0, length(table), _ROWS_AT_ONCE):
            cells = (printed(values[first : first + _ROWS_AT_ONCE]) for values in table.values())
            write(zip(*cells, strict=True))
    return path


def write_parquet(path: Path, table: Table) -> Path:
    import pyarrow as pa
    from pyarrow import parquet

    arrays = {
        name: pa.array(v, pa.string(), mask=v == "") if is_text(v) else pa.array(v, mask=v != v)
        for name, v in table.items()
    }
    with atomic_file(path) as file:
        parquet.write_table(pa.table(arrays), file)
    return path
