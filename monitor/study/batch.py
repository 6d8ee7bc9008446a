"""Run one job over many recordings, on every core or on a Dask cluster, and past any bad file."""

import hashlib
import json
import os
import re
import signal
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from monitor import __version__
from monitor.errors import MonitorError
from monitor.settings.study import Study
from monitor.storage.bundles import bundle_folders, read_card

Result = TypeVar("Result")
DONE_FILE = ".done.json"
CONNECT_S = 10
AHEAD_PER_WORKER = 4  # so that finished results do not pile up behind a slow one


class Visit(NamedTuple):
    name: str  # unique in its batch, and safe as a folder's name
    paths: Sequence[Path]


class Finished(NamedTuple, Generic[Result]):
    visit: Visit
    result: Result | None
    error: str = ""


def name_visits(groups: Sequence[Sequence[Path]]) -> list[Visit]:
    """A visit is named after its first file, with as many of its folders as tell it apart."""
    paths = [group[0].resolve() for group in groups]
    parts = [(*path.parent.parts[1:], path.name if path.is_dir() else path.stem) for path in paths]
    depths = [1] * len(paths)
    while True:
        names = [
            re.sub(r"[^\w-]", "_", "_".join(p[-d:])) for p, d in zip(parts, depths, strict=True)
        ]
        counts = Counter(name.lower() for name in names)
        shared = [i for i, name in enumerate(names) if counts[name.lower()] > 1]
        if not (deeper := [i for i in shared if depths[i] < min(len(parts[i]), 4)]):
            break
        for i in deeper:
            depths[i] += 1
    return [
        Visit(f"{name}.{i + 1}" if i in shared else name, [path.resolve() for path in group])
        for i, (name, group) in enumerate(zip(names, groups, strict=True))
    ]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_batch(
    job: Callable[[Visit], Result],
    visits: Sequence[Visit],
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Finished[Result]]:
    """In the visits' order. `job` must pickle, and a cluster's workers must see the same files."""
    guarded = partial(_guarded, job)
    workers = min(jobs or cores(), len(visits))
    if workers <= 1 and not scheduler:
        yield from map(guarded, visits)
        return
    with ExitStack() as stack:
        if scheduler:
            pool, ahead = _cluster(scheduler, stack), len(visits)
        else:
            # Ctrl+C is for the parent alone, which then cancels what has not begun.
            pool = ProcessPoolExecutor(workers, initializer=_ignore_interrupts)
            ahead = workers * AHEAD_PER_WORKER
            stack.callback(pool.shutdown, cancel_futures=True)
        futures = {i: pool.submit(guarded, visit) for i, visit in enumerate(visits[:ahead])}
        for i, visit in enumerate(visits):
            try:
                if i + ahead < len(visits):
                    futures[i + ahead] = pool.submit(guarded, visits[i + ahead])
                finished = futures.pop(i).result()
            except BrokenExecutor:
                raise MonitorError(
                    f"A worker was killed, perhaps for lack of memory, at or near {visit.name}. "
                    "Run the command again with --jobs 1; finished work is kept."
                ) from None
            yield finished


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _cluster(scheduler: str, stack: ExitStack) -> Executor:
    from distributed import Client

    try:
        client = stack.enter_context(Client(scheduler, timeout=CONNECT_S))
    except (OSError, ValueError):
        raise MonitorError(f"No Dask scheduler answers at {scheduler}.") from None
    return client.get_executor(pure=False)


def _guarded(job: Callable[[Visit], Result], visit: Visit) -> Finished[Result]:
    try:
        return Finished(visit, job(visit))
    except (MonitorError, OSError) as error:
        return Finished(visit, None, str(error))
    except Exception as error:  # our own fault, but it must not cost the other recordings
        return Finished(visit, None, f"an unexpected {type(error).__name__}: {error}")


def once(
    folder: Path, visit: Visit, study: Study, options: Any, work: Callable[[], Result]
) -> tuple[Result, bool]:
    """Do `work`, which fills `folder` and gives JSON, unless nothing it depends on has changed.

    Also says whether it was skipped.
    """
    key, record = _fingerprint(visit, study, options), folder / DONE_FILE
    try:
        done = json.loads(record.read_bytes())
        if done["key"] == key and done["files"].items() <= _listing([folder]).items():
            return done["result"], True
    except (OSError, ValueError, KeyError, TypeError):
        pass
    record.unlink(missing_ok=True)
    result = work()
    done = {"key": key, "files": _listing([folder]), "result": result}
    record.write_text(json.dumps(done), encoding="utf-8")
    return result, False


def _listing(paths: Sequence[Path]) -> dict[str, str]:
    files = (
        file for path in paths for file in (sorted(path.iterdir()) if path.is_dir() else [path])
    )
    stats = ((file, file.stat()) for file in files if file.is_file() and file.name != DONE_FILE)
    return {file.name: f"{stat.st_size} {stat.st_mtime_ns}" for file, stat in stats}


def _fingerprint(visit: Visit, study: Study, options: Any) -> str:
    inputs = [*visit.paths, *filter(None, [study.stimuli.folder])]
    facts = (
        __version__,
        [(str(path), _listing([path])) for path in inputs],
        study.model_dump_json(),
        [read_card(folder).sha256 for folder in bundle_folders(study)],
        options,
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()
