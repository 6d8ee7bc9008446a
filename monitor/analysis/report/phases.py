"""The parts of a report that compare phases and stimuli."""

from collections.abc import Iterator, Sequence

import numpy as np

from monitor.analysis import charts
from monitor.analysis.charts import SHARE, clock, number
from monitor.analysis.html import Content, Html, grid, section, tag
from monitor.analysis.measures import CURVES, PUPIL, STRESS, Measure, measures_in, ratings_in
from monitor.analysis.methods import counted
from monitor.analysis.stats import contrasts
from monitor.contract.markers import REGIONS
from monitor.contract.streams import Floats
from monitor.dataset import table
from monitor.dataset.epochs import EMOTION_RATINGS
from monitor.dataset.records import Record, pooled, windows_of
from monitor.dataset.table import Table
from monitor.sensors.catalog import GROUP_OF

SHORTEST_CURVE_S = 90.0
MAX_PANELS = 24
MAX_COLUMNS = 9  # of numbers, in one table


def _heading(measure: Measure) -> Content:
    return measure.title, tag("small", measure.unit)


def _spread(values: Floats) -> Html:
    """The mean, and the middle half of the windows."""
    if not len(known := values[np.isfinite(values)]):
        return Html()
    low, high = np.percentile(known, (25, 75))
    marks = charts.bar("range.stress", SHARE, low, high), charts.dot("stress", SHARE, known.mean())
    return charts.svg(
        "row.framed", f"{low:.2f} to {high:.2f}", charts.upright("rule", SHARE, 0.5), marks
    )


def _phase_grid(record: Record, shown: Sequence[Measure]) -> Html:
    windows, stress, rows = record.tables["windows"], STRESS in shown, []
    for place, phase in enumerate(table.rows_of(record.tables["phases"]), start=1):
        cells = [number(phase[m.column] * m.factor, m.decimals) for m in shown]
        inside = windows_of(windows, phase["start_s"], phase["end_s"])
        plot = [_spread(windows[STRESS.column][inside])] * stress
        name = tag("span.place", str(place)), phase["phase"]
        rows.append([name, clock(phase["end_s"] - phase["start_s"]), *plot, *cells])
    scale = charts.axis(SHARE, [(0, "0"), (0.5, "0.5"), (1, "1")])
    return grid(["Phase", "Length", *[scale] * stress, *map(_heading, shown)], rows)


def phase_table(record: Record) -> Content:
    if not table.length(phases := record.tables["phases"]):
        return ""
    shown = [*measures_in(phases), *ratings_in(phases)]
    bodily = [measure for measure in shown if measure.column in GROUP_OF]
    parts = [[m for m in shown if m not in bodily], bodily] if len(shown) > MAX_COLUMNS else [shown]
    return section(
        "Phases",
        "Means over the windows that lie wholly inside each phase. Bars span the middle half of "
        "the stress estimates. Windows of one person are not independent, so nothing is tested "
        "here. The body lags: a short phase still shows much of the one before it.",
        (_phase_grid(record, part) for part in parts),
    )


def _contrast_figure(phases: Table, measure: Measure) -> Content:
    found = contrasts.contrasts(phases, measure.column)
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
        level = number(table.mean(means) * measure.factor, measure.decimals)
        rows.append((phase, str(len(means)), level, charts.svg("row", phase, marks), text))
    ticks = [(tick, f"{tick:g}".replace("-", "−")) for tick in across.ticks()]
    header = ("", "People", "Mean", charts.axis(across, ticks), "Change")
    return tag("figure", tag("h3", _heading(measure)), grid(header, rows, "contrasts"))


def phase_contrasts(records: Sequence[Record]) -> Content:
    phases = pooled(records, "phases")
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


def _task_windows(record: Record) -> Iterator[tuple[str, Table]]:
    windows, phases = record.tables["windows"], table.rows_of(record.tables["phases"])
    whole = {"phase": "Whole recording", "start_s": 0.0, "end_s": record.facts.duration_s}
    for phase in phases or [whole]:
        if phase["end_s"] - phase["start_s"] >= SHORTEST_CURVE_S:
            rows = windows_of(windows, phase["start_s"], phase["end_s"])
            yield phase["phase"], {m.column: table.numbers(windows, m.column)[rows] for m in CURVES}


def smoothed_curves(records: Sequence[Record]) -> Content:
    curves: dict[str, dict[str, list[Floats]]] = {}  # by phase and person: measures x points
    for record in records:
        for phase, windows in _task_windows(record):
            own = np.array([contrasts.task_curve(values) for values in windows.values()])
            curves.setdefault(phase, {}).setdefault(record.person, []).append(own)
    panels, drawn = [], set[Measure]()
    x = np.linspace(0, 1, contrasts.CURVE_POINTS)
    for phase, people in list(curves.items())[:MAX_PANELS]:
        means = table.mean(np.array([table.mean(np.array(own)) for own in people.values()]))
        known = [(m, y) for m, y in zip(CURVES, means, strict=True) if np.isfinite(y).any()]
        drawn |= {measure for measure, _ in known}
        lines = [charts.line(measure.colour, x, y, SHARE, SHARE) for measure, y in known]
        count = tag("small", counted(len(people), "person", "people")) if len(records) > 1 else ""
        plot = charts.svg("panel", f"Smoothed curves in {phase}", lines)
        panels += [tag("figure", tag("h3", phase, count), plot)] * bool(lines)
    if not panels:
        return ""
    return section(
        "Smoothed curves",
        f"The course of each signal from start to end, in phases of {SHORTEST_CURVE_S:g} s or "
        "more: smoothed by a quadratic Savitzky-Golay filter over 30% of the phase, scaled to 0..1"
        f"{', then averaged over people' * (len(records) > 1)}. They show shape only, since "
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


def trial_table(records: Sequence[Record]) -> Content:
    trials = pooled(records, "trials")
    if not table.length(trials := table.where(trials, trials["practice"] == 0)):
        return ""
    shown = [
        Measure(name + suffix, name.replace("_", " ").capitalize(), unit, decimals, "")
        for name in EMOTION_RATINGS
        for suffix, unit, decimals in (("", "rated 1–9", 1), ("_estimate", "estimate", 2))
    ]
    fixation = Measure("fixation_duration_mean", "Fixation", "ms", 0, "", factor=1000)
    shown = [m for m in (*shown, PUPIL, fixation) if table.has(trials, m.column)]
    regions = [f"share_{region}" for region in REGIONS]
    gazed, rows = table.has(trials, regions[0]), []
    emotions = np.where(table.texts(trials, "emotion") == "", "not named", trials["emotion"])
    for emotion, own in sorted(table.groups(emotions), key=lambda group: group[0]):
        means = contrasts.person_means(
            table.where(trials, own), [m.column for m in shown] + regions
        )
        cells = [number(table.mean(means[m.column]) * m.factor, m.decimals) for m in shown]
        looks = [_gaze_bar(np.array([table.mean(means[name]) for name in regions]))] * gazed
        rows.append([emotion, str(len(own)), *cells, *looks])
    header = ["Expressed", "Trials", *map(_heading, shown), *["Fixations by region"] * gazed]
    return section(
        "Trials",
        "Means by the emotion that the stimulus expressed, without practice trials. Estimates run "
        "from −1 to 1.",
        grid(header, rows),
        charts.legend((region, region) for region in REGIONS) if gazed else "",
    )
