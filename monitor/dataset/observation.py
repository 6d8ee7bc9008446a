"""Replay one visit and keep what `export`, `report` and `analyze` need of it."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from monitor.config.analysis import Analysis
from monitor.config.study import Screen, Study
from monitor.contract.cards import AFFECT_CLASSES, Card
from monitor.contract.markers import Marker
from monitor.contract.messages import Message, Source
from monitor.contract.roles import ROLES, SIGNALS
from monitor.contract.streams import Floats
from monitor.dataset.baseline import Baseline, find_rest, replay_against
from monitor.dataset.epochs import Phase
from monitor.dataset.labels import Labels
from monitor.dataset.traces import TraceCollector, Traces, read_traces, write_traces
from monitor.engine.engine import Observed
from monitor.replays.batch import VisitFiles
from monitor.replays.cache import cached
from monitor.replays.opening import OpenedVisit, open_visit
from monitor.replays.replay import STEP_S, Replay
from monitor.sensors.catalog import GROUPS
from monitor.sensors.eye import features as eye
from monitor.sensors.face import sensor as face
from monitor.sensors.wrist import features as wrist
from monitor.store.atomic import private_folder
from monitor.store.marks import read_marks

TRACES_FILE = "traces.npz"
MAX_NOTE_BYTES = 35_000_000  # of one recording
SLOW_HZ = 300.0  # samples this few fit in memory for longer steps, which take less time
LAYOUT = 3  # of what is kept in the cache
_WRIST = tuple(name for group in wrist.GROUPS for name in group.units)
_EYE = (*eye.SUMMARY_FEATURES, "fixations_per_s", "blinks_per_min", "light_corrected")
_FACE = (*face.EXPRESSION_FEATURES, "face_speaking_share", "face_blinks_per_min")
_ROOM = ("screen_brightness", *(n for g in GROUPS["context"] for n in g.units if "room" in n))
WINDOW_FEATURES = (*_WRIST, *_EYE, *_FACE, *face.ACTION_UNIT_FEATURES)
# The features that read their own window and nothing before it, so they describe what holds it.
INSIDE_FEATURES = tuple(name for name in (*_EYE, *_FACE) if name != "blinks_per_min")
TRIAL_FEATURES = (*INSIDE_FEATURES, *_ROOM)

_STATE = {"state": "", "reason": "", "model": "", "quality": None, "calibrated": None}
_STRESS = {"p_stress": None, "level": "", "evidence": "", **_STATE}
_THREE_LEVELS = ("p_low", "p_medium", "p_high")
_AFFECT = {
    **dict.fromkeys(("valence_label", "arousal_label", "valence_evidence", "arousal_evidence"), ""),
    **dict.fromkeys(("p_negative", "p_neutral", "p_positive", *_THREE_LEVELS)),
    **_STATE,
}
_KINDS = ("felt", "perceived")
_TARGETS = ("valence", "arousal")
ESTIMATES = tuple(f"{kind}_{target}_estimate" for kind in _KINDS for target in _TARGETS)
PERSONAL = tuple(name.replace("_estimate", "_personal") for name in ESTIMATES)


class Stream(BaseModel):
    name: str
    roles: list[str]
    rate_hz: float


class Facts(BaseModel):
    """What a replay tells of a visit as a whole."""

    participant: str | None
    source: Source
    unix_at_zero: float | None
    duration_s: float
    data_dir: Path
    screen: Screen
    screen_assumed: bool
    analysis: Analysis
    rest: tuple[float, float, str] | None  # of --baseline: its edges, and its name if it has one
    streams: list[Stream]
    usable: dict[str, float]  # by signal that was recorded: the share of seconds with a value
    reasons: dict[str, dict[str, int]]  # by kind of message: counts by reason, "" for ok
    cards: list[Card]  # of the models that answered; `people` names at most this participant
    traits: dict[str, float]
    markers: list[tuple[float, Marker]]  # less the notes that name no trial
    notes: list[str]
    own_features: dict[str, tuple[str, str]] = {}  # a lab's, each with its unit and its signal


@dataclass(frozen=True)
class Observation:
    """A replayed visit, as plain columns, so that the processes that replay need no pandas."""

    files: VisitFiles
    facts: Facts
    windows: dict[str, list[Any]]  # a row for each stress estimate
    trials: dict[str, list[Any]]  # a row for each trial that ended, in order
    notes: dict[str, list[Any]]  # `t` and `text` of each note among the markers
    traces: Callable[[], Traces]  # a study's traces are too large to be held at once
    reopen: Callable[[], OpenedVisit]
    skipped: bool = False


@dataclass(frozen=True)
class ObserveJob:
    """Replays a visit, unless the folder `cache` has its observation."""

    study: Study
    baseline: Baseline | None
    labels: Labels  # for the phase that `baseline` may name
    cache: Path | None = None

    def __call__(self, files: VisitFiles) -> Observation:
        reopen = partial(open_visit, files.paths, self.study)
        if not self.cache:
            return self.in_memory(files, reopen)
        folder = self.cache / files.name

        def work(visit: OpenedVisit) -> dict[str, Any]:
            seen, traces = self._observe(files, visit)
            private_folder(folder)
            write_traces(folder / TRACES_FILE, traces)
            return seen | {"facts": seen["facts"].model_dump(mode="json")}

        marks = list(map(read_marks, files.paths))
        named = (self.labels.layout, marks) if isinstance(self.baseline, str) else None
        options = "observe", LAYOUT, self.baseline, named
        seen, skipped = cached(folder, files, self.study, options, work)
        seen["facts"] = Facts.model_validate(seen["facts"])
        traces = partial(read_traces, folder / TRACES_FILE)
        return Observation(files, **seen, traces=traces, reopen=reopen, skipped=skipped)

    def in_memory(self, files: VisitFiles, reopen: Callable[[], OpenedVisit]) -> Observation:
        """Observe a visit, and leave nothing of it on disk."""
        seen, traces = self._observe(files, reopen())
        return Observation(files, **seen, traces=traces.copy, reopen=reopen)

    def _observe(self, files: VisitFiles, visit: OpenedVisit) -> tuple[dict[str, Any], Traces]:
        rest = find_rest(self.baseline, visit, files.paths, self.labels) if self.baseline else None
        observe = {"stress": (*WINDOW_FEATURES, *visit.catalog.own), "felt": TRIAL_FEATURES}
        replay = replay_against(visit, rest, observe=observe, ratings_apart=True)
        collector = _Collector(replay)
        slow = sum(track.info.rate_hz for track in visit.recording.tracks) < SLOW_HZ
        for messages in replay.steps(STEP_S * (3 if slow else 1), collector.note):
            collector.take(messages)
        return collector.observed(rest), collector.traces()


class _Collector:
    """Keeps a few numbers of each message, so that a long recording fits in memory."""

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        measured = {ROLES[role].signal for role in replay.roles}
        self._signals = [name for name in SIGNALS if name in measured and name != "motion"]
        self._reasons: dict[str, Counter[str]] = defaultdict(Counter)
        self._models: set[str] = set()
        self._stress: list[Message] = []
        self._trials: dict[str, list[Message]] = {kind: [] for kind in _KINDS}
        self._series: dict[str, list[tuple[float, float]]] = {}
        self._features: dict[str, list[dict[str, Floats]]] = {"stress": [], "felt": []}
        self._emotions: list[str] = []
        self._starts: list[float] = []
        self._notes: dict[str, list[Any]] = {"t": [], "text": []}
        self._note_bytes = 0
        self._traces = TraceCollector(replay)

    def take(self, messages: Sequence[Message]) -> None:
        for message in messages:
            kind, t = message["kind"], message["t"]
            self._reasons[kind][message["reason"]] += 1
            self._models.add(message["model"])
            if kind == "stress":
                self._stress.append(message)
            elif kind in _KINDS:
                if "trial" in message:
                    self._trials[kind].append(message)
                for name, value in _estimates(message).items():
                    self._add(name, t, value)
            else:
                for signal in self._signals:
                    if (signal == "face") == (kind == "expression"):
                        self._add(f"{signal}_usable", t, signal in message["inputs"])
        for kind, batches in self._replay.engine.observed.items():
            self._features[kind] += [self._rows(kind, batch) for batch in batches]
            batches.clear()
        self._traces.take()

    def note(self, t: float, marker: Marker) -> None:
        if self._note_bytes <= MAX_NOTE_BYTES:
            self._notes["t"].append(round(t, 3))
            self._notes["text"].append(text := marker.text or marker.as_text())
            self._note_bytes += sys.getsizeof(text)
            if self._note_bytes > MAX_NOTE_BYTES:
                self._replay.notes.append(
                    f"The notes after {t:.0f} s are not listed: they are over the limit of "
                    f"{MAX_NOTE_BYTES // 1_000_000} MB."
                )

    def traces(self) -> Traces:
        return self._traces.traces(self._series.get("eda_usable", []))

    def observed(self, rest: Phase | None) -> dict[str, Any]:
        """The fields of an `Observation` that JSON can hold."""
        return {
            "facts": self._facts(rest),
            "windows": self._windows(),
            "trials": self._trial_columns(),
            "notes": self._notes,
        }

    def _add(self, name: str, t: float, value: float) -> None:
        self._series.setdefault(name, []).append((t, value))

    def _rows(self, kind: str, batch: Observed) -> dict[str, Floats]:
        rows = [i for i, m in enumerate(batch.moments) if kind == "stress" or m.trial is not None]
        if kind == "stress":
            self._starts += [moment.start for moment in batch.moments]
        else:
            self._emotions += [batch.moments[row].scene.emotion or "" for row in rows]
        return {name: batch.features[name][rows] for name in self._kept(kind)}

    def _kept(self, kind: str) -> list[str]:
        """The features to keep: those of the room, and of signals that were recorded."""
        catalog = self._replay.visit.catalog
        names = TRIAL_FEATURES if kind == "felt" else (*WINDOW_FEATURES, *catalog.own)
        signals = {ROLES[role].signal for role in self._replay.roles}
        return [n for n in names if n in _ROOM or catalog.group_of[n].signals[0] in signals]

    def _feature_columns(self, kind: str) -> dict[str, Any]:
        pieces = self._features[kind]
        return {
            name: np.concatenate([[], *(piece[name] for piece in pieces)]).astype(np.float32)
            for name in self._kept(kind)
        }

    def _windows(self) -> dict[str, Any]:
        start, t = np.array(self._starts), np.array([message["t"] for message in self._stress])
        columns = {"start_s": start, "t": t, **_fields(self._stress, _STRESS)}
        if any("p_low" in message for message in self._stress):
            columns |= _fields(self._stress, dict.fromkeys(_THREE_LEVELS))
        personal = (name for name in PERSONAL if name in self._series)
        for name in (*ESTIMATES, *personal, *(f"{signal}_usable" for signal in self._signals)):
            columns[name] = _window_means(self._series.get(name, []), start, t)
        return columns | self._feature_columns("stress")

    def _trial_columns(self) -> dict[str, Any]:
        columns: dict[str, Any] = {"emotion": self._emotions}
        for kind, messages in self._trials.items():
            messages.sort(key=lambda message: message["seq"])
            names = [n for n in (*ESTIMATES, *PERSONAL) if n in ESTIMATES or n in self._series]
            numbers = {name: None for name in names if name.startswith(kind)}
            columns |= _fields([_estimates(message) for message in messages], numbers)
            known = [_known_axes(message) for message in messages]
            columns |= {f"{kind}_{k}": v for k, v in _fields(known, _AFFECT).items()}
        return columns | self._feature_columns("felt")

    def _facts(self, rest: Phase | None) -> Facts:
        replay, visit = self._replay, self._replay.visit
        names = {name for joined in self._models for name in joined.split("+")}
        cards = {m.card.name: m.card for m in reversed(visit.models) if m.card.name in names}
        usable = {s: self._series.get(f"{s}_usable", [(0.0, 0.0)]) for s in self._signals}
        traits = replay.engine.person.traits
        return Facts(
            participant=visit.participant,
            source=visit.source,
            unix_at_zero=visit.unix_at_zero,
            duration_s=round(replay.end_t, 3),
            data_dir=visit.study.data_dir,
            screen=visit.study.screen,
            screen_assumed=visit.study.screen.assumed,
            analysis=visit.study.analysis,
            rest=(*rest.edges_s, rest.name) if rest else None,
            streams=[
                Stream(name=track.info.name, roles=list(roles), rate_hz=track.info.rate_hz)
                for track in visit.recording.tracks
                if (roles := visit.assignment.roles.get(track.info.id))
            ],
            usable={s: round(float(np.mean(v, axis=0)[1]), 4) for s, v in usable.items()},
            reasons={kind: dict(counts) for kind, counts in self._reasons.items()},
            cards=[_naming_only(visit.participant, cards[name]) for name in sorted(cards)],
            traits=traits.model_dump() if traits else {},
            markers=_markers(replay, rest),
            notes=replay.notes,
            own_features={n: (g.units[n], g.signals[0]) for n, g in visit.catalog.own.items()},
        )


def _estimates(message: Message) -> dict[str, float]:
    """The sensors' own numbers, and beside them those that the person's ratings have moved."""
    found = {}
    for axis in _TARGETS:
        if axis in message and message[f"{axis}_evidence"] != "none":
            found[f"{message['kind']}_{axis}_estimate"] = message[axis]
        if f"{axis}_personal" in message:
            found[f"{message['kind']}_{axis}_personal"] = message[f"{axis}_personal"]
    return found


def _known_axes(message: Message) -> Message:
    """A message less the even probabilities that stand in for an axis without evidence."""
    unknown = (axis for axis in AFFECT_CLASSES if message[f"{axis}_evidence"] == "none")
    fillers = {f"p_{name}" for axis in unknown for name in AFFECT_CLASSES[axis]}
    return {name: value for name, value in message.items() if name not in fillers}


def _markers(replay: Replay, rest: Phase | None) -> list[tuple[float, Marker]]:
    """The markers that say something of trials, phases or ratings, with the baseline's edges."""
    found = [
        (
            t,
            marker
            if marker.event == "trial_start"
            else marker.model_copy(update={"regions": None}),
        )
        for _, t, marker in replay.markers
        if marker.trial or marker.event not in ("note", "context")
    ]
    if rest:
        found.append((rest.start_s, Marker(event="baseline_start")))
        found.append((rest.end_s, Marker(event="baseline_end")))
    return found


def _naming_only(participant: str | None, card: Card) -> Card:
    """A card without other people's pseudonyms, which must not outlive their withdrawal."""
    own = [name for name in card.people if name.casefold() == (participant or "").casefold()]
    return card.model_copy(update={"people": own})


def _fields(messages: Sequence[Message], missing: dict[str, Any]) -> dict[str, Any]:
    return {name: [m.get(name, empty) for m in messages] for name, empty in missing.items()}


def _window_means(series: list[tuple[float, float]], start: Floats, end: Floats) -> Any:
    """For each window, the mean of the messages whose own windows end inside it."""
    t, values = np.array(sorted(series), dtype=np.float64).reshape(-1, 2).T
    first, stop = t.searchsorted(start, "right"), t.searchsorted(end, "right")
    sums = np.concatenate([[0.0], np.cumsum(values)])
    return ((sums[stop] - sums[first]) / np.where(stop > first, stop - first, np.nan)).round(4)
