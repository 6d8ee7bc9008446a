"""The trials and phases that a recording's markers enclose, and the stretch that a rating rates."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf

from monitor.markers import Marker
from monitor.training.datasets.visits import Phase

Markers = Sequence[tuple[float, Marker]]

# A marker's field or a table's column -> the label.
RATINGS = {
    "stress": "stress_rating",
    **{f"{k}_{t}": f"{k}_{t}" for k in ("felt", "perceived") for t in ("valence", "arousal")},
}
RATED_S = 120.0  # how far back a rating reaches outside any phase; the stress paper's interval
LATE_S = 20.0  # a rating this early in a phase is about the one before


def trials(markers: Markers) -> list[Phase]:
    """Named as the engine names them. One that never ended is left out."""
    found: list[Phase] = []
    for t, marker in markers:
        if marker.event in ("trial_start", "trial_end") and found and found[-1].end_s == inf:
            found[-1] = replace(found[-1], end_s=t)
        if marker.event == "trial_start":
            shown = marker.emotion or marker.stimulus or ""
            found.append(Phase(t, inf, marker.trial or str(len(found) + 1), stimulus=shown))
    return [trial for trial in found if trial.end_s < inf]


def phases(markers: Markers) -> list[Phase]:
    """Each lasts until the next `phase` marker; one without a name only ends the last."""
    starts = [(t, marker.name or "") for t, marker in markers if marker.event == "phase"]
    ends = [t for t, _ in starts[1:]] + [inf]
    return [Phase(t, end, name) for (t, name), end in zip(starts, ends, strict=False) if name]


def rated(markers: Markers) -> Iterator[Phase]:
    """A stretch with its label for each rating. Later ones overrule earlier ones."""
    all_trials, all_phases = trials(markers), phases(markers)
    last_s = dict.fromkeys(RATINGS, -inf)
    for t, marker in markers:
        given = {field: getattr(marker, field) for field in RATINGS if marker.event == "rating"}
        for field, value in given.items():
            if value is None:
                continue
            begun = [x for x in all_trials if x.start_s <= t and marker.trial in (None, x.name)]
            if marker.trial or (begun and field != "stress"):
                stretches = begun[-1:]
            else:
                stretches = [_before(t, last_s[field], all_phases)]
            last_s[field] = t
            for stretch in stretches:
                yield replace(stretch, name="", labels={RATINGS[field]: value})


def _before(t: float, last_rating_s: float, all_phases: Sequence[Phase]) -> Phase:
    for phase in all_phases:
        if phase.start_s + LATE_S <= t < phase.end_s + LATE_S:
            return Phase(max(phase.start_s, last_rating_s), min(t, phase.end_s))
    ended_s = [phase.end_s for phase in all_phases if phase.end_s <= t]
    return Phase(max(t - RATED_S, last_rating_s, *ended_s), t)


def key(name: str) -> str:
    """The same for names that a spreadsheet or a typist would take for one: "07" and "7.0"."""
    name = " ".join(name.casefold().split())
    whole = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", name)
    return whole[1] if whole else name
