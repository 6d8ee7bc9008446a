"""The reports and tables that the Recordings page asks for, made one at a time by a child."""

import asyncio
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from monitor.config.study import Study
from monitor.errors import MonitorError
from monitor.inputs.pipe import start_child
from monitor.store.layout import folder_owner, results_folder
from monitor.store.marks import marks_path
from monitor.store.profiles import Profiles

log = logging.getLogger(__name__)
REPORT, TABLES = "report.html", "tables.zip"
NICENESS = 10  # a running session comes first


class _Job(NamedTuple):
    inputs: object
    task: asyncio.Task[str]  # gives what went wrong, if anything


class Results:
    """Offers only what was made from the recording, its marks and the profile as they are now."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._jobs: dict[Path, _Job] = {}
        self._turn = asyncio.Lock()

    def start(self, recording: Path) -> None:
        if self.state(recording)["state"] != "working":
            self.cancel(recording)
            task = asyncio.create_task(self._make(recording))
            self._jobs[recording] = _Job(self._inputs(recording), task)

    def state(self, recording: Path) -> dict[str, str]:
        job = self._jobs.get(recording)
        if job is None or job.inputs != self._inputs(recording):
            return {"state": "none"}
        if not job.task.done():
            return {"state": "working"}
        if problem := job.task.result():
            return {"state": "failed", "problem": problem}
        return {"state": "ready" if (self._folder(recording) / TABLES).exists() else "none"}

    def file(self, recording: Path, name: str) -> Path:
        if self.state(recording)["state"] != "ready":
            raise MonitorError("That is not up to date. Make it anew on the Recordings page.")
        return self._folder(recording) / name

    def cancel(self, recording: Path) -> asyncio.Task[str] | None:
        """Stop the work on a recording. The task that is given ends once the child has."""
        if job := self._jobs.pop(recording, None):
            job.task.cancel()
        return job.task if job else None

    def _folder(self, recording: Path) -> Path:
        return results_folder(self._study.data_dir, recording).resolve()

    def _inputs(self, recording: Path) -> object:
        stats = [path.stat() for path in (recording, marks_path(recording)) if path.exists()]
        owner, profile = folder_owner(recording), None
        with suppress(MonitorError):  # the child names a damaged profile
            profile = owner and Profiles(self._study.data_dir).get_or_default(owner)
        about = profile and (profile.consent, profile.person.traits)
        return [(stat.st_size, stat.st_mtime_ns) for stat in stats], about

    async def _make(self, recording: Path) -> str:
        # A recording brings the settings of its own day, as in a review.
        study = self._study.model_dump_json(
            include={"data_dir", "models", "analysis", "features"}, exclude_unset=True
        )
        arguments = str(recording), str(self._folder(recording)), study
        async with self._turn:
            with start_child(
                [sys.executable, "-m", "monitor.analysis.worker", *arguments]
            ) as child:
                assert child.stdout and child.stderr
                with suppress(AttributeError, OSError):  # Windows has no such priorities
                    os.setpriority(os.PRIO_PROCESS, child.pid, NICENESS)
                try:
                    readers = (asyncio.to_thread(p.read) for p in (child.stdout, child.stderr))
                    problem, errors = await asyncio.gather(*readers)
                    failed = await asyncio.to_thread(child.wait)
                finally:
                    child.kill()
        if failed and not problem:
            log.error("The report of %s failed.\n%s", recording, errors.decode(errors="replace"))
            return "It failed. The monitor's terminal says why."
        return problem.decode(errors="replace") if failed else ""
