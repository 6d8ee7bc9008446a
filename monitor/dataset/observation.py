"""Replay one visit and keep what `export`, `report` and `analyze` need of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from monitor.config.study import Screen, Study
from monitor.contract.cards import Card
from monitor.contract.markers import Marker
from monitor.contract.messages import Message, Source
from monitor.contract.roles import ROLES, SIGNALS
from monitor.contract.streams import Floats
from monitor.engine.engine import Observed
from monitor.replays.batch import VisitFiles
from monitor.replays.cache import cached
from monitor.replays.opening import OpenedVisit
from monitor.replays.replay import Replay
from monitor.sensors.catalog import GROUP_OF, GROUPS
from monitor.sensors.eye import features as eye
from monitor.sensors.face import sensor as face
from monitor.sensors.wrist import features as wrist

_WRIST = tuple(name for group in wrist.GROUPS for name in group.units)
_EYE = (*eye.SUMMARY_FEATURES, "fixations_per_s", "blinks_per_min", "light_corrected")
_FACE = (*face.EXPRESSION_FEATURES, "face_speaking_share", "face_blinks_per_min")
_ROOM = ("screen_brightness", *(n for g in GROUPS["context"] for n in g.units if "room" in n))
_TRIAL_WRIST = ("hr_bpm", "eda_us", "skin_temp_c", "eda_peaks", "eda_peak_amplitude_us")
WINDOW_FEATURES = (*_WRIST, *_EYE, *_FACE, *face.ACTION_UNIT_FEATURES)
TRIAL_FEATURES = (*_EYE, *_ROOM, *_TRIAL_WRIST, *_FACE)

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
    streams: list[Stream]
    usable: dict[str, float]  # by signal that was recorded: the share of seconds with a value
    reasons: dict[str, dict[str, int]]  # by kind of message: counts by reason, "" for ok
    cards: list[Card]  # of the models that answered; `people` names at most this participant
    traits: dict[str, float]
    markers: list[tuple[float, Marker]]
    notes: list[str]


@dataclass(frozen=True)
class Observation:
    """A replayed visit, as plain columns, so that the processes that replay need no pandas."""

    files: VisitFiles
    facts: Facts
    windows: dict[str, list[Any]]  # a row for each stress estimate
    trials: dict[str, list[Any]]  # a row for each trial that ended, in order
    skipped: bool


@dataclass(frozen=True)
class ObserveJob:
    """Replays a visit, unless the folder `cache` has its observation."""

    study: Study
    baseline: tuple[float, float] | None
    cache: Path

    def __call__(self, visit: VisitFiles) -> Observation:
        folder = self.cache / visit.name
        seen, skipped = cached(folder, visit, self.study, ("observe", self.baseline), self._observe)
        facts = Facts.model_validate(seen["facts"])
        return Observation(visit, facts, seen["windows"], seen["trials"], skipped)

    def _observe(self, visit: OpenedVisit) -> dict[str, Any]:
        observe = {"stress": WINDOW_FEATURES, "felt": TRIAL_FEATURES}
        replay = Replay(visit, baseline=self.baseline, observe=observe)
        collector = _Collector(replay)
        for messages in replay.steps():
            collector.take(messages)
        facts = collector.facts().model_dump(mode="json", exclude_none=False)
        return {"facts": facts, "windows": collector.windows(), "trials": collector.trials()}


class _Collector:
    """Keeps a few numbers of each message, so that a long recording fits in memory."""

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        measured = {ROLES[role].signal for role in replay.roles}
        self._signals = [name for name in SIGNALS if name in measured and name != "motion"]
        self._reasons: dict[str, Counter[str]] = {}
        self._models: set[str] = set()
        self._stress: list[Message] = []
        self._trials: dict[str, list[Message]] = {kind: [] for kind in _KINDS}
        self._series: dict[str, list[tuple[float, float]]] = {}
        self._features: dict[str, list[dict[str, Floats]]] = {"stress": [], "felt": []}
        self._emotions: list[str] = []
        self._starts: list[float] = []

    def take(self, messages: Sequence[Message]) -> None:
        for message in messages:
            kind, t = message["kind"], message["t"]
            self._reasons.setdefault(kind, Counter())[message["reason"]] += 1
            self._models.add(message["model"])
            if kind == "stress":
                self._stress.append(message)
            elif kind in _KINDS:
                if "trial" in message:
                    self._trials[kind].append(message)
                for target in _TARGETS if "valence" in message else ():
                    self._add(f"{kind}_{target}_estimate", t, message[target])
            else:
                for signal in self._signals:
                    if (signal == "face") == (kind == "expression"):
                        self._add(f"{signal}_usable", t, signal in message["inputs"])
        for kind, batches in self._replay.engine.observed.items():
            self._features[kind] += [self._rows(kind, batch) for batch in batches]
            batches.clear()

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
        """The features to keep: of signals that were recorded, and for trials the paper's."""
        if kind == "felt":
            return [n for n in TRIAL_FEATURES if n not in _FACE or "face" in self._signals]
        return [n for n in WINDOW_FEATURES if GROUP_OF[n].signals[0] in self._signals]

    def _feature_columns(self, kind: str) -> dict[str, Any]:
        pieces = self._features[kind]
        return {
            name: np.concatenate([[], *(piece[name] for piece in pieces)]).astype(np.float32)
            for name in self._kept(kind)
        }

    def windows(self) -> dict[str, Any]:
        start, t = np.array(self._starts), np.array([message["t"] for message in self._stress])
        columns = {"start_s": start, "t": t, **_fields(self._stress, _STRESS)}
        if any("p_low" in message for message in self._stress):
            columns |= _fields(self._stress, dict.fromkeys(_THREE_LEVELS))
        for name in (*ESTIMATES, *(f"{signal}_usable" for signal in self._signals)):
            columns[name] = _window_means(self._series.get(name, []), start, t)
        return columns | self._feature_columns("stress")

    def trials(self) -> dict[str, Any]:
        columns: dict[str, Any] = {"emotion": self._emotions}
        for kind, messages in self._trials.items():
            messages.sort(key=lambda message: message["seq"])
            columns |= {f"{kind}_{t}_estimate": [m.get(t) for m in messages] for t in _TARGETS}
            columns |= {f"{kind}_{k}": v for k, v in _fields(messages, _AFFECT).items()}
        return columns | self._feature_columns("felt")

    def facts(self) -> Facts:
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
            streams=[
                Stream(name=track.info.name, roles=list(roles), rate_hz=track.info.rate_hz)
                for track in visit.recording.tracks
                if (roles := visit.assignment.roles.get(track.info.id))
            ],
            usable={s: round(float(np.mean(v, axis=0)[1]), 4) for s, v in usable.items()},
            reasons={kind: dict(counts) for kind, counts in self._reasons.items()},
            cards=[_naming_only(visit.participant, cards[name]) for name in sorted(cards)],
            traits=traits.model_dump() if traits else {},
            markers=[
                (timed.t, timed.marker.model_copy(update={"regions": None}))
                for timed in replay.markers
            ],
            notes=replay.notes,
        )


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
