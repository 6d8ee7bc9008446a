"""The parts of a report that compare phases and stimuli."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from monitor.analysis import charts
from monitor.analysis.charts import SHARE, clock, number
from monitor.analysis.html import Content, Html, grid, section, tag
from monitor.analysis.measures import CURVES, PUPIL, STRESS, Measure, measures_in, ratings_in
from monitor.analysis.methods import counted
from monitor.analysis.stats import contrasts
from monitor.contract.markers import REGIONS
from monitor.contract.streams import Floats
from monitor.dataset.dataset import Dataset, without_practice
from monitor.dataset.epochs import EMOTION_RATINGS
from monitor.dataset.frames import has, numbers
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
    for place, phase in enumerate(visit.phases.to_dict("records"), start=1):
        cells = [number(phase[m.column] * m.factor, m.decimals) for m in shown]
        inside = visit.windows_in(phase["start_s"], phase["end_s"])
        plot = [_spread(numbers(inside, STRESS.column))] * stress
        name = tag("span.place", str(place)), phase["phase"]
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
        "Means over the windows that lie wholly inside each phase. Bars span the middle half of "
        "the stress estimates. Windows of one person are not independent, so nothing is tested "
        "here. The body lags: a short phase still shows much of the one before it.",
        (_phase_grid(visit, part) for part in parts),
    )


def _contrast_figure(phases: pd.DataFrame, measure: Measure) -> Content:
    found = list(contrasts.contrasts(phases, measure.column))
    reference = contrasts.reference_phase([contrast.phase for contrast in found])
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
        level = number(means.mean() * measure.factor, measure.decimals)
        rows.append((phase, str(len(means)), level, charts.svg("row", phase, marks), text))
    ticks = [(tick, f"{tick:g}".replace("-", "−")) for tick in across.ticks()]
    header = ("", "People", "Mean", charts.axis(across, ticks), "Change")
    return tag("figure", tag("h3", _heading(measure)), grid(header, rows, "contrasts"))


def phase_contrasts(dataset: Dataset) -> Content:
    phases = dataset.table("phases")
    if len(order := contrasts.phase_order(phases)) < 2:
        return ""
    shown = measures_in(phases)
    shown[1:1] = ratings_in(phases)
    return section(
        "Phases",
        f"Each person's change from “{contrasts.reference_phase(order)}” is a grey dot; a few far "
        "ones lie off the scale. Coloured marks are the mean change and its 95% interval over "
        "people, not corrected for the number of comparisons. Where everyone had one order of "
        "phases, drift over time looks like an effect of phase.",
        tag("div.pairs", (_contrast_figure(phases, measure) for measure in shown)),
    )


def _task_curves(visit: Visit) -> Iterator[pd.DataFrame]:
    """For each phase that is long enough, a row for each point and a column for each measure."""
    whole = [("Whole recording", 0.0, visit.facts.duration_s)]
    for phase, start_s, end_s in (
        visit.phases[["phase", "start_s", "end_s"]].to_numpy().tolist() or whole
    ):
        if end_s - start_s >= SHORTEST_CURVE_S:
            windows = visit.windows_in(start_s, end_s)
            curves = {m.column: contrasts.task_curve(numbers(windows, m.column)) for m in CURVES}
            yield (
                pd.DataFrame(curves)
                .reset_index(names="point")
                .assign(phase=phase, person=visit.person)
            )


def smoothed_curves(dataset: Dataset) -> Content:
    if not (curves := [curve for visit in dataset.visits for curve in _task_curves(visit)]):
        return ""
    panels, drawn = [], set[Measure]()
    x = np.linspace(0, 1, contrasts.CURVE_POINTS)
    for phase, own in list(pd.concat(curves).groupby("phase", sort=False))[:MAX_PANELS]:
        means = own.groupby(["point", "person"]).mean(numeric_only=True).groupby("point").mean()
        people = own.person.unique()
        known = [(m, numbers(means, m.column)) for m in CURVES if has(means, m.column)]
        drawn |= {measure for measure, _ in known}
        lines = [charts.line(measure.colour, x, y, SHARE, SHARE) for measure, y in known]
        count = (
            tag("small", counted(len(people), "person", "people"))
            if len(dataset.visits) > 1
            else ""
        )
        plot = charts.svg("panel", f"Smoothed curves in {phase}", lines)
        panels += [tag("figure", tag("h3", phase, count), plot)] * bool(lines)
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
    trials = without_practice(dataset.table("trials"))
    if trials.empty:
        return ""
    shown = [
        Measure(name + suffix, name.replace("_", " ").capitalize(), unit, decimals, "")
        for name in EMOTION_RATINGS
        for suffix, unit, decimals in (("", "rated 1–9", 1), ("_estimate", "estimate", 2))
    ]
    fixation = Measure("fixation_duration_mean", "Fixation", "ms", 0, "", factor=1000)
    shown = [m for m in (*shown, PUPIL, fixation) if has(trials, m.column)]
    regions = [f"share_{region}" for region in REGIONS]
    gazed, rows = has(trials, regions[0]), []
    for emotion, own in trials.groupby(trials.emotion.fillna("not named")):
        means = contrasts.person_means(own, [m.column for m in shown] + regions).mean()
        cells = [number(means[m.column] * m.factor, m.decimals) for m in shown]
        looks = [_gaze_bar(means[regions].to_numpy())] * gazed
        rows.append([emotion, str(len(own)), *cells, *looks])
    header = ["Expressed", "Trials", *map(_heading, shown), *["Fixations by region"] * gazed]
    return section(
        "Trials",
        "Means by the emotion that the stimulus expressed, without practice trials. Estimates run "
        "from −1 to 1.",
        grid(header, rows),
        charts.legend((region, region) for region in REGIONS) if gazed else "",
    )
