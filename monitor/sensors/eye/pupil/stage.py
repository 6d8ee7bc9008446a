"""The pupil's rings: its clean size, beside its own recent past and the light that fell on it."""

from collections.abc import Callable

import numpy as np

from monitor.contract.streams import Bools, Floats
from monitor.contract.units import PUPIL_RANGE_MM
from monitor.dsp.grid import LARGEST_VALUE
from monitor.dsp.ring import Ring
from monitor.dsp.rolling import TrailingMean, held
from monitor.sensors.eye.frozen import Frozen
from monitor.sensors.eye.pupil import light_drive
from monitor.sensors.eye.pupil.cleaning import RATE_HZ, PupilCleaner

USUAL_ROWS = int(300 * RATE_HZ)  # `usual` and `spread` cover five minutes of clean signal
FROZEN_S = 1.0  # a living pupil never holds one value for this long
CHANGE_OF_UNIT_S = 1.0  # without a size in the unit so far, before another is taken


class PupilStage:
    """Fills the pupil's rings. A sample that holds only sizes that cannot be right is passed over.

    That makes it a silence, which is neither a blink nor closed eyes.
    """

    def __init__(self, brightness_at: Callable[[Floats], Floats]) -> None:
        columns = ("size", "sent", "in_mm", "usual", "spread", *light_drive.COLUMNS)
        self.trace = Ring("pupil", columns)
        self.blinks = Ring("pupil", ("start_s", "end_s"))
        self._light = light_drive.LightDrive(brightness_at)
        self._frozen = [Frozen(FROZEN_S, doubt_first=True) for _eye in range(2)]
        self._seen_s = -np.inf  # when there last was a size in the present unit
        self._started = False
        self._begin(in_mm=True)

    def _begin(self, in_mm: bool) -> None:
        """Start afresh: sizes in another unit share no history with those before."""
        self._in_mm, self._cleaner = in_mm, PupilCleaner(self.blinks)
        self._mean, self._square = TrailingMean(USUAL_ROWS), TrailingMean(USUAL_ROWS)

    def push(self, t: Floats, values: Floats) -> None:
        *sizes, unit = np.ascontiguousarray(values.T)
        in_mm = unit != 0
        left, right = self._believed(t, sizes, ~in_mm)
        seen = ~(np.isnan(left) & np.isnan(right))
        closed = ~((sizes[0] > 0) | (sizes[1] > 0))
        if not self._started:
            self._begin(bool(in_mm[0]))
            self._started = closed[0] = True  # so that the rows begin with the stream
        first = 0
        while first < len(t):
            own = seen[first:] & (in_mm[first:] == self._in_mm)
            count = self._before_change_of_unit(t[first:], own, seen[first:] & ~own)
            kept = (own | closed[first:])[:count]
            rows = slice(first, first + count) if kept.all() else np.flatnonzero(kept) + first
            self._push(t[rows], left[rows], right[rows])
            if (first := first + count) < len(t):
                self._begin(not self._in_mm)

    def _believed(self, t: Floats, sizes: list[Floats], other_unit: Bools) -> list[Floats]:
        """Each eye's sizes, with NaN for those that are out of range or frozen."""
        low, high = PUPIL_RANGE_MM
        eyes = []
        for frozen, size in zip(self._frozen, sizes, strict=True):
            possible = (size >= low) & (size <= high)
            if other_unit.any():
                possible |= other_unit & (size > 1 / LARGEST_VALUE) & (size < LARGEST_VALUE)
            eyes.append(np.where(possible & ~frozen.push(t, size), size, np.nan))
        return eyes

    def _before_change_of_unit(self, t: Floats, own: Bools, other: Bools) -> int:
        """How many samples come before the other unit takes over; all, if it does not."""
        count = len(t)
        if other.any():
            seen_s = np.maximum.accumulate(np.where(own, t, self._seen_s))
            due = other & (t - seen_s > CHANGE_OF_UNIT_S)
            count = int(due.argmax()) if due.any() else count
        if own[:count].any():
            self._seen_s = float(t[count - 1 - own[:count][::-1].argmax()])
        return count

    def _push(self, t: Floats, left: Floats, right: Floats) -> None:
        if not len(t) or not (rows := self._cleaner.push(t, left, right)):
            return
        clean = ~np.isnan(rows.size)
        size = rows.size[clean]
        usual, square = held(self._mean.push(size), clean), held(self._square.push(size**2), clean)
        self.trace.append(
            rows.t,
            rows.at,
            size=rows.size,
            sent=rows.sent,
            in_mm=self._in_mm,
            usual=usual,
            spread=np.sqrt(np.maximum(square - usual * usual, 0)),
            **self._light.push(rows.t),
        )
