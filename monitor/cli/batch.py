"""What the commands that take many recordings share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from monitor.cli.common import progress, tell
from monitor.errors import MonitorError

if TYPE_CHECKING:
    from monitor.settings.study import Study
    from monitor.study.batch import Visit

Result = TypeVar("Result")

PathsArgument = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Recordings, or folders that hold them.")
]
BaselineOption = Annotated[
    str | None, typer.Option(metavar="START:END", help="Seconds of rest, used from their end on.")
]
JobsOption = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Processes.  [default: one per core]")
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")
]


def parse_baseline(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        start, end = map(float, text.split(":"))
    except ValueError:
        raise MonitorError(
            f'--baseline "{text}" is not START:END in seconds, as in 0:180.'
        ) from None
    return start, end


def find_visits(paths: Sequence[Path], study: Study) -> list[Visit]:
    from monitor.sources.files import group_visits
    from monitor.study.batch import name_visits

    return name_visits(group_visits(paths, study))


class Batch:
    """Shows progress, names each recording that fails, and fails itself only at the end."""

    def __init__(self, visits: Sequence[Visit], jobs: int | None, scheduler: str | None) -> None:
        self._visits, self._jobs, self._scheduler = visits, jobs, scheduler
        self.failed: list[str] = []

    def run(self, job: Callable[[Visit], Result], what: str) -> Iterator[tuple[Visit, Result]]:
        from monitor.study.batch import run_batch

        finished = run_batch(job, self._visits, self._jobs, self._scheduler)
        for visit, result, error in progress(finished, what, len(self._visits)):
            if result is not None:
                yield visit, result
            elif len(self._visits) == 1:
                raise MonitorError(error)
            else:
                self.failed.append(visit.name)
                tell(f"{visit.name} failed: {error}")

    def raise_if_any_failed(self) -> None:
        if self.failed:
            count = f"{len(self.failed)} of {len(self._visits)}"
            raise MonitorError(f"{count} recordings failed: {', '.join(self.failed)}.")
