"""The parts of a report that compare phases and stimuli."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from monitor.analysis import charts
from monitor.analysis.charts import SHARE, clock, number
from monitor.analysis.html import Content, Html, grid, section, tag
from monitor.analysis.measures import (
    CURVES,
    PUPIL,
    RESPONSES,
    STRESS,
    Measure,
    measures_in,
    ratings_in,
)
from monitor.analysis.methods import counted
from monitor.analysis.stats import contrasts
from monitor.contract.markers import REGIONS
from monitor.contract.streams import Floats
from monitor.dataset.dataset import Dataset
from monitor.dataset.epochs import EMOTION_RATINGS, Phase
from monitor.dataset.frames import has, numbers
from monitor.dataset.names import numbered
from monitor.dataset.visit import Visit
from monitor.sensors.catalog import GROUP_OF

SHORTEST_CURVE_S = 90.0
MAX_PANELS = 24
MAX_COLUMNS = 9  # of numbers, in one table


def _heading(measure: Measure) -> Content:
    return measure.title, tag("small", measure.unit)


def _spread(values: Floats) -> Html:
    """A plot of the mean, and the middle half of the windows."""
    if not len(known := values[np.isfinite(values)]):
        return Html()
    low, high = np.percentile(known, (25, 75))
    marks = charts.bar("range.stress", SHARE, low, high), charts.dot("stress", SHARE, known.mean())
    return charts.svg(
        "row.framed", f"{low:.2f} to {high:.2f}", charts.upright("rule", SHARE, 0.5), marks
    )


def _phase_grid(visit: Visit, shown: Sequence[Measure]) -> Html:
    stress, rows = STRESS in shown, []
    start_s, t, p_stress = (numbers(visit.windows, n) for n in ("start_s", "t", STRESS.column))
    for place, phase in enumerate(visit.phases.to_dict("records"), start=1):
        cells = [number(phase[m.column] * m.factor, m.decimals) for m in shown]
        inside = Phase(phase["start_s"], phase["end_s"]).holds(start_s, t)
        plot = [_spread(p_stress[inside])] * stress
        name = (
            tag("span.place", str(place)),
            numbered(phase["phase"], phase["phase_repeat"]),
            tag("small", "broken off" * (not phase["completed"])),
        )
        rows.append([name, clock(phase["end_s"] - phase["start_s"]), *plot, *cells])
    scale = charts.axis(SHARE, [(0, "0"), (0.5, "0.5"), (1, "1")])
    return grid(["Phase", "Length", *[scale] * stress, *map(_heading, shown)], rows)


def phase_table(visit: Visit) -> Content:
    if not len(phases := visit.phases):
        return ""
    shown = [*measures_in(phases), *ratings_in(phases)]
    bodily = [measure for measure in shown if measure.column in GROUP_OF]
    parts = [[m for m in shown if m not in bodily], bodily] if len(shown) > MAX_COLUMNS else [shown]
    return section(
        "Phases",
        "What was measured inside each phase, and the mean of its estimates. Bars span the middle "
        "half of the stress estimates. Windows of one person are not independent, so nothing is "
        "tested here. The body lags: a short phase still shows much of the one before it.",
        (_phase_grid(visit, part) for part in parts),
    )


def _contrast_figure(phases: pd.DataFrame, measure: Measure, reference: str) -> Content:
    found = list(contrasts.contrasts(phases, measure.column, reference))
    everything = np.concatenate([[0.0], *(contrast.changes for contrast in found)])
    limits = [x for contrast in found for x in contrast.effect[:3]]
    # A few far people must not squeeze the intervals into dots,
    least = 10.0**-measure.decimals / measure.factor  # nor may a trifle fill the scale
    shown = np.array([-least, least, *np.percentile(everything, (4, 96)), *limits])
    across, rows = charts.scale_of(shown * measure.factor), []
    for phase, means, changes, effect in found:
        value, low, high = (x * measure.factor for x in effect[:3])
        marks: list[Html] = [charts.upright("zero", across, 0)]
        text: Content = tag("small", "reference") if phase == reference else "–"
        if phase != reference and len(changes):
            marks += [
                charts.dot("person", across, x, f"{25 + i * 31 % 50}%")
                for i, x in enumerate(changes * measure.factor)
                if across.low < x < across.high
            ]
            marks += [charts.bar(f"interval.{measure.colour}", across, low, high)] * int(low == low)
            marks.append(charts.dot(measure.colour, across, value))
            ends = f"{number(low, measure.decimals)} to {number(high, measure.decimals)}"
            text = number(value, measure.decimals, "+"), tag("small", ends if low == low else "")
        own = means[changes.index] if len(changes) else means  # one row, one set of people
        level = number(own.mean() * measure.factor, measure.decimals)
        rows.append((phase, str(len(own)), level, charts.svg("row", phase, marks), text))
    ticks = [(tick, f"{tick:g}".replace("-", "−")) for tick in across.ticks()]
    header = ("", "People", "Mean", charts.axis(across, ticks), "Change")
    return tag("figure", tag("h3", _heading(measure)), grid(header, rows, "contrasts"))


def phase_contrasts(dataset: Dataset) -> Content:
    phases = dataset.counted("phases")
    if len(order := contrasts.phase_order(phases)) < 2:
        return ""
    shown = measures_in(phases)
    shown[1:1] = ratings_in(phases)
    reference = contrasts.reference_phase(order, dataset.baseline_phase)
    return section(
        "Phases",
        f"Each person's change from “{reference}” is a grey dot; a few far "
        "ones lie off the scale. Coloured marks are the mean change and its 95% interval over "
        "the people who have both phases, not corrected for the number of comparisons. Where "
        "everyone had one order of phases, drift over time looks like an effect of phase.",
        tag("div.pairs", (_contrast_figure(phases, measure, reference) for measure in shown)),
    )


def _task_curves(visit: Visit) -> list[tuple[str, Floats]]:
    """For each phase that is long enough, its name and a curve for each measure."""
    phases = visit.phases[visit.phases.completed == 1]
    names = map(numbered, phases.phase, phases.phase_repeat)
    spans = list(zip(names, phases.start_s, phases.end_s, strict=True))
    start_s, t, *values = (
        numbers(visit.windows, n) for n in ("start_s", "t", *(m.column for m in CURVES))
    )
    found = []
    for name, from_s, to_s in spans or [("Whole recording", 0.0, visit.facts.duration_s)]:
        if to_s - from_s >= SHORTEST_CURVE_S:
            inside = Phase(from_s, to_s).holds(start_s, t)
            found.append((name, np.array([contrasts.task_curve(x[inside]) for x in values])))
    return found


def _mean(curves: Sequence[Floats]) -> Floats:
    counts = np.isfinite(curves).sum(axis=0)
    return np.nansum(curves, axis=0) / np.where(counts, counts, np.nan)


def smoothed_curves(dataset: Dataset) -> Content:
    curves: dict[str, dict[str, list[Floats]]] = {}  # by phase, then by person
    for visit in dataset.visits:
        for phase, own in _task_curves(visit):
            curves.setdefault(phase, {}).setdefault(visit.person, []).append(own)
    panels, drawn = [], set[Measure]()
    x = np.linspace(0, 1, contrasts.CURVE_POINTS)
    for phase, by_person in list(curves.items())[:MAX_PANELS]:
        each = [_mean(own) for own in by_person.values()]
        people = np.isfinite(each).any(axis=2).sum(axis=0)
        known = [(m, y) for m, y, count in zip(CURVES, _mean(each), people, strict=True) if count]
        if known:
            drawn |= {measure for measure, _ in known}
            lines = [charts.line(measure.colour, x, y, SHARE, SHARE) for measure, y in known]
            fewest, most = people[people > 0].min(), people.max()
            count = f"{fewest} to " * int(fewest < most) + counted(most, "person", "people")
            title = tag("h3", phase, tag("small", count) if len(dataset.visits) > 1 else "")
            plot = charts.svg("panel", f"Smoothed curves in {phase}", lines)
            panels.append(tag("figure", title, plot))
    if not panels:
        return ""
    return section(
        "Smoothed curves",
        f"The course of each signal from start to end, in phases of {SHORTEST_CURVE_S:g} s or "
        "more: smoothed by a quadratic Savitzky-Golay filter over 30% of the phase, scaled to 0..1"
        f"{', then averaged over people' * (len(dataset.visits) > 1)}. They show shape only, since "
        "scaling makes a small change as tall as a large one.",
        charts.legend((m.colour, m.title) for m in CURVES if m in drawn),
        tag("div.panels", panels),
    )


def _gaze_bar(shares: Floats) -> Html:
    edges = np.concatenate([[0.0], np.cumsum(np.nan_to_num(shares))])
    bands = (
        charts.band(region, SHARE, start, end, f"{region} {end - start:.0%}")
        for region, start, end in zip(REGIONS, edges, edges[1:], strict=False)
    )
    return charts.svg("row.shares", "Fixations by region", bands)


def trial_table(dataset: Dataset) -> Content:
    trials = dataset.counted("trials")
    if trials.empty or not trials.emotion.count():
        return ""
    shown = [
        Measure(name + suffix, name.replace("_", " ").capitalize(), unit, decimals, "")
        for name in EMOTION_RATINGS
        for suffix, unit, decimals in (("", "rated 1–9", 1), ("_estimate", "estimate", 2))
    ]
    fixation = Measure("fixation_duration_mean", "Fixation", "ms", 0, "", factor=1000)
    shown = [m for m in (*shown, *RESPONSES, PUPIL, fixation) if has(trials, m.column)]
    regions = [f"share_{region}" for region in REGIONS]
    gazed, rows = has(trials, regions[0]), []
    for emotion, own in trials.groupby(trials.emotion.fillna("not named")):
        means = contrasts.person_means(own, [m.column for m in shown] + regions).mean()
        cells = [number(means[m.column] * m.factor, m.decimals) for m in shown]
        looks = [_gaze_bar(means[regions].to_numpy())] * gazed
        rows.append([emotion, str(len(own)), *cells, *looks])
    header = ["Expressed", "Trials", *map(_heading, shown), *["Fixations by region"] * gazed]
    return section(
        "Trials by expressed emotion",
        "Means without practice or broken trials. "
        "Estimates run from −1 to 1, and owe nothing to the person's ratings.",
        grid(header, rows),
        charts.legend((region, region) for region in REGIONS) if gazed else "",
    )
