"""The trials and phases that a recording's markers enclose, and the stretch that a rating rates."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import inf
from typing import Any

from monitor.contract.markers import Marker, OwnValue
from monitor.dataset.names import key

Markers = Sequence[tuple[float, Marker]]

EMOTION_RATINGS = tuple(f"{k}_{t}" for k in ("felt", "perceived") for t in ("valence", "arousal"))
# A marker's field or a table's column -> the label.
RATINGS = {"stress": "stress_rating", **{name: name for name in EMOTION_RATINGS}}
TLX_SCALES = ("mental", "physical", "temporal", "performance", "effort", "frustration")
RATED_S = 120.0  # how far back a rating reaches outside any phase; the stress paper's interval
LATE_S = 20.0  # a rating this early in a phase is about the one before
EDGE_S = 0.002  # a stretch has its markers' own times, up to rounding
MAX_FACTORS = 256  # names of a lab's own fields in one recording; later ones are not kept


@dataclass(frozen=True)
class Phase:
    """A stretch of a recording. A window that lies wholly inside takes its labels.

    `stress` is 0 or 1, and `stress_rating` runs from 0 to 20. `felt_valence`, `felt_arousal`,
    `perceived_valence` and `perceived_arousal` run from 1 to 9.
    """

    start_s: float
    end_s: float
    name: str = ""
    labels: Mapping[str, float] = field(default_factory=dict)
    stimulus: str = ""  # what was shown, for the baseline that knows nothing else
    factors: Mapping[str, OwnValue] = field(default_factory=dict)  # its markers' further fields
    completed: bool = True  # False if it was broken off; then statistics must leave it out
    repeat: int = 1  # 2 for the second trial or phase of this name in the recording

    @property
    def edges_s(self) -> tuple[float, float]:
        return self.start_s, self.end_s

    @property
    def practice(self) -> bool:
        """Whether a trial's name, or its own field `practice`, says that it does not count."""
        said = str(self.factors.get("practice", "")).strip().lower()
        return is_practice(self.name) or said in ("true", "yes", "1", "1.0")

    def holds(self, start_s: Any, end_s: Any) -> Any:
        """Which of these stretches lie wholly inside."""
        return (start_s >= self.start_s - EDGE_S) & (end_s <= self.end_s + EDGE_S)

    def overlaps(self, other: "Phase") -> bool:
        return min(self.end_s, other.end_s) - max(self.start_s, other.start_s) > EDGE_S

    def cut_to(self, duration_s: float) -> "Phase":
        """The part that was recorded, unless it lies wholly outside the recording."""
        start_s = max(self.start_s, 0.0) if self.end_s > 0 else self.start_s
        end_s = min(self.end_s, max(duration_s, start_s))
        return replace(self, start_s=round(start_s, 3), end_s=round(end_s, 3))


def as_columns(labels: Mapping[str, float]) -> dict[str, float]:
    """Labels as tables name them: beside `stress_rating`, a bare `stress` would mislead."""
    return {"stressor" if name == "stress" else name: value for name, value in labels.items()}


def is_practice(trial: str) -> bool:
    """Whether a trial is named as the participant's page names practice."""
    return key(trial).startswith("practice")


def is_pause(phase: Phase) -> bool:
    """Whether it is the phase that the participant's page starts when a task is over."""
    return key(phase.name) == "pause"


def trials(markers: Markers) -> list[Phase]:
    """The trials that ended, named as the engine names them."""
    return _numbered([trial for trial in _begun_trials(markers) if trial.end_s < inf])


def _begun_trials(markers: Markers) -> list[Phase]:
    """One for each `trial_start`, with the fields of every marker that is about it."""
    found: list[Phase] = []
    places: dict[str | None, int] = {}  # by name; under None, the latest
    has_ends = any(marker.event == "trial_end" for _, marker in markers)
    for (t, marker), factors in zip(markers, _factors(markers), strict=True):
        if marker.event in ("trial_start", "trial_end") and found and found[-1].end_s == inf:
            if marker.event == "trial_end":
                found[-1] = _ended(found[-1], t, marker, factors)
            else:  # a trial that begins again without its usual end was broken off
                again = has_ends and marker.trial == found[-1].name
                found[-1] = replace(found[-1], end_s=t, completed=not again)
        if marker.event == "trial_start":
            name, shown = marker.trial or str(len(found) + 1), marker.emotion or marker.stimulus
            places[name] = places[None] = len(found)
            found.append(Phase(t, inf, name, stimulus=shown or "", factors=factors))
        elif factors and _is_about_a_trial(marker) and (marker.trial or None) in places:
            place = places[marker.trial or None]
            found[place] = replace(found[place], factors={**factors, **found[place].factors})
    return found


def _is_about_a_trial(marker: Marker) -> bool:
    of_task = marker.phase or marker.tlx or marker.stress is not None
    return bool(marker.trial) or (marker.event == "rating" and not of_task)


def phases(markers: Markers) -> list[Phase]:
    """The named phases. Each lasts until its `phase_end`, or failing that until the next begins.

    So phases can nest or overlap if each has a `phase_end` with its name.
    """
    found: list[Phase] = []
    unended: dict[str, int] = {}  # by name
    for (t, marker), factors in zip(markers, _factors(markers), strict=True):
        if marker.event == "phase":
            if found and found[-1].end_s == inf:
                found[-1] = replace(found[-1], end_s=t)
            if marker.name:
                unended[key(marker.name)] = len(found)
                found.append(Phase(t, inf, marker.name, factors=factors))
        elif marker.event == "phase_end" and found:
            name = key(marker.name or found[-1].name)
            if (place := unended.pop(name, None)) is not None:
                found[place] = _ended(found[place], t, marker, factors)
            elif marker.completed is False and name == key(found[-1].name):  # given up in a pause
                found[-1] = replace(found[-1], completed=False)
    return _numbered(found)


def _ended(stretch: Phase, t: float, end: Marker, factors: Mapping[str, OwnValue]) -> Phase:
    completed = end.completed is not False
    return replace(stretch, end_s=t, completed=completed, factors={**factors, **stretch.factors})


def _factors(markers: Markers) -> Iterator[dict[str, OwnValue]]:
    """Each marker's own fields."""
    names: set[str] = set()
    for _, marker in markers:
        own = marker.own_fields
        if marker.event.startswith("trial"):  # where these three have no meaning of ours
            spare = {"name": marker.name, "phase": marker.phase, "text": marker.text}
            own = own | {name: value for name, value in spare.items() if value is not None}
        new = [name for name in own if name not in names]
        names.update(new[: MAX_FACTORS - len(names)])
        yield {name: value for name, value in own.items() if name in names}


def _numbered(stretches: Sequence[Phase]) -> list[Phase]:
    seen: Counter[str] = Counter()
    numbered = []
    for stretch in stretches:
        seen[key(stretch.name)] += 1
        numbered.append(replace(stretch, repeat=seen[key(stretch.name)]))
    return numbered


def rests(markers: Markers) -> list[Phase]:
    """The rests, from each `baseline_start` to its `baseline_end`, but for those broken off."""
    edges = [(t, marker) for t, marker in markers if marker.event.startswith("baseline")]
    return _numbered(
        [
            Phase(start_s, end_s, "baseline", factors=end.own_fields | start.own_fields)
            for (start_s, start), (end_s, end) in pairwise(edges)
            if (start.event, end.event) == ("baseline_start", "baseline_end")
            and end.completed is not False
        ]
    )


def rated(markers: Markers) -> Iterator[Phase]:
    """A stretch with its label for each rating. Later ones overrule earlier ones.

    A rating is about the trial or phase that it names. Only failing that does the clock decide.
    """
    waiting, all_phases = iter(_begun_trials(markers)), phases(markers)
    begun: dict[str | None, Phase] = {}  # by name; under None, the latest
    last_s = dict.fromkeys(RATINGS, -inf)
    for (t, marker), factors in zip(markers, _factors(markers), strict=True):
        if marker.event == "trial_start":
            begun[None] = trial = next(waiting)
            begun[trial.name] = trial
        for name, label in RATINGS.items() if marker.event == "rating" else ():
            if (value := getattr(marker, name)) is None:
                continue
            asked_s, phase = t - (marker.asked_s_ago or 0), _named_phase(marker, t, all_phases)
            if marker.trial or (begun and name != "stress" and not phase):
                stretch = begun.get(marker.trial or None)
            elif phase:
                stretch = _part_of(phase, last_s[name], asked_s)
            else:
                stretch = _before(asked_s, last_s[name], all_phases)
            last_s[name] = t
            if stretch and stretch.end_s < inf:
                yield _rating(stretch, {label: value}, factors)


def _named_phase(rating: Marker, t: float, all_phases: Sequence[Phase]) -> Phase | None:
    """The latest phase so far that has the name which a rating gives."""
    if not rating.phase:
        return None
    name = key(rating.phase)
    return next((p for p in reversed(all_phases) if p.start_s < t and key(p.name) == name), None)


def _part_of(phase: Phase, last_rating_s: float, asked_s: float) -> Phase:
    """What a phase has had since its last rating; all of it, if that is nothing."""
    end_s = min(asked_s, phase.end_s)
    start_s = last_rating_s if phase.start_s < last_rating_s < end_s else phase.start_s
    return replace(phase, start_s=start_s, end_s=max(start_s, end_s))


def _before(t: float, last_rating_s: float, all_phases: Sequence[Phase]) -> Phase:
    for phase in all_phases:
        if phase.start_s + LATE_S <= t < phase.end_s + LATE_S:
            start_s, end_s = max(phase.start_s, last_rating_s), min(t, phase.end_s)
            return replace(phase, start_s=start_s, end_s=end_s)
    ended_s = [phase.end_s for phase in all_phases if phase.end_s <= t]
    return Phase(max(t - RATED_S, last_rating_s, *ended_s), t)


def _rating(stretch: Phase, labels: Mapping[str, float], factors: Mapping[str, OwnValue]) -> Phase:
    return replace(stretch, name="", labels=labels, factors={**stretch.factors, **factors})


def workloads(markers: Markers) -> Iterator[Phase]:
    """Each NASA-TLX, with the whole task that it names, or else the one that it followed."""
    tasks = [phase for phase in phases(markers) if not is_pause(phase)]
    for (t, marker), factors in zip(markers, _factors(markers), strict=True):
        answers = {key(name): x for name, x in (marker.tlx or {}).items()}
        labels = {f"tlx_{s}": x for name, x in answers.items() for s in TLX_SCALES if s in name}
        if marker.event == "rating" and labels:
            begun = [task for task in tasks if task.start_s + LATE_S <= t]
            task = _named_phase(marker, t, tasks) or (begun[-1] if begun else Phase(t - RATED_S, t))
            yield _rating(task, labels, factors)
