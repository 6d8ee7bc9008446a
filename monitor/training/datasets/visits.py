"""Labelled recordings: what every loader gives, whether of a public set or of a lab's own files.

Times are the engine's: seconds since the recording's first sample.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from monitor.markers import Marker
from monitor.streams import Recording


@dataclass(frozen=True)
class Phase:
    """A window that lies wholly inside takes its labels.

    `stress` is 0 or 1, and `stress_rating` runs from 0 to 20. `felt_valence`, `felt_arousal`,
    `perceived_valence` and `perceived_arousal` run from 1 to 9.
    """

    start_s: float
    end_s: float
    name: str = ""
    labels: Mapping[str, float] = field(default_factory=dict)
    stimulus: str = ""  # what was shown, for the baseline that knows nothing else


# From the person's ID and the recording's markers.
PhaseReader: TypeAlias = Callable[[str, Sequence[tuple[float, Marker]]], Sequence[Phase]]


@dataclass(frozen=True)
class Visit:
    """It is sent to another process, so its functions are module-level ones or their partials."""

    person: str | None  # None takes the ID from the recording
    paths: Sequence[Path]
    phases: Sequence[Phase] | PhaseReader = ()
    baseline: tuple[float, float] | None = None  # rest; no window is scored before it has ended
    read: Callable[[], Recording] | None = None  # for files that `replay` cannot open
    public: bool = True  # only then are its rows cached
