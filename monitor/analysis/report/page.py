"""The HTML report of a recording, and of a study."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

import numpy as np

from monitor.analysis.charts import clock, number, percent
from monitor.analysis.export.tables import note_written
from monitor.analysis.html import Content, Html, grid, page, section, tag
from monitor.analysis.measures import (
    EDA,
    HEART,
    PUPIL,
    SIGNAL_NAMES,
    STRESS,
    estimate_of,
    ratings_in,
)
from monitor.analysis.methods import (
    SIMULATED,
    cards_of,
    counted,
    in_sample,
    listed,
    methods,
    unnamed,
)
from monitor.analysis.report import phases as report_phases
from monitor.analysis.report import timeline
from monitor.analysis.stats import contrasts
from monitor.contract.cards import Card
from monitor.dataset import table
from monitor.dataset.records import Record, held_out, of_one_kind, pooled
from monitor.store.atomic import private_folder, write_text
from monitor.store.exports import note_export

POOR_SHARE = 0.6  # of a recording; a signal that is usable for less is pointed out
_LAST_UNIX = 1e11  # a later start is a clock's fault
_FOOTER = (
    "Affect Monitor is a research tool, not a medical one. Its estimates describe bodily signals, "
    "and are no basis for a decision about a person."
)


def write_reports(records: Sequence[Record], out: Path, failed: Sequence[str] = ()) -> Path:
    """One recording's report, or a study's with one for each recording beside it."""
    private_folder(out)
    alone = len(records) == 1 and not failed
    if not alone:
        private_folder(out / "recordings")
        pages = {out / _link(record): record for record in records}
        for path, record in pages.items():
            write_text(path, recording_page(record))
        note_export(out, {path: filter(None, [r.participant]) for path, r in pages.items()})
    text = recording_page(records[0]) if alone else study_page(records, failed)
    note_written(out, [path := write_text(out / "report.html", text)], records)
    return path


def _link(record: Record) -> str:
    return f"recordings/{record.name}.html"


def recording_page(record: Record) -> str:
    facts = record.facts
    about = [f"Participant {record.participant}"] * bool(record.participant)
    if facts.unix_at_zero and 0 < facts.unix_at_zero < _LAST_UNIX:
        about.append(f"{datetime.fromtimestamp(facts.unix_at_zero, UTC):%d %B %Y, %H:%M} UTC")
    about.append(f"{facts.duration_s // 60:.0f} min {facts.duration_s % 60 // 1:.0f} s")
    return page(
        f"{record.name}: recording report",
        _header("Recording report", record.name, about, [record]),
        _summary([record]),
        timeline.timeline(record),
        report_phases.phase_table(record),
        report_phases.smoothed_curves([record]),
        report_phases.trial_table([record]),
        timeline.quality(record),
        _closing([record]),
    )


def study_page(records: Sequence[Record], failed: Sequence[str]) -> str:
    kept = of_one_kind(records)
    hours = sum(record.facts.duration_s for record in kept) / 3600
    people = counted(len({record.person for record in kept}), "person", "people")
    left_out = [f"{name} could not be read" for name in failed]
    left_out += [f"{len(records) - len(kept)} simulated recordings"] * (len(kept) < len(records))
    return page(
        "Study report",
        _header("Study report", people, [counted(len(kept), "recording"), f"{hours:.1f} h"], kept),
        tag("p.banner", f"Left out: {'; '.join(left_out)}.") if left_out else "",
        _summary(kept),
        report_phases.phase_contrasts(kept),
        report_phases.smoothed_curves(kept),
        report_phases.trial_table(kept),
        _recordings(records),
        _closing(kept),
    )


def _header(kind: str, title: str, about: Sequence[str], records: Sequence[Record]) -> Content:
    face = "This report holds measurements of faces. Share it only as far as participants agreed."
    return (
        tag("header", tag("p.kind", kind), tag("h1", title), tag("p", " · ".join(about))),
        tag("p.banner", SIMULATED) if records[0].simulated else "",
        tag("p.banner", face) if any(record.has_face for record in records) else "",
    )


def _summary(records: Sequence[Record]) -> Html:
    windows = pooled(records, "windows")
    shown = [m for m in (STRESS, HEART, EDA, PUPIL) if table.has(windows, m.column)]
    means = contrasts.person_means(windows, [m.column for m in shown]) if shown else {}
    tiles = [
        (
            number(table.mean(means[m.column]) * m.factor, m.decimals),
            f"mean {m.title.lower()}, {m.unit}",
        )
        for m in shown
        if m is not PUPIL
    ]
    if trials := sum(table.length(record.tables["trials"]) for record in records):
        tiles.append((f"{trials:,}", "trials"))
    if STRESS in shown:
        tiles.append((percent(np.isfinite(windows[STRESS.column]).mean()), "of windows answered"))
    findings = (*_phase_findings(records), *_rating_findings(records), *_cautions(records))
    return tag(
        "section",
        tag(
            "div.tiles", (tag("div", tag("b", value), tag("small", what)) for value, what in tiles)
        ),
        tag("ul.findings", (tag("li", finding) for finding in findings)),
    )


def _phase_findings(records: Sequence[Record]) -> Iterator[str]:
    phases = pooled(records, "phases")
    if not table.length(phases):
        yield "No phases are known. To compare some, send phase markers or give --phases a table."
    if not table.has(phases, STRESS.column):
        return
    found = contrasts.contrasts(phases, STRESS.column)
    means = {one.phase: one.means.mean() for one in found if len(one.means)}
    if len(means) > 1:
        low, *_, high = sorted(means, key=means.__getitem__)
        yield (
            f"Estimated stress was highest in “{high}” ({means[high]:.2f}) and lowest in “{low}” "
            f"({means[low]:.2f})."
        )


def _rating_findings(records: Sequence[Record]) -> Iterator[str]:
    for name in ("ratings", "trials"):
        rows = held_out(records, name)
        rows = table.where(rows, table.numbers(rows, "practice") != 1)
        for rating in ratings_in(rows):
            stress = estimate_of(rating.column) == STRESS.column
            estimate = table.numbers(rows, estimate_of(rating.column))
            if found := contrasts.within_correlation(rows[rating.column], estimate, rows["person"]):
                (r, low, high, _), pairs, _ = found
                verb = (
                    "followed"
                    if low > 0
                    else "ran against"
                    if high < 0
                    else "was not shown to follow"
                )
                yield (
                    f"The {'stress ' * stress}estimate {verb} the {rating.title.lower()}"
                    f"{' rating' * (not stress)}: r = {number(r, 2)} "
                    f"({number(low, 2)} to {number(high, 2)}) within "
                    f"{'people' if len(records) > 1 else 'this person'}, over {pairs:,} ratings."
                )


def _cautions(records: Sequence[Record]) -> Iterator[str]:
    yield from in_sample(records)
    yield from unnamed(records)
    for signal, name in SIGNAL_NAMES.items():
        shares = [r.facts.usable[signal] for r in records if signal in r.facts.usable]
        if poor := [share for share in shares if share < POOR_SHARE]:
            yield (
                f"{name} was usable for only {percent(poor[0])} of the time."
                if len(records) == 1
                else f"{name} was usable for under {POOR_SHARE:.0%} of the time in {len(poor)} of "
                f"{len(shares)} recordings."
            )
    weak = dict.fromkeys(
        f"{card.kind} {target}" if target != card.kind else target
        for card in cards_of(records)
        for target in card.outputs
        if card.evidence(target) == "weak"
    )
    if weak:
        yield (
            f"For {listed(weak)}, a model that was used has weak evidence: on people it had not "
            "seen, it beat chance by little or nothing. Its scores are under Models."
        )


def _recordings(records: Sequence[Record]) -> Html:
    signals = [s for s in SIGNAL_NAMES if any(s in record.facts.usable for record in records)]
    mixed = len({record.simulated for record in records}) > 1
    rows, reasons = [], dict[str, Counter[str]]()
    for record in records:
        shares = (record.facts.usable.get(signal, np.nan) for signal in signals)
        usable = [tag("span.poor" if x < POOR_SHARE else "span", percent(x)) for x in shares]
        remarks = [record.participant] * (not record.name.startswith(record.participant))
        remarks += ["simulated"] * (record.simulated and mixed) + ["has notes"] * bool(
            record.facts.notes
        )
        name = tag("a", record.name, href=quote(_link(record))), tag("small", " ".join(remarks))
        spark = timeline.stress_spark(record)
        rows.append([name, clock(record.facts.duration_s), spark, *usable])
        for kind, counts in record.facts.reasons.items():
            reasons.setdefault(kind, Counter()).update(counts)
    header = ["Recording", "Length", "Stress from start to end", *map(SIGNAL_NAMES.get, signals)]
    return section(
        "Recordings and signal quality",
        "Percentages are the seconds in which a signal gave a value. Each name leads to that "
        "recording's own report.",
        grid([title or "" for title in header], rows, "recordings"),
        timeline.answers({kind: dict(counts) for kind, counts in reasons.items()}),
    )


def _model(card: Card) -> Html:
    first = {score.target: score for score in reversed(card.scores)}
    scores = (
        tag(
            "p",
            f"{s.target.capitalize()}: {s.metric} {number(s.value, 2)} ({number(s.low, 2)} to "
            f"{number(s.high, 2)}), where chance is {s.chance:.2f}; {s.method}. ",
            tag(f"span.{card.evidence(s.target)}", f"{card.evidence(s.target)} evidence"),
        )
        for s in reversed(first.values())
    )
    credits = " ".join(f"{data.credit} ({data.licence})." for data in card.data)
    more = tag("ul", (tag("li", limit) for limit in card.limits)), tag("p.lead", credits)
    title = tag("h3", card.name, tag("small", card.summary))
    return tag("div.model", title, scores, tag("details", tag("summary", "Limits and data"), more))


def _closing(records: Sequence[Record]) -> Content:
    cards = sorted(cards_of(records), key=lambda card: card.kind != "stress")
    lead = "How well each did when it was made. They were not scored anew for this report."
    return (
        section("Methods", "", tag("p.methods", methods(records))),
        section("Models", lead, map(_model, cards)) if cards else "",
        tag("footer", _FOOTER),
    )
