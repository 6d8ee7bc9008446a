"""The data dictionary: what each exported column means."""

import tomllib
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files

import pandas as pd

from monitor.dataset.frames import from_rows
from monitor.sensors.catalog import GROUP_OF, SENSOR_OF

_STATISTICS = {
    "min": "minimum",
    "max": "maximum",
    "sd": "standard deviation",
    **{name: name for name in ("mean", "median", "variance", "skewness", "kurtosis")},
}


@cache
def _patterns() -> dict[str, list[str]]:
    return tomllib.loads(
        (files("monitor.analysis.export") / "columns.toml").read_text(encoding="utf-8")
    )


def describe(name: str) -> tuple[str, str]:
    """A column's unit and meaning; both are empty if it is not ours."""
    fits = (entry for pattern, entry in _patterns().items() if fnmatchcase(name, pattern))
    unit, text = next(fits, ("", ""))
    statistic = next((_STATISTICS[word] for word in name.split("_") if word in _STATISTICS), "")
    unit = unit or (GROUP_OF[name].units[name] if name in GROUP_OF else "")
    return unit, text.format(statistic=statistic)


def is_ours(name: str) -> bool:
    """Whether we export such a column. `describe` would also fit a lab's `sleep_quality`."""
    estimate = name.startswith(("felt_", "perceived_")) and bool(describe(name)[1])
    return estimate or name in GROUP_OF or name in _patterns()


def dictionary(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return from_rows(
        [
            {"table": title, "column": name}
            | dict(zip(("unit", "description"), describe(name), strict=True))
            | {"face_data": SENSOR_OF.get(name) == "face"}
            for title, columns in tables.items()
            for name in columns
        ]
    )
