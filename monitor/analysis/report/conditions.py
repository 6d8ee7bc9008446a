"""The parts of a report that compare the lab's conditions, and show where people looked."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import pandas as pd

from monitor.analysis.charts import number, percent
from monitor.analysis.html import Content, grid, section, tag
from monitor.analysis.stats.conditions import findings
from monitor.analysis.stats.conditions.comparison import Comparison, compare
from monitor.analysis.stats.conditions.design import Design, Request, designs
from monitor.analysis.stats.conditions.figures import Figure, figures
from monitor.analysis.stats.conditions.gaze import counted_areas
from monitor.analysis.stats.contrasts import mean_effect
from monitor.dataset.dataset import Dataset

MAX_AREAS = 40  # in the table; areas.csv has all
_NO_EXTRA = "Nothing is tested here, as that needs the `stats` extra."


class Conditions(NamedTuple):
    comparisons: Sequence[Comparison]
    figures: Sequence[Figure]

    @classmethod
    def of(cls, dataset: Dataset, request: Request, for_files: bool = False) -> Self:
        """`for_files` adds the figures that `analyze` writes and a report does not show."""
        every = designs(dataset, request)
        found = [one for one in every if _is_news(one, request)]
        try:
            comparisons = compare(found, request.contrasts)
        except ModuleNotFoundError:
            comparisons = [Comparison(design, remarks=[_NO_EXTRA]) for design in found]
        return cls(comparisons, figures(every if for_files else found, dataset))

    def findings(self) -> list[str]:
        """What the report opens with. If trials and phases were both compared, it says which."""
        found = [(one.design.unit, list(findings.findings(one))) for one in self.comparisons]
        both = sum(bool(said) for _, said in found) > 1
        return [f"{unit.capitalize()}: " * both + one for unit, said in found for one in said]

    def sections(self) -> Content:
        return [_section(comparison, self) for comparison in self.comparisons]

    def drawn(self, *kinds: str) -> Content:
        found = [tag("figure", figure.svg) for figure in self.figures if figure.kind in kinds]
        return tag("div.pairs", found) if found else ""

    def has(self, kind: str) -> bool:
        return any(figure.kind == kind for figure in self.figures)


def _is_news(design: Design, request: Request) -> bool:
    """Phases alone have a section of their own."""
    own_factors = any(factor.name != "phase" for factor in design.factors)
    return design.unit == "trials" or own_factors or any(request)


def _section(comparison: Comparison, conditions: Conditions) -> Content:
    design = comparison.design
    kinds = ("curve", "trials") if design.unit == "trials" else ("phases",)
    if not (drawn := conditions.drawn(*kinds)) and not comparison.effects:
        return ""
    tests = {
        "Effects": findings.effect_table(comparison),
        "Contrasts": findings.contrast_table(comparison, comparison.contrasts),
    }
    tables = (
        tag("details", tag("summary", title), grid(header, rows, "tests"), open=_open(rows))
        for title, (header, rows) in tests.items()
        if rows
    )
    dots = " Grey dots are people." * (design.rows.person.nunique() > 1 and bool(design.grouping))
    remarks = [*comparison.remarks, *design.notes]
    return section(
        f"{design.unit.capitalize()} by condition" if design.factors else "Responses to trials",
        findings.described(design) + dots,
        drawn,
        tables,
        tag("ul.notes", (tag("li", remark) for remark in remarks)) if remarks else "",
        tag("p.lead", findings.METHOD) if comparison.effects else "",
    )


def _open(rows: Sequence[object]) -> str | None:
    return "" if len(rows) <= 12 else None


def gaze(conditions: Conditions, dataset: Dataset) -> Content:
    areas = counted_areas(dataset.counted("trials"), dataset)
    if areas.empty and not conditions.has("gaze"):
        return ""
    maps = (
        "A map is the whole screen, darkest where fixations took most time; each person weighs the "
        "same. "
    )
    table = (
        "Dwell time is the time in fixations on an area in a trial. The time to the first fixation "
        "counts only trials that had one. Figures are means of people's means, with 95% intervals."
    )
    lead = maps * conditions.has("gaze") + table * (not areas.empty)
    return section("Gaze", lead.strip(), _dwell_table(areas), conditions.drawn("gaze"))


def _dwell_table(areas: pd.DataFrame) -> Content:
    if areas.empty:
        return ""
    rows = []
    for area in areas.area.value_counts().index[:MAX_AREAS]:
        own = areas[areas.area == area]
        names = ["dwell_s", "first_fixation_s", "looked"]
        means = own.assign(looked=own.fixation_count > 0).groupby("person")[names].mean()
        times = (_seconds(means[name].dropna()) for name in names[:2])
        rows.append([area, str(len(means)), f"{len(own):,}", percent(means.looked.mean()), *times])
    header = ["Area", "People", "Trials", "Looked at in", "Dwell time, s", "First fixation, s"]
    return grid(header, rows, "dwell")


def _seconds(means: pd.Series) -> Content:
    mean, low, high, _ = mean_effect(means)
    ends = f"{number(max(low, 0), 2)} to {number(high, 2)}" if low == low else ""
    return number(mean, 2), tag("small", ends)
