"""Test each measure of each design."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from monitor.analysis.methods import listed
from monitor.analysis.stats.conditions.contrast import FORM, Contrast, read_contrast, usual
from monitor.analysis.stats.conditions.design import Design
from monitor.analysis.stats.contrasts import Row
from monitor.errors import MonitorError


@dataclass(frozen=True)
class Comparison:
    """A design's tests, as rows of anova.csv and contrasts.csv."""

    design: Design
    effects: Sequence[Row] = ()
    contrasts: Sequence[Row] = ()
    remarks: Sequence[str] = field(default_factory=list)  # on what the tests could not do


def compare(designs: Sequence[Design], contrasts: Sequence[str]) -> list[Comparison]:
    """This needs the `stats` extra, unless there is nothing to test."""
    read = [[read_contrast(text, design.factors) for text in contrasts] for design in designs]
    for place, text in enumerate(contrasts):
        if not any(found[place] for found in read):
            factors = dict.fromkeys(str(factor) for one in designs for factor in one.factors)
            raise MonitorError(
                f'"{text}" names no levels of the factors: {listed(factors) or "there are none"}.',
                f"{FORM} --within and --between choose the factors.",
            )
    return [
        _compare(design, list(dict.fromkeys(filter(None, found))) or list(usual(design.factors)))
        for design, found in zip(designs, read, strict=True)
    ]


def _compare(design: Design, contrasts: Sequence[Contrast]) -> Comparison:
    if not design.factors:
        return Comparison(design)
    if design.rows.person.nunique() == 1:
        return Comparison(design, remarks=["Nothing is tested, as there is only one person."])
    from monitor.analysis.stats.conditions import anova

    effects, differences, remarks = [], [], dict[str, list[str]]()
    for measure in design.measures:
        head, given = {"measure": measure.column}, (design.rows, measure.column, design.factors)
        try:
            rows, notes = anova.omnibus(*given)
            effects += [head | row for row in rows]
        except anova.UntestableError as error:
            rows, notes = [], [f"there is no F test, as {error}"]
        for contrast in contrasts:
            names = {"factor": contrast.factor.name, "contrast": str(contrast)}
            try:
                differences.append(head | names | anova.compare(*given, contrast))
            except anova.UntestableError as error:
                notes += [f"{contrast} has no test, as {error}"] * bool(rows)
        for note in notes:
            remarks.setdefault(note, []).append(measure.title)
    return Comparison(
        design,
        with_holm(effects, "term"),
        with_holm(differences, "measure"),
        [f"{listed(titles)}: {note}." for note, titles in remarks.items()],
    )


def with_holm(rows: Sequence[Row], family: str) -> list[Row]:
    """Correct p by Holm's method, among the rows that have the same value for `family`."""
    found = []
    for row in rows:
        ranked = np.sort([other["p"] for other in rows if other[family] == row[family]])
        scaled = ranked * np.arange(len(ranked), 0, -1)
        found.append(
            row | {"tests": len(ranked), "p_holm": min(scaled[ranked <= row["p"]].max(), 1)}
        )
    return found
