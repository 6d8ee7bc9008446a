"""Read a table's columns as factors, and choose the likely ones where none are named."""

import re
from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd

from monitor.analysis.stats.contrasts import phase_order
from monitor.dataset.names import key

MAX_NUMBERED_LEVELS = 6  # a column with more numbers than these is a quantity
MAX_CHOSEN_LEVELS = 12
MAX_CHOSEN_WITHIN = 2
MOST = 0.75  # of people
_CONTROLS = ("baseline", "neutral", "control", "placebo", "rest", "none", "pre", "before", "low")
_DESIGNED = re.compile(r"condition|^cond$|group|treatment")
# These say what a person did or is, or count the trials. They are factors only when named.
_INCIDENTAL = re.compile(
    r"(^|_)(rt|correct|accuracy|resp|response|answer|keys?|choice|id|no|number|notes?|sex|gender)($|_)"
)


class Factor(NamedTuple):
    name: str
    within: bool  # people; otherwise between them
    levels: tuple[str, ...]  # none for a quantity, whose slope is tested

    def __str__(self) -> str:
        kind = f"{'within' if self.within else 'between'} people"
        return f"{self.name} ({kind}: {', '.join(self.levels) or 'a slope'})"


def _words(column: pd.Series) -> pd.Series:
    """A column as text in one spelling, since "Fear" and "fear" are one level."""
    spellings: dict[str, str] = {}
    texts = {x: x if isinstance(x, str) else f"{x:z.15g}" for x in column.dropna().unique()}
    return column.map({x: spellings.setdefault(key(t), t) for x, t in texts.items()}).astype("str")


def share_varying(rows: pd.DataFrame, name: str) -> float:
    """The share of people, of those with a value, who have more than one."""
    counts = _words(rows[name]).groupby(rows.person).nunique()
    return float((counts[counts > 0] > 1).mean())


def _is_quantity(rows: pd.DataFrame, name: str, within: bool) -> bool:
    """Whether numbers measure something, like an age, or else name levels, like a block."""
    if rows[name].dtype != float:
        return False
    holders = rows.groupby(name).person.nunique()
    if within:
        shared = holders.min() >= MOST * rows.person[rows[name].notna()].nunique()
    else:
        shared = holders.min() > 1
    return len(holders) > 2 and (len(holders) > MAX_NUMBERED_LEVELS or not shared)


def read_factor(rows: pd.DataFrame, name: str, within: bool) -> tuple[Factor, pd.Series]:
    """A column as a factor, and each row's level or quantity."""
    quantity = _is_quantity(rows, name, within)
    values = rows[name] if quantity else _words(rows[name])
    if not within:  # a group that is stated once holds for all of a person's rows
        values = values.groupby(rows.person).transform("first")
    if quantity:
        return Factor(name, within, ()), values.where(np.isfinite(values))
    if name == "phase":
        levels = phase_order(rows.assign(phase=values, recording=rows.person))
    elif rows[name].dtype == float:
        levels = sorted(values.dropna().unique(), key=float)
    else:
        levels = sorted(values.dropna().unique(), key=_natural)
    controls = [level for word in _CONTROLS for level in levels if key(level) == word]
    return Factor(name, within, tuple(dict.fromkeys([*controls[:1], *levels]))), values


def _natural(text: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), key(text))


def likely(rows: pd.DataFrame, own: Sequence[str]) -> list[Factor]:
    """The factors that a researcher would expect, given the lab's `own` columns.

    Columns that are named like a condition or group come first, then those of words, and the
    emotion. Failing those, it is a column of a few numbers, or the phase. A second within
    factor is taken only if it is crossed with the first in nearly everybody.
    """
    own = [name for name in own if not _INCIDENTAL.search(name.casefold())]
    designed = [name for name in own if _DESIGNED.search(name.casefold())]
    words = [name for name in own if rows[name].dtype != float]
    found = list(_candidates(rows, dict.fromkeys([*designed, *words, "emotion"])))
    between = [factor for factor in found if not factor.within][:1]
    within = [factor for factor in found if factor.within]
    within = within or [f for f in _candidates(rows, [*own, "phase"]) if f.within][:1]
    chosen = within[:1]
    for factor in within[1:]:
        if len(chosen) < MAX_CHOSEN_WITHIN and _crossed(rows, [*chosen, factor]):
            chosen.append(factor)
    return chosen + between


def _candidates(rows: pd.DataFrame, names: Iterable[str]) -> Iterator[Factor]:
    for name in (name for name in names if name in rows and rows[name].nunique() > 1):
        if 0 < (varying := share_varying(rows, name)) < 0.5:
            continue
        factor, values = read_factor(rows, name, varying > 0)
        holders = rows.person.groupby(values).nunique()
        if factor.within:
            shared = (holders >= rows.person.nunique() / 2).sum() > 1
        else:
            shared = holders.min() > 1
        most = 2 * MAX_CHOSEN_LEVELS if name == "phase" else MAX_CHOSEN_LEVELS
        if shared and 1 < len(factor.levels) <= most:
            yield factor


def _crossed(rows: pd.DataFrame, factors: Sequence[Factor]) -> bool:
    levels = pd.DataFrame({factor.name: _words(rows[factor.name]) for factor in factors})
    cells = levels.assign(person=rows.person).dropna().drop_duplicates().person.value_counts()
    complete = (cells == prod(len(factor.levels) for factor in factors)).sum()
    return bool(complete >= 0.9 * rows.person.nunique())
