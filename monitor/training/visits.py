"""Labelled recordings: what every loader gives, whether of a public set or of a lab's own files.

Times are the engine's: seconds since the recording's first sample.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from monitor.contract.streams import Recording
from monitor.dataset.epochs import Markers
from monitor.dataset.epochs import Phase as Phase

# From the person's ID, the recording's markers, and the Unix time of its first sample.
PhaseReader: TypeAlias = Callable[[str, Markers, float | None], Sequence[Phase]]


@dataclass(frozen=True)
class LabelledVisit:
    """One recording with its labels. It goes to another process, so its functions must pickle."""

    person: str | None  # None takes the ID from the recording
    paths: Sequence[Path]
    phases: Sequence[Phase] | PhaseReader = ()
    baseline: tuple[float, float] | None = None  # rest; no window is scored before it has ended
    read: Callable[[], Recording] | None = None  # for files that `replay` cannot open
    public: bool = True  # then it is cached, and must have its `person` and a list of `phases`
