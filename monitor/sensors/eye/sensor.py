"""The eye tracker as the engine sees it: its stages, its rings, and when it can be trusted."""

from collections.abc import Callable, Mapping

import numpy as np

from monitor.config.study import Screen
from monitor.contract.scenes import Scenes
from monitor.contract.streams import Bools, Floats
from monitor.dsp.ring import Ring
from monitor.dsp.windows import Windows, either
from monitor.sensors.eye.gaze.stage import RATE_HZ as GAZE_RATE_HZ
from monitor.sensors.eye.gaze.stage import GazeRings, GazeStage
from monitor.sensors.eye.gaze.tracker import TrackerFixations
from monitor.sensors.eye.pupil import baseline, cleaning
from monitor.sensors.eye.pupil.stage import PupilStage
from monitor.sensors.eye.regions import SceneLookup
from monitor.sensors.sensor import Baseline, Condition

MIN_USABLE = 0.5  # of a window; the usual limit for keeping a trial in pupillometry
UNSEEN_S = 0.2  # the end of a window, which is still within the stages' look-ahead
_REASONS = np.array(["", "eyes_closed", "no_signal"], dtype=object)

GazeReduction = Callable[[Windows, GazeRings], Mapping[str, Floats]]


class Eye:
    roles = ("gaze", "tracker_fixations", "pupil")

    def __init__(self, screen: Screen, scenes: Scenes) -> None:
        shown = SceneLookup(scenes)
        raw, tracker = (
            GazeStage(screen, shown.regions),
            TrackerFixations(screen, shown.regions),
        )
        pupils = PupilStage(shown.brightness)
        self._pushes = dict(zip(self.roles, (raw.push, tracker.push, pupils.push), strict=True))
        self._raw, self._tracker = raw.rings, tracker.rings
        self.pupil, self.blinks = pupils.trace, pupils.blinks
        self.rings: Mapping[str, Ring] = {
            "pupil": self.pupil,
            "blinks": self.blinks,
            **raw.rings._asdict(),
            **{f"tracker_{name}": ring for name, ring in tracker.rings._asdict().items()},
        }

    def push(self, role: str, t: Floats, values: Floats) -> None:
        self._pushes[role](t, values)

    def from_gaze(self, windows: Windows, reduce: GazeReduction) -> Mapping[str, Floats]:
        """Reduce our own events, or the tracker's in windows that have no raw gaze."""
        own = reduce(windows, self._raw)
        if not len(self._tracker.gaze):
            return own
        theirs = reduce(windows, self._tracker)
        use = (windows.whole(self._raw.gaze).rows == 0) & (
            windows.whole(self._tracker.gaze).rows > 0
        )
        return either(use, theirs, own)

    def conditions(self, windows: Windows) -> Mapping[str, Condition]:
        looking = self.from_gaze(
            windows, lambda w, rings: _shares(w, rings.gaze, "x_deg", GAZE_RATE_HZ)
        )
        pupil = _shares(windows, self.pupil, "size", cleaning.RATE_HZ)
        seen = np.maximum(looking["usable"], pupil["usable"]) >= MIN_USABLE
        return {"gaze": _condition(seen, **looking), "pupil": _condition(seen, **pupil)}

    def rest_baseline(self, rest: Windows, before: Baseline) -> Baseline:
        return baseline.from_rest(self.pupil, rest, before)

    def neutral_baseline(self, trial: Windows, before: Baseline) -> Baseline:
        return baseline.from_neutral_trial(self.pupil, trial, before)

    def light_baseline(self, steps: Windows, brightness: Floats, before: Baseline) -> Baseline:
        return baseline.from_grey_steps(self.pupil, steps, brightness, before)


def _shares(windows: Windows, ring: Ring, column: str, rate_hz: float) -> dict[str, Floats]:
    """Of each window: how much was usable, how much was precise too, and how much was sent."""
    if not len(ring):
        return dict.fromkeys(("usable", "precise", "sent"), np.zeros(len(windows)))
    span = windows.whole(ring)
    expected = np.maximum((windows.end - windows.start - UNSEEN_S) * rate_hz, 1)
    usable = span.count(column) / expected
    precise = span.sum("precision") / expected if "precision" in ring.columns else usable
    return {"usable": usable, "precise": precise, "sent": span.sum("sent") / expected}


def _condition(seen: Bools, usable: Floats, precise: Floats, sent: Floats) -> Condition:
    """How usable a signal is. `eyes_closed` also covers a look away: samples come, but no eyes.

    Where gaze or pupil shows that the eyes are `seen`, the other's loss is the tracker's.
    """
    silent = seen | (1 - sent > sent - usable)
    return Condition(np.minimum(precise, 1.0), _REASONS[(usable < MIN_USABLE) * (1 + silent)])
