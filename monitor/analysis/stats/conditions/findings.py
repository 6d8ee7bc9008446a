"""A comparison in sentences, as a results section would state it."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from monitor.analysis.charts import number
from monitor.analysis.measures import Measure
from monitor.analysis.methods import counted, listed
from monitor.analysis.stats.conditions.comparison import Comparison
from monitor.analysis.stats.conditions.design import Design
from monitor.analysis.stats.conditions.means import cell_means
from monitor.analysis.stats.contrasts import ALPHA, Row

MAX_EFFECTS, MAX_MEANS = 5, 3  # that get a sentence
MAX_STATED = 4  # means or contrasts in one finding
METHOD = (
    "Practice and broken-off rows were left out, and the rest were averaged in each person and "
    "condition. Analyses of variance had type III sums of squares and Greenhouse-Geisser degrees "
    "of freedom. Holm's method corrected each effect for the number of measures, and each contrast "
    "for the number of that measure's contrasts. Intervals are 95% over people, and not corrected."
)


def amount(value: float, sign: str = "") -> str:
    """A number to three significant digits, since a lab's measure may be on any scale."""
    size = np.floor(np.log10(abs(value))) if 1e-9 < abs(value) < np.inf else 2
    return number(value, int(np.clip(2 - size, 0, 6)), sign)


def interval(low: float, high: float, factor: float = 1.0) -> str:
    return f"{amount(low * factor)} to {amount(high * factor)}" if low == low else ""


def p_value(p: float) -> str:
    return "< .001" if p < 0.001 else f"{p:.3f}".removeprefix("0")


def _p(p: float) -> str:
    return f"p {'= ' * int(p >= 0.001)}{p_value(p)}"


def f_ratio(row: Row) -> str:
    return f"F({round(row['df'], 2):g}, {round(row['df_error'], 2):g}) = {row['f']:.2f}"


def described(design: Design) -> str:
    size = counted(len(design.rows), design.unit[:-1])
    people = counted(design.rows.person.nunique(), "person", "people")
    by = f", by {listed(map(str, design.factors))}" * bool(design.factors)
    return f"{size} of {people}{by}."


def findings(comparison: Comparison) -> Iterator[str]:
    """What differed, strongest first, and then what did not. Without tests, the means."""
    design, effects = comparison.design, sorted(comparison.effects, key=lambda row: row["p"])
    measures = {measure.column: measure for measure in design.measures}
    shown = [row for row in effects if row["p"] < ALPHA]
    for row in shown[:MAX_EFFECTS]:
        measure = measures[row["measure"]]
        yield " ".join([_effect(row, measure, design), *_contrasts(comparison, row, measure)])
    if more := len(shown[MAX_EFFECTS:]):
        yield f"The table of effects has {more} more with p < .05 before correction."
    for term in dict.fromkeys(row["term"] for row in comparison.effects):
        if idle := [row for row in effects[len(shown) :] if row["term"] == term]:
            names = listed((_inside(measures[row["measure"]]) for row in idle), "or")
            test = f"{f_ratio(idle[0])}, " if len(idle) == 1 else "the least was "
            yield f"No effect of {term} was shown for {names}: {test}{_p(idle[0]['p'])}."
    if not effects and len(design.grouping) > 0:
        found = (one[:2] for one in islice(cell_means(design), MAX_MEANS))
        yield from (_means(*one) for one in found if len(one[1]) <= MAX_STATED)


def _inside(measure: Measure) -> str:
    """A measure's title inside a sentence. A lab's own name, or RMSSD, stays as it is."""
    title = measure.title
    return title if title == measure.column or title.isupper() else title[0].lower() + title[1:]


def _effect(row: Row, measure: Measure, design: Design) -> str:
    term, held = row["term"], row["p_holm"] < ALPHA
    if term in (factor.name for factor in design.grouping):
        claim = f"{'differed' if held else 'may differ'} by {term}"
    elif term in (factor.name for factor in design.factors):
        claim = f"{'went' if held else 'may go'} with {term}"
    else:
        claim = f"{'showed' if held else 'may show'} an interaction of {term}"
    corrected = f" ({p_value(row['p_holm'])} corrected for {row['tests']} measures)"
    return (
        f"{measure.title} {claim}: {f_ratio(row)}, {_p(row['p'])}{corrected * (row['tests'] > 1)}, "
        f"partial η² = {row['partial_eta_squared']:.2f}."
    )


def _contrasts(comparison: Comparison, effect: Row, measure: Measure) -> Sequence[str]:
    own = [
        row
        for row in comparison.contrasts
        if (row["measure"], row["factor"]) == (effect["measure"], effect["term"])
    ]
    clear = sorted((row for row in own if row["p_holm"] < ALPHA), key=lambda row: row["p"])
    stated = [
        f"{_with_unit(row['difference'], measure, '+')} "
        f"({interval(row['low'], row['high'], measure.factor)}) "
        f"{'for ' * (not row['contrast'].startswith('per unit of '))}{row['contrast']}"
        for row in (own if len(own) == 1 else clear[:MAX_STATED])
    ]
    return [f"The difference was {listed(stated)}."] * bool(stated)


def _with_unit(value: float, measure: Measure, sign: str = "") -> str:
    unit = "" if measure.unit in ("as rated", "estimate", "probability") else measure.unit
    return f"{amount(value * measure.factor, sign)} {unit}".strip()


def _means(measure: Measure, means: pd.DataFrame) -> str:
    pairs = zip(means["mean"], means.condition, strict=True)
    each = (f"{_with_unit(mean, measure)} for {name}" for mean, name in pairs)
    return f"{measure.title} averaged {listed(each)}."


def effect_table(comparison: Comparison) -> tuple[list[str], list[list[str]]]:
    """The header and cells of the omnibus tests."""
    titles = {measure.column: measure.title for measure in comparison.design.measures}
    header = ["Measure", "Effect", "People", "Test", "p", "Corrected", "Partial η²"]
    return header, [
        [
            *(titles[row["measure"]], row["term"], str(row["people"]), f_ratio(row)),
            *(p_value(row["p"]), p_value(row["p_holm"]), f"{row['partial_eta_squared']:.2f}"),
        ]
        for row in comparison.effects
    ]


def contrast_table(
    comparison: Comparison, rows: Sequence[Row]
) -> tuple[list[str], list[list[str]]]:
    """The header and cells of these contrasts."""
    measures, cells = {m.column: m for m in comparison.design.measures}, []
    for row in rows:
        measure, kind = measures[row["measure"]], row["effect_size_kind"]
        cells.append(
            [
                *(measure.title, row["contrast"], _with_unit(row["difference"], measure, "+")),
                interval(row["low"], row["high"], measure.factor),
                f"t({row['df']:g}) = {number(row['t'], 2)}",
                *(p_value(row["p"]), p_value(row["p_holm"])),
                f"{kind} = {number(row['effect_size'], 2)}" * bool(kind),
            ]
        )
    header = ["Measure", "Contrast", "Difference", "95% interval", "Test", "p", "Corrected", "Size"]
    return header, cells
