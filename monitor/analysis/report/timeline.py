"""The parts of a report that run along one recording's time."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from monitor.analysis import charts
from monitor.analysis.charts import SHARE, Scale, clock, percent
from monitor.analysis.html import Content, Html, grid, section, tag
from monitor.analysis.measures import SIGNAL_NAMES, Measure, measures_in, ratings_in
from monitor.contract.streams import Floats
from monitor.dataset.frames import numbers
from monitor.dataset.visit import Visit
from monitor.engine.estimators import STRESS_BANDS

MAX_MARKS = 600  # of trials or notes; more would be one solid bar
MAX_NOTES, OPEN_NOTES = 200, 12  # that are listed, and that show without a click
QUALITY_CELLS = 240
SPARK_POINTS = 200


def _time(visit: Visit) -> Scale:
    return Scale(0.0, max(visit.facts.duration_s, 1.0))


def _middles(visit: Visit) -> Floats:
    return ((visit.windows.start_s.clip(0) + visit.windows.t) / 2).to_numpy()


def _phase_bands(visit: Visit) -> Iterator[Html]:
    columns = (numbers(visit.phases, name) for name in ("start_s", "end_s", "stressor"))
    rows = zip(visit.phases.phase.tolist(), *columns, strict=True)
    for place, (name, start_s, end_s, stressor) in enumerate(rows):
        kind = "stressor" if stressor == 1 else f"phase.shade{place % 2}"
        yield charts.band(kind, _time(visit), start_s, end_s, name)


def _lane(title: str, unit: str, plot: Content) -> Html:
    return tag("div.lane", tag("div", tag("b", title), tag("small", unit)), plot)


def _phase_lane(visit: Visit) -> Html:
    time, labels = _time(visit), []
    for index, name, start_s, end_s in visit.phases[["phase", "start_s", "end_s"]].itertuples():
        fits = (end_s - start_s) / time.high > 0.0085 * (len(name) + 3)
        text = tag("text", tag("title", name), f"{index + 1}{f' {name}' * fits}", x=4, y=16)
        labels.append(
            tag("svg.cut", text, x=time.across(start_s), width=time.width(start_s, end_s))
        )
    return _lane("Phases", "", charts.svg("strip", "Phases", _phase_bands(visit), labels))


def _signal_lane(visit: Visit, measure: Measure) -> Html:
    values = numbers(visit.windows, measure.column) * measure.factor
    up = measure.scale or charts.scale_of(values)
    stress = measure.column == "p_stress"
    ticks = (0, *STRESS_BANDS, 1) if stress else up.ticks(2 if measure.scale else 4)
    drawn = charts.line(measure.colour, _middles(visit), values, _time(visit), up)
    parts = _phase_bands(visit), charts.levels(up, ticks), drawn
    plot = charts.svg("plot.tall" if stress else "plot", f"{measure.title} over time", parts)
    return _lane(measure.title, measure.unit, plot)


def _rating_lane(visit: Visit, measure: Measure) -> Html:
    ratings = visit.ratings[["start_s", "end_s", measure.column]].dropna()
    up = charts.scale_of(np.concatenate([[0.0], ratings[measure.column]]))
    bars = (
        charts.bar("said", _time(visit), start_s, end_s, up.down(value))
        for start_s, end_s, value in ratings.to_numpy()
    )
    plot = charts.svg(
        "plot", measure.title, _phase_bands(visit), charts.levels(up, up.ticks()), bars
    )
    return _lane(measure.title, measure.unit, plot)


def _mark_lanes(visit: Visit) -> Iterator[Html]:
    time = _time(visit)
    named = visit.trials[:MAX_MARKS].astype({"emotion": "str"}).fillna({"emotion": ""})
    if trials := named.to_dict("records"):
        bands = (
            charts.band("trial", time, t["start_s"], t["end_s"], f"{t['trial']} {t['emotion']}")
            for t in trials
        )
        yield _lane("Trials", "", charts.svg("strip.thin", "Trials", bands))
    if notes := list(islice(zip(*visit.seen.notes.values(), strict=True), MAX_MARKS)):
        marks = (charts.upright("note", time, t, f"{clock(t)} {x}") for t, x in notes)
        yield _lane("Tags and notes", "", charts.svg("strip.thin", "Tags and notes", marks))
    if excluded := visit.excluded[:MAX_MARKS]:
        bands = (charts.band("grade1", time, *one.edges_s, one.name) for one in excluded)
        yield _lane("Artefacts", "not measured", charts.svg("strip.thin", "Artefacts", bands))


def notes(visit: Visit) -> Content:
    """The notes and tags among the markers, and the stretches that were marked as artefacts."""
    said = sorted(
        (one.start_s, f"Artefact until {clock(one.end_s)}, not measured. {one.name}".strip())
        for one in visit.excluded
    )
    count = len(said) + len(visit.seen.notes["t"])
    said += islice(zip(*visit.seen.notes.values(), strict=True), max(MAX_NOTES - len(said), 0))
    if not count:
        return ""
    rows = ((clock(t), tag("span.words", text)) for t, text in sorted(said))
    table = grid(("Time", tag("span.words", "Note")), rows, "answers")
    cut = f"These are {len(said)} of {count:,}; `export` writes all notes." * (len(said) < count)
    folded = tag("details", tag("summary", f"Show {len(said)} notes"), table)
    return section("Notes", cut, table if len(said) <= OPEN_NOTES else folded)


def timeline(visit: Visit) -> Html:
    phases, measures = visit.phases, measures_in(visit.windows)
    lanes = [_signal_lane(visit, measure) for measure in measures]
    lanes[1:1] = [_rating_lane(visit, rating) for rating in ratings_in(visit.ratings)]
    lead = "Each point stands for 20 s. A line breaks where its signal could not be used."
    if (numbers(phases, "stressor") == 1).any():
        lead += " Stressors are shaded orange."
    return section(
        "Timeline",
        lead if measures else "No signal gave a usable value.",
        _phase_lane(visit) if len(phases) else "",
        lanes,
        _mark_lanes(visit),
        _lane("", "", charts.time_axis(_time(visit))),
    )


def stress_spark(visit: Visit) -> Html:
    values = numbers(visit.windows, "p_stress")
    drawn = charts.line("stress", _middles(visit), values, _time(visit), SHARE, SPARK_POINTS)
    return charts.svg("spark", f"Stress in {visit.name}", _phase_bands(visit), drawn)


def _usable_strip(visit: Visit, signal: str) -> Html:
    windows, time = visit.windows, _time(visit)
    shares = numbers(windows, f"{signal}_usable")
    t, shares = charts.thinned(_middles(visit), shares, QUALITY_CELLS)
    grades = np.digitize(np.nan_to_num(shares), (0.25, 0.75))
    half_s = np.median(np.diff(t)) / 2 if len(t) > 1 else time.high
    runs = np.flatnonzero((np.diff(grades) != 0) | (np.diff(t) > 3 * half_s)) + 1
    bands = (
        charts.band(f"grade{grades[run[0]]}", time, t[run[0]] - half_s, t[run[-1]] + half_s)
        for run in np.split(np.arange(len(t)), runs)
        if len(run)
    )
    return charts.svg("strip.thin", f"When {signal} was usable", bands)


def quality(visit: Visit) -> Html:
    strips = [
        _lane(SIGNAL_NAMES[signal], f"{percent(share)} usable", _usable_strip(visit, signal))
        for signal, share in visit.facts.usable.items()
    ]
    grades = [("grade2", "mostly usable"), ("grade1", "partly"), ("grade0", "mostly lost")]
    return section(
        "Signal quality",
        "The seconds in which each signal gave a value.",
        strips,
        _lane("", "", charts.time_axis(_time(visit))),
        charts.legend(grades),
        answers(visit.facts.reasons),
        tag("ul.notes", (tag("li", note) for note in visit.facts.notes)),
    )


def answers(reasons: dict[str, dict[str, int]]) -> Html:
    rows = []
    for kind in ("stress", "felt", "perceived", "expression"):
        if total := sum((counts := reasons.get(kind, {})).values()):
            worst = sorted(filter(None, counts), key=lambda reason: -counts[reason])
            why = ", ".join(f"{r.replace('_', ' ')} {percent(counts[r] / total)}" for r in worst)
            ok = percent(counts.get("", 0) / total)
            rows.append((kind.capitalize(), f"{total:,}", ok, tag("span.words", why or "–")))
    return grid(("Estimate", "Due", "Answered", tag("span.words", "Why not")), rows, "answers")
