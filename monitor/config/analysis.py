"""The study file's [analysis]: how trials are measured. Windows are seconds from their onset."""

from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field

from monitor.config.section import Section
from monitor.contract.face import ACTION_UNITS, PROBABILITIES
from monitor.contract.markers import Areas

MAX_REACH_S = 600.0
EPOCH_SIGNALS = (
    *("eda", "pupil", "pupil_corrected", "hr", "temperature"),
    *ACTION_UNITS,
    *PROBABILITIES,
)


def _rising(window: tuple[float, float]) -> tuple[float, float]:
    if not -MAX_REACH_S <= window[0] < window[1] <= MAX_REACH_S:
        raise ValueError(f"a window must start before it ends, within {MAX_REACH_S:g} s of onset")
    return window


def _signal(name: str) -> str:
    if name not in EPOCH_SIGNALS:
        raise ValueError(f"the signals are {', '.join(EPOCH_SIGNALS)}")
    return name


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError('name a time zone such as "Europe/Copenhagen" or "UTC"') from None


Window = Annotated[tuple[float, float], AfterValidator(_rising)]


class Analysis(Section):
    baseline_s: Window = (-1.0, 0.0)
    # Boucsein et al. (2012) take 1 to 4 s. An onset is timed to about 0.2 s, hence the margin.
    scr_onset_s: Window = (0.8, 4.0)
    scr_min_us: float = Field(0.01, gt=0)
    pupil_s: Window | None = None  # by default it follows the trial's length
    hr_s: Window = (1.0, 6.0)
    epoch_s: Window = (-1.0, 6.0)
    # Of the face, the two muscles that facial EMG takes for valence.
    epoch_signals: list[Annotated[str, AfterValidator(_signal)]] = [
        *("eda", "pupil", "hr", "au04_brow_lowerer", "au12_lip_corner_puller")
    ]
    areas: dict[str, Areas] = {}  # by stimulus, or "*" for all; then by name
    time_zone: Annotated[str, AfterValidator(_zone)] | None = None  # of times in tables
