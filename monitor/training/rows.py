"""Labelled recordings in, rows of features out.

Every recording is replayed through the engine, so a row holds what a live run would have had.
"""

import hashlib
import logging
import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from monitor.config.study import Study
from monitor.contract.cards import Input
from monitor.contract.markers import Marker
from monitor.contract.streams import Bools, Floats, Ints
from monitor.errors import MonitorError
from monitor.replays import batch
from monitor.replays.opening import open_visit
from monitor.replays.replay import Replay
from monitor.sensors.catalog import GROUP_OF
from monitor.store.atomic import atomic_file
from monitor.training.cache import cache_folder
from monitor.training.recipe import Job
from monitor.training.scores import Names
from monitor.training.visits import LabelledVisit, Phase

EDGE_S = 0.002  # a trial's window has its markers' own times, up to rounding
# A change to any of these may change a feature.
_FEATURE_CODE = (
    "contract",
    "dsp",
    "sensors",
    "engine",
    "xdf",
    "inputs",
    "replays",
    "training/datasets",
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rows:
    """One row per window. A feature is NaN wherever the live engine would not have used it."""

    features: Mapping[str, Floats]  # rows, or rows x steps
    labels: Mapping[str, Floats]
    person: Names
    visit: Ints  # its place in the list of visits
    start: Floats
    t: Floats
    is_trial: Bools
    phase: Names  # "" unless the window lies wholly inside one
    stimulus: Names
    simulated: Bools

    def __len__(self) -> int:
        return len(self.t)

    def label(self, name: str) -> Floats:
        return self.labels.get(name, np.full(len(self), np.nan))

    def usable(self, names: Sequence[str]) -> Bools:
        """Where a model of these features would answer."""
        finite = [np.isfinite(self.features[name]) for name in names]
        return np.all([part if part.ndim == 1 else part.all(axis=1) for part in finite], axis=0)

    def where(self, rows: Bools) -> "Rows":
        parts: dict[str, Any] = {
            name: {k: v[rows] for k, v in part.items()} if isinstance(part, dict) else part[rows]
            for name, part in vars(self).items()
        }
        return Rows(**parts)

    @staticmethod
    def joined(parts: Sequence["Rows"]) -> "Rows":
        labels = {name for part in parts for name in part.labels}
        return Rows(
            {n: np.concatenate([part.features[n] for part in parts]) for n in parts[0].features},
            {n: np.concatenate([part.label(n) for part in parts]) for n in sorted(labels)},
            *(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Rows)[2:]),
        )


def check_features(names: Sequence[str]) -> None:
    for name in names:
        if name not in GROUP_OF:
            near = ", ".join(get_close_matches(name, GROUP_OF))
            hint = f"Did you mean {near}? " if near else ""
            raise MonitorError(
                f'There is no feature "{name}". {hint}See `affect-monitor models --features`.'
            )


def inputs(name: str, features: Sequence[str]) -> Input:
    """A card's entry for the tensor of these features."""
    units = {feature: GROUP_OF[feature].units[feature] for feature in features}
    return Input(name=name, features=units, steps=GROUP_OF[features[0]].steps)


def engine_rows(
    visits: Sequence[LabelledVisit], kind: str, features: Sequence[str], job: Job
) -> Rows:
    """The windows of one kind of message. A lab's file that cannot be used is named and passed."""
    check_features(features)
    parts = []
    replays = _replay_all(visits, kind, features, job)
    for index, replayed in job.progress(replays, "Replaying", len(visits)):
        visit = visits[index]
        if replayed is None:
            continue
        if person := visit.person or replayed.participant:
            phases = visit.phases
            if callable(phases):
                phases = phases(person, replayed.markers, replayed.unix_at_zero)
            rows = _labelled(replayed, features, person, index, phases)
            parts.append((index, rows.where(rows.start >= (visit.baseline or (0, -np.inf))[1])))
        else:
            log.warning("Left out %s: it was recorded without a participant ID.", visit.paths[0])
    if not parts:
        raise MonitorError("No recording could be used.")
    return Rows.joined([rows for _, rows in sorted(parts, key=lambda part: part[0])])


class _Replayed(NamedTuple):
    columns: Mapping[str, Any]  # "start", "t", "is_trial" and the features
    markers: Sequence[tuple[float, Marker]] = ()
    participant: str | None = None
    simulated: bool = False
    unix_at_zero: float | None = None


def _labelled(
    replayed: _Replayed, features: Sequence[str], person: str, index: int, phases: Sequence[Phase]
) -> Rows:
    columns = replayed.columns
    start, t = columns["start"], columns["t"]
    labels = {name: np.full(len(t), np.nan) for phase in phases for name in phase.labels}
    names, stimuli = np.full((2, len(t)), "", dtype=object)
    for phase in phases:
        inside = (start >= phase.start_s - EDGE_S) & (t <= phase.end_s + EDGE_S)
        for name, value in phase.labels.items():
            labels[name][inside] = value
        for column, text in ((names, phase.name), (stimuli, phase.stimulus)):
            if text:
                column[inside] = text
    return Rows(
        features={name: columns[name] for name in features},
        labels=labels,
        person=np.full(len(t), person),
        visit=np.full(len(t), index),
        start=start,
        t=t,
        is_trial=columns["is_trial"],
        phase=names.astype(str),
        stimulus=stimuli.astype(str),
        simulated=np.full(len(t), replayed.simulated),
    )


def _replay_all(
    visits: Sequence[LabelledVisit], kind: str, features: Sequence[str], job: Job
) -> Iterator[tuple[int, _Replayed | None]]:
    """Cached ones come first. None stands for a file that was left out."""
    entries, calls, waiting = {}, {}, []
    for index, visit in enumerate(visits):
        entries[index] = entry = _CacheEntry(visit, kind) if _cacheable(visit) else None
        known = entry.read() if entry else {}
        if known and known.keys() >= set(features):
            yield index, _Replayed(known)
            continue
        # Keep what other recipes asked for, so that they do not evict each other.
        names = sorted({*features, *(known.keys() & GROUP_OF.keys())})
        # A public set's rows must not depend on the lab's settings.
        study = Study() if visit.public else job.study
        waiting.append(batch.VisitFiles(str(index), [path.resolve() for path in visit.paths]))
        calls[str(index)] = partial(_replay, replace(visit, phases=()), kind, names, study)
    work = partial(_run_named, calls)
    for task, replayed, error in batch.run_batch(work, waiting, scheduler=job.scheduler):
        index = int(task.name)
        if error and visits[index].public:
            raise MonitorError(error)
        if error:
            log.warning("Left out %s: %s", visits[index].paths[0], error)
        elif replayed and (entry := entries[index]):
            entry.write(replayed.columns)
        yield index, replayed


def _run_named(
    calls: Mapping[str, Callable[[Sequence[Path]], _Replayed]], task: batch.VisitFiles
) -> _Replayed:
    return calls[task.name](task.paths)


def _replay(
    visit: LabelledVisit, kind: str, features: Sequence[str], study: Study, paths: Sequence[Path]
) -> _Replayed:
    opened = open_visit(visit.read() if visit.read else paths, study)
    replay = Replay(opened, baseline=visit.baseline, observe={kind: features}, models=[])
    outcome = replay.collect()
    rows = outcome.rows[kind]
    is_trial = np.array([trial is not None for trial in rows.trial], dtype=np.bool_)
    columns = {"start": rows.start, "t": rows.t, "is_trial": is_trial, **rows.features}
    simulated = opened.source == "simulated"
    return _Replayed(columns, outcome.markers, opened.participant, simulated, opened.unix_at_zero)


def _cacheable(visit: LabelledVisit) -> bool:
    return visit.public and visit.person is not None and not callable(visit.phases)


class _CacheEntry:
    """One visit's columns, good for as long as its files and the code stay the same."""

    def __init__(self, visit: LabelledVisit, kind: str) -> None:
        recipe = ([str(path.resolve()) for path in visit.paths], visit.read, visit.baseline, kind)
        name = hashlib.sha256(pickle.dumps(recipe)).hexdigest()[:32]
        self._path = cache_folder("rows") / f"{name}.npz"
        files = sorted(file for path in visit.paths for file in (path, *path.rglob("*")))
        self._stamp = f"{_code_stamp()} {[(f.stat().st_size, f.stat().st_mtime) for f in files]}"

    def read(self) -> dict[str, Any]:
        if not self._path.exists():
            return {}
        with np.load(self._path) as stored:
            return dict(stored) if stored["stamp"] == self._stamp else {}

    def write(self, columns: Mapping[str, Any]) -> None:
        with atomic_file(self._path) as file:
            np.savez(file, stamp=self._stamp, **columns)


@cache
def _code_stamp() -> str:
    package = Path(__file__).parents[1]
    files = sorted(file for part in _FEATURE_CODE for file in (package / part).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
