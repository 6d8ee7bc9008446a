"""A lab's own features. Its function sees one window at a time, and only what was known by the
window's end, so it gives the same live, in a replay and in training however it is written.
"""

import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from monitor.contract.streams import Floats
from monitor.dsp.ring import HISTORY_S
from monitor.errors import MonitorError
from monitor.sensors.sensor import Features, Group

PREFIX = "lab_"  # none of ours has it, so no later version can clash with a lab's name either
# What a group may read, each with the signal that must be usable.
READS = {
    **dict.fromkeys(("eda", "responses"), "eda"),
    **dict.fromkeys(("pulse", "beats", "ecg_beats"), "pulse"),
    **dict.fromkeys(("pupil", "blinks"), "pupil"),
    **dict.fromkeys(("gaze", "fixations", "saccades"), "gaze"),
    **{name: name for name in ("temperature", "motion", "face")},
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FeatureGroup:
    """Features that one function of a lab computes from a cleaned signal or its events.

    `compute` takes one window as a dict of arrays, such as `t` and `eda_us`, in which NaN is
    unusable signal. It returns a number for each name in `units`, or NaN if it cannot tell.
    """

    reads: str
    units: Mapping[str, str]  # feature name -> unit
    compute: Callable[[dict[str, Floats]], Mapping[str, float]]
    window_s: float | None = None  # by default the estimate's own window, or its trial

    def __post_init__(self) -> None:
        if self.reads not in READS:
            raise MonitorError(f'A group cannot read "{self.reads}".', f"Use {', '.join(READS)}.")
        for name, unit in self.units.items():
            if not (re.fullmatch(PREFIX + "[a-z0-9_]{1,60}", name) and isinstance(unit, str)):
                raise MonitorError(
                    f'The feature "{name}" needs a unit, and a name that begins with {PREFIX} and '
                    "has only small letters, digits and underscores."
                )
        if self.window_s is not None and not 0 < self.window_s <= HISTORY_S:
            raise MonitorError(f"`window_s` must be above 0 and at most {HISTORY_S:.0f}.")

    def as_group(self) -> Group[Any]:
        return Group(self.units, (READS[self.reads],), _Guarded(self))


class _Guarded:
    """Calls a lab's function for each window. Its fault costs that window, and nothing else."""

    def __init__(self, group: FeatureGroup) -> None:
        self._group = group
        self._told: set[type] = set()

    def __call__(self, features: Features[Any]) -> dict[str, Floats]:
        group, windows = self._group, features.windows
        ring = features.sensor.rings[group.reads]
        span = windows.last(ring, group.window_s) if group.window_s else windows.whole(ring)
        columns = ring.since(ring.total).keys() - {"at"}
        # These are copies, so a function that changes them in place harms no other feature.
        padded = {name: span.padded(name) for name in sorted(columns)}
        values = np.full((len(group.units), len(windows)), np.nan)
        for row, count in enumerate(span.rows.tolist()):
            if count or "start_s" in padded:  # that there was no event is a finding too
                values[:, row] = self._of({k: v[row, :count] for k, v in padded.items()})
        return dict(zip(group.units, np.where(np.isfinite(values), values, np.nan), strict=True))

    def _of(self, window: dict[str, Floats]) -> list[float] | float:
        columns = ", ".join(window)
        try:
            found = self._group.compute(window)
            return [float(found[name]) for name in self._group.units]
        except (Exception, SystemExit) as error:
            if type(error) not in self._told:
                self._told.add(type(error))
                log.warning(
                    "%s is unknown wherever your function fails, as it did with %r. It must "
                    "return a dict with a number for each name, from the columns %s.",
                    *(", ".join(self._group.units), error, columns),
                )
            return np.nan
