"""The pupil's rings: its clean size, beside its own recent past and the light that fell on it."""

from collections.abc import Callable

import numpy as np

from monitor.contract.streams import Floats
from monitor.dsp.ring import Ring
from monitor.dsp.rolling import TrailingMean, held
from monitor.sensors.eye.pupil import light_drive
from monitor.sensors.eye.pupil.cleaning import RATE_HZ, PupilCleaner

USUAL_ROWS = int(300 * RATE_HZ)  # `usual` and `spread` cover five minutes of clean signal


class PupilStage:
    def __init__(self, brightness_at: Callable[[Floats], Floats]) -> None:
        columns = ("size", "sent", "in_mm", "usual", "spread", *light_drive.COLUMNS)
        self.trace = Ring("pupil", columns)
        self.blinks = Ring("pupil", ("start_s", "end_s"))
        self._light = light_drive.LightDrive(brightness_at)
        self._begin(in_mm=True)

    def _begin(self, in_mm: bool) -> None:
        """Start afresh: a tracker with another unit shares no history with the one before."""
        self._in_mm, self._cleaner = in_mm, PupilCleaner(self.blinks, in_mm)
        self._mean, self._square = TrailingMean(USUAL_ROWS), TrailingMean(USUAL_ROWS)

    def push(self, t: Floats, values: Floats) -> None:
        unit, first = values[:, 2], 0
        while len(other := (unit[first:] == (not self._in_mm)).nonzero()[0]):
            stop = first + int(other[0])
            self._push(t[first:stop], values[first:stop])
            self._begin(not self._in_mm)
            first = stop
        self._push(t[first:], values[first:])

    def _push(self, t: Floats, values: Floats) -> None:
        if not len(t) or not (rows := self._cleaner.push(t, values[:, 0], values[:, 1])):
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
