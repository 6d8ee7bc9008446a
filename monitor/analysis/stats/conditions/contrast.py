"""Which levels to compare: those that a researcher names, or else the usual pairs."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from monitor.analysis.stats.conditions.factors import Factor
from monitor.contract.streams import Floats
from monitor.dataset.names import key
from monitor.errors import MonitorError
from monitor.store.delimited import fold

MAX_PAIRED_LEVELS = 4  # of more, each is compared with the first
FORM = 'Write it like "fear vs neutral", "fear + anger vs neutral in patients" or "block: 2 vs 1".'


class Contrast(NamedTuple):
    """The mean of some levels less that of others, or a quantity's slope if there are none."""

    factor: Factor
    plus: tuple[str, ...] = ()
    minus: tuple[str, ...] = ()
    only: tuple[Factor, str] | None = None  # one level of another factor

    def __str__(self) -> str:
        if not self.plus:
            return f"per unit of {self.factor.name}"
        numbered = all(level[-1].isdigit() and not level[0].isalpha() for level in self.plus)
        sides = f"{' + '.join(self.plus)} vs {' + '.join(self.minus)}"
        return (
            f"{self.factor.name} " * numbered + sides + (f" in {self.only[1]}" if self.only else "")
        )

    def weights(self, factor: Factor) -> Floats:
        """What each level of a factor counts for. Other factors' levels are averaged."""
        if factor.name != self.factor.name:
            return np.full(len(factor.levels), 1 / len(factor.levels))
        plus, minus = (np.isin(factor.levels, side) for side in (self.plus, self.minus))
        return plus / plus.sum() - minus / minus.sum()


def usual(factors: Sequence[Factor]) -> Iterator[Contrast]:
    for factor in factors:
        if not factor.levels:
            yield Contrast(factor)
        for first, later in combinations(factor.levels, 2):
            if len(factor.levels) <= MAX_PAIRED_LEVELS or first == factor.levels[0]:
                yield Contrast(factor, (later,), (first,))


def read_contrast(text: str, factors: Sequence[Factor]) -> Contrast | None:
    """The contrast that a text names, or None if it is not about these factors."""
    sides = re.split(r"\s+(?:vs\.?|versus)\s+", text.strip(), flags=re.IGNORECASE)
    if len(sides) != 2:
        raise MonitorError(f'"{text}" is no contrast.', FORM)
    found = [one for factor in factors for one in _readings(sides[0], sides[1], factor, factors)]
    if len(found) > 1:
        raise MonitorError(f'"{text}" fits more than one factor.', FORM)
    if found and set(found[0].plus) & set(found[0].minus):
        raise MonitorError(f'"{text}" has one level on both sides.')
    return found[0] if found else None


def _readings(left: str, right: str, factor: Factor, all_: Sequence[Factor]) -> Iterator[Contrast]:
    name, _, rest = left.partition(":")
    if not (plus := _levels(rest if fold(name) == fold(factor.name) and rest else left, factor)):
        return
    if minus := _levels(right, factor):
        yield Contrast(factor, plus, minus)
    elif minus := _levels((parts := right.rpartition(" in "))[0], factor):
        for other in all_:
            if other != factor and len(only := _levels(parts[2], other)) == 1:
                yield Contrast(factor, plus, minus, (other, only[0]))


def _levels(text: str, factor: Factor) -> tuple[str, ...]:
    """The levels that a text lists. A name may hold a plus or a comma, as "CS+" does."""
    known = {key(level): level for level in factor.levels}
    for parts in ([text], text.split(" + "), re.split(r"[+,]", text)):
        if all(key(part) in known for part in parts):
            return tuple(dict.fromkeys(known[key(part)] for part in parts))
    return ()
