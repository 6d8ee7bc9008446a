"""Finds speech and blinks in the face stream, without looking ahead."""

import numpy as np

from monitor.contract.face import COLUMNS
from monitor.contract.roles import FACE
from monitor.contract.streams import Floats
from monitor.dsp.ring import Ring

# Few of the pictures that the expression net learned from are turned further.
MAX_YAW_DEG, MAX_PITCH_DEG = 50.0, 40.0
LONGEST_STEP_S = 0.5  # a longer step between rows is a gap

# Speech opens and closes the lips several times a second (Chandrasekaran et al. 2009: 2-7 Hz);
# a smile or a gasp opens them once. Travel is in units of `au25_lips_part`.
SPEECH_SPAN_S = 1.0
SPEECH_TRAVEL = 0.3
SPEECH_MOVING_S = 0.35
LIP_JITTER = 0.05  # per step; the mesh of a still face moves less

BLINK_RISE = 0.25  # of `au43_eyes_closed`, above its lowest value just before
BLINK_SPAN_S = 0.35


class FaceStage:
    """Fills ring `face` with the stream's rows, and `face_state` with what is derived from each."""

    def __init__(self) -> None:
        self.face = Ring(FACE, COLUMNS)
        self.state = Ring(FACE, ("found_s", "frontal_s", "speaking", "blink"))
        self._tail = np.empty((3, 0))  # stamps, lip gap and lid closure of the last rows
        self._closed = False

    def push(self, t: Floats, values: Floats) -> None:
        found = values[:, 0] == 1
        known = found & np.isfinite(values.T)
        rows = dict(zip(COLUMNS, np.where(known, values.T, np.nan), strict=True))
        rows["found"] = found.astype(np.float64)
        self.face.append(t, t, **rows)

        new = (t, rows["au25_lips_part"], rows["au43_eyes_closed"])
        recent = np.concatenate((self._tail, new), axis=1)
        stamps, lip_gap, closure = recent
        self._tail = recent[:, max(stamps.searchsorted(t[-1] - SPEECH_SPAN_S) - 1, 0) :]
        step_s = np.diff(stamps, prepend=stamps[0] - 0.1)[-len(t) :]
        found_s = found * np.minimum(step_s, LONGEST_STEP_S)
        turned = (abs(rows["yaw_deg"]) > MAX_YAW_DEG) | (abs(rows["pitch_deg"]) > MAX_PITCH_DEG)
        self.state.append(
            t,
            t,
            found_s=found_s,
            frontal_s=found_s * ~turned,
            speaking=np.where(found, _speaking(stamps, lip_gap, t), np.nan),
            blink=self._blinks(stamps, closure, t),
        )

    def _blinks(self, stamps: Floats, closure: Floats, t: Floats) -> Floats:
        """Find blinks by a quick rise, not a level: looking down lowers the lids too."""
        lowest = _over_the_last(BLINK_SPAN_S, np.fmin, stamps, closure, t)
        closed = np.concatenate(([self._closed], closure[-len(t) :] - lowest > BLINK_RISE))
        self._closed = bool(closed[-1])
        return (closed[1:] & ~closed[:-1]).astype(np.float64)


def _speaking(stamps: Floats, lip_gap: Floats, t: Floats) -> Floats:
    step = np.diff(lip_gap, prepend=np.nan)
    step_s = np.diff(stamps, prepend=-np.inf)
    moving = (step_s <= LONGEST_STEP_S) & (abs(step) > LIP_JITTER)
    step = np.where(moving, step, 0.0)
    moving_s = _over_the_last(SPEECH_SPAN_S, np.add, stamps, np.where(moving, step_s, 0.0), t)
    opened = _over_the_last(SPEECH_SPAN_S, np.add, stamps, np.maximum(step, 0), t)
    closed = _over_the_last(SPEECH_SPAN_S, np.add, stamps, np.maximum(-step, 0), t)
    return ((np.minimum(opened, closed) > SPEECH_TRAVEL) & (moving_s > SPEECH_MOVING_S)).astype(
        np.float64
    )


def _over_the_last(span_s: float, how: np.ufunc, stamps: Floats, x: Floats, t: Floats) -> Floats:
    """Reduce `x` over [t - span_s, t] for each of the newest stamps `t`."""
    first = stamps.searchsorted(t - span_s)
    stop = np.arange(len(stamps) - len(t), len(stamps)) + 1
    return how.reduceat(np.append(x, 0.0), np.column_stack((first, stop)).ravel())[::2]
