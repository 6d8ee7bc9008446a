"""The trials and phases that a recording's markers enclose, and the stretch that a rating rates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import inf
from typing import Any

from monitor.contract.markers import Marker
from monitor.dataset.names import key

Markers = Sequence[tuple[float, Marker]]

EMOTION_RATINGS = tuple(f"{k}_{t}" for k in ("felt", "perceived") for t in ("valence", "arousal"))
# A marker's field or a table's column -> the label.
RATINGS = {"stress": "stress_rating", **{name: name for name in EMOTION_RATINGS}}
TLX_SCALES = ("mental", "physical", "temporal", "performance", "effort", "frustration")
RATED_S = 120.0  # how far back a rating reaches outside any phase; the stress paper's interval
LATE_S = 20.0  # a rating this early in a phase is about the one before
EDGE_S = 0.002  # a stretch has its markers' own times, up to rounding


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

    @property
    def edges_s(self) -> tuple[float, float]:
        return self.start_s, self.end_s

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
    found: list[Phase] = []
    for t, marker in markers:
        if marker.event in ("trial_start", "trial_end") and found and found[-1].end_s == inf:
            found[-1] = replace(found[-1], end_s=t)
        if marker.event == "trial_start":
            shown = marker.emotion or marker.stimulus or ""
            found.append(Phase(t, inf, marker.trial or str(len(found) + 1), stimulus=shown))
    return [trial for trial in found if trial.end_s < inf]


def phases(markers: Markers) -> list[Phase]:
    """The named phases, each until the next `phase` marker. One without a name only ends one."""
    starts = [(t, marker.name or "") for t, marker in markers if marker.event == "phase"]
    ends = [t for t, _ in starts[1:]] + [inf]
    return [Phase(t, end, name) for (t, name), end in zip(starts, ends, strict=False) if name]


def rests(markers: Markers) -> list[Phase]:
    """The rests, from each `baseline_start` to its `baseline_end`."""
    edges = [(t, marker.event) for t, marker in markers if marker.event.startswith("baseline")]
    return [
        Phase(start_s, end_s, "baseline")
        for (start_s, first), (end_s, second) in pairwise(edges)
        if (first, second) == ("baseline_start", "baseline_end")
    ]


def rated(markers: Markers) -> Iterator[Phase]:
    """A stretch with its label for each rating. Later ones overrule earlier ones."""
    waiting, all_phases = iter(trials(markers)), phases(markers)
    begun: dict[str | None, Phase | None] = {}  # by name; under None, the latest
    last_s = dict.fromkeys(RATINGS, -inf)
    for t, marker in markers:
        if marker.event == "trial_start":
            begun[None] = trial = next(waiting, None)
            begun[trial.name if trial else marker.trial] = trial
        for name, label in RATINGS.items() if marker.event == "rating" else ():
            if (value := getattr(marker, name)) is None:
                continue
            if marker.trial or (begun and name != "stress"):
                stretch = begun.get(marker.trial or None)
            else:
                stretch = _before(t, last_s[name], all_phases)
            last_s[name] = t
            if stretch:
                yield replace(stretch, name="", labels={label: value})


def _before(t: float, last_rating_s: float, all_phases: Sequence[Phase]) -> Phase:
    for phase in all_phases:
        if phase.start_s + LATE_S <= t < phase.end_s + LATE_S:
            return Phase(max(phase.start_s, last_rating_s), min(t, phase.end_s))
    ended_s = [phase.end_s for phase in all_phases if phase.end_s <= t]
    return Phase(max(t - RATED_S, last_rating_s, *ended_s), t)


def workloads(markers: Markers) -> Iterator[Phase]:
    """Each NASA-TLX, with the whole task that it followed."""
    tasks = [phase for phase in phases(markers) if not is_pause(phase)]
    for t, marker in markers:
        answers = {key(name): x for name, x in (marker.tlx or {}).items()}
        labels = {f"tlx_{s}": x for name, x in answers.items() for s in TLX_SCALES if s in name}
        if marker.event == "rating" and labels:
            begun = [task for task in tasks if task.start_s + LATE_S <= t]
            yield replace(begun[-1] if begun else Phase(t - RATED_S, t), name="", labels=labels)
