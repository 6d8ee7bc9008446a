"""Replays visits for their features, and caches those of the public data sets."""

import hashlib
import logging
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from monitor.config.study import Study
from monitor.contract.markers import Marker
from monitor.errors import MonitorError
from monitor.replays.batch import VisitFiles, run_batch
from monitor.replays.opening import open_visit
from monitor.replays.replay import Replay
from monitor.sensors.catalog import GROUP_OF
from monitor.store.atomic import atomic_file
from monitor.training.cache import cache_folder
from monitor.training.recipe import Job
from monitor.training.visits import LabelledVisit

# A change in any of these packages may change a feature.
FEATURE_CODE = "config contract dsp sensors engine xdf inputs replays dataset training/datasets"

log = logging.getLogger(__name__)


class Replayed(NamedTuple):
    columns: Mapping[str, Any]  # "start", "t", "is_trial" and the features
    markers: Sequence[tuple[float, Marker]] = ()
    participant: str | None = None
    simulated: bool = False
    unix_at_zero: float | None = None
    duration_s: float = inf
    by_monitor: bool = False  # a live run recorded it
    baseline: tuple[float, float] | None = None


def replay_all(
    visits: Sequence[LabelledVisit], kind: str, features: Sequence[str], job: Job
) -> dict[int, Replayed]:
    """Each visit's replay, by its place in `visits`. A lab's unusable file is named and passed."""
    tasks = [VisitFiles(str(i), [path.resolve() for path in v.paths]) for i, v in enumerate(visits)]
    work = partial(_work, [replace(one, phases=()) for one in visits], kind, features, job.study)
    finished = job.progress(run_batch(work, tasks, None, job.scheduler), "Replaying", len(tasks))
    done = {}
    for index, (_, replayed, error) in enumerate(finished):
        if replayed:
            done[index] = replayed
        elif visits[index].public:
            raise MonitorError(error)
        else:
            log.warning("Left out %s: %s", visits[index].paths[0], error)
    return done


def _work(
    visits: list[LabelledVisit], kind: str, features: Sequence[str], study: Study, task: VisitFiles
) -> Replayed:
    visit = replace(visits[int(task.name)], paths=task.paths)
    if visit.public:
        if GROUP_OF.keys() >= set(features):
            return _cached(visit, kind, features)
        study = Study(features=study.features)  # a lab's features, but none of its settings
    return _replay(visit, kind, sorted(set(features)), study)


def _replay(visit: LabelledVisit, kind: str, features: Sequence[str], study: Study) -> Replayed:
    opened = open_visit(visit.read() if visit.read else visit.paths, study)
    baseline = visit.find_baseline(opened) if visit.find_baseline else visit.baseline
    replay = Replay(opened, baseline=baseline, observe={kind: features}, models=[])
    outcome = replay.collect()
    rows = outcome.rows[kind]
    is_trial = np.array([trial is not None for trial in rows.trial], dtype=np.bool_)
    columns = {"start": rows.start, "t": rows.t, "is_trial": is_trial, **rows.features}
    return Replayed(
        columns,
        outcome.markers,
        opened.participant,
        simulated=opened.source == "simulated",
        unix_at_zero=opened.unix_at_zero,
        duration_s=replay.end_t,
        by_monitor=opened.journal is not None,
        baseline=baseline,
    )


def _cached(visit: LabelledVisit, kind: str, features: Sequence[str]) -> Replayed:
    """A public visit's columns, which hold for as long as its files and the code stay the same."""
    key = pickle.dumps((list(map(str, visit.paths)), visit.read, visit.baseline, kind))
    entry = cache_folder("rows") / f"{hashlib.sha256(key).hexdigest()[:32]}.npz"
    files = sorted(file for path in visit.paths for file in (path, *path.rglob("*")))
    sizes_and_times = [(file.stat().st_size, file.stat().st_mtime) for file in files]
    stamp, columns = f"{code_stamp(Path(__file__).parents[1])} {sizes_and_times}", {}
    if entry.exists():
        with np.load(entry) as stored:
            columns = dict(stored) if stored["stamp"] == stamp else {}
    if not columns.keys() >= set(features):
        # Keep what other recipes asked for, so that they do not evict each other.
        names = sorted({*features, *(columns.keys() & GROUP_OF.keys())})
        columns = dict(_replay(visit, kind, names, Study()).columns)  # not by the lab's settings
        with atomic_file(entry) as file:
            np.savez(file, stamp=stamp, **columns)
    return Replayed(columns, baseline=visit.baseline)


@cache
def code_stamp(package: Path) -> str:
    """A hash of the source that features come from."""
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for part in FEATURE_CODE.split():
        if not (files := sorted((package / part).rglob("*.py"))):
            raise RuntimeError(f"FEATURE_CODE lists {part}, which has no source in {package}.")
        digest.update(b"".join(file.read_bytes() for file in files))
    return digest.hexdigest()
