"""Labelled recordings: what every loader gives, whether of a public set or of a lab's own files.

Times are the engine's: seconds since the recording's first sample.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from monitor.contract.streams import Recording
from monitor.dataset.epochs import Phase as Phase
from monitor.replays.opening import OpenedVisit


@dataclass(frozen=True)
class LabelledVisit:
    """One recording with its labels. It goes to another process, so its functions must pickle."""

    person: str
    paths: Sequence[Path]
    phases: Sequence[Phase] = ()
    baseline: tuple[float, float] | None = None  # rest; no window is scored before it has ended
    read: Callable[[], Recording] | None = None  # for files that `replay` cannot open
    public: bool = True  # then it is cached
    find_baseline: Callable[[OpenedVisit], tuple[float, float]] | None = None  # once it is open
