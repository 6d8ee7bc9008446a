"""Raw gaze in, rings out. Degrees count from the screen's centre, to the right and downward."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from monitor.config.study import Screen
from monitor.contract.streams import Bools, Floats
from monitor.dsp.ring import Ring
from monitor.dsp.rolling import held
from monitor.sensors.eye.frozen import Frozen
from monitor.sensors.eye.gaze import grid
from monitor.sensors.eye.gaze.events import EventDetector, Fixations, Saccades

RATE_HZ = 10.0  # of the trace
CELLS_PER_ROW = int(grid.RATE_HZ / RATE_HZ)
SENT_WITHIN_S = 0.2  # a row that took longer to be known lay in a silence
# Further from the centre is no gaze: one Gazepoint script turns -0.068 into 6829.
MAX_SCREENS, MAX_DEG = 1.0, 90.0
FROZEN_S = 5.0  # no tracker that measures gives one value for this long
# A row's scatter is the lesser of two 30 ms steps, too far apart for one saccade to make both.
STEP_CELLS, SCATTER_CELLS = 6, 24
PRECISE_DEG, USELESS_DEG = 0.75, 1.4  # its precision falls from 1 to 0 between these

# Times and points in screen fractions to indices into `markers.REGIONS`.
RegionsAt = Callable[[Floats, Floats, Floats], Floats]


class GazeRings(NamedTuple):
    """The gaze trace and its events. An event's `t` is its end."""

    gaze: Ring
    fixations: Ring
    saccades: Ring

    @classmethod
    def of(cls, role: str) -> "GazeRings":
        return cls(
            Ring(role, ("x", "y", "x_deg", "y_deg", "region", "sent", "precision")),
            Ring(role, ("start_s", "end_s", "x_deg", "y_deg", "dispersion_deg", "region")),
            Ring(role, Saccades._fields[1:]),
        )


class Geometry:
    """Screen fractions and degrees, for an eye before the centre. Points are x and y by samples."""

    def __init__(self, screen: Screen) -> None:
        self._tangent = np.array([[screen.width_cm], [screen.height_cm]]) / screen.distance_cm

    def degrees(self, fractions: Floats) -> Floats:
        """Screen fractions as degrees; NaN for points far off the screen."""
        centred = np.subtract(fractions, 0.5, order="C")
        near = (centred >= -MAX_SCREENS) & (centred <= MAX_SCREENS)
        centred *= self._tangent
        degrees = np.arctan(centred, out=centred)
        degrees *= 180 / np.pi
        np.copyto(degrees, np.nan, where=~(near[0] & near[1]))
        return degrees

    def fractions(self, degrees: Floats) -> Floats:
        return np.tan(degrees * np.float64(np.pi / 180)) / self._tangent + 0.5


class GazeStage:
    """Fills the gaze rings. Look-ahead: 0.1 s for the trace, and about 0.33 s for events."""

    def __init__(self, screen: Screen, regions_at: RegionsAt) -> None:
        self.rings = GazeRings.of("gaze")
        self._geometry, self._regions_at = Geometry(screen), regions_at
        self._grid, self._detector = grid.GazeGrid(), EventDetector()
        self._on_head = False
        self._frozen = Frozen(FROZEN_S)
        self._cells = np.full((2, SCATTER_CELLS), np.nan, dtype=np.float32)

    def push(self, t: Floats, values: Floats) -> None:
        if (frozen := self._frozen.push(t, values[:, 0] + values[:, 1])).any():
            t, values = t[~frozen], values[~frozen]
        if not len(t):
            return
        degrees = self._geometry.degrees(values[:, :2].T)
        on_head = values[:, 2] == 1
        if on_head.any():
            given = values[on_head, :2].T
            degrees[:, on_head] = np.where((np.abs(given) <= MAX_DEG).all(axis=0), given, np.nan)
        # A sample that is NaN throughout says nothing of the tracker, so the last word holds.
        if (silent := np.isnan(values[:, 2])).any():
            on_head = held(np.append(self._on_head, on_head[~silent]), ~silent)
        self._on_head = bool(on_head[-1])
        points = np.empty(len(t), dtype=np.complex128)
        points.real, points.imag = degrees
        for piece in self._grid.push(t, points):
            self._trace(piece, t, on_head)
            if events := self._detector.push(piece):
                self._fixations(events[0], t, on_head)
                found = events[1]
                self.rings.saccades.append(found.end_s, t[found.sample], **found._asdict())

    def _trace(self, piece: grid.Piece, t: Floats, on_head: Bools) -> None:
        skipped = (CELLS_PER_ROW // 2 - piece.first) % CELLS_PER_ROW
        degrees = piece.degrees[:, skipped::CELLS_PER_ROW]
        cell = piece.first + skipped + CELLS_PER_ROW * np.arange(degrees.shape[1])
        sample, when = piece.completing(cell), cell / grid.RATE_HZ
        x, y = np.where(on_head[sample], np.nan, self._geometry.fractions(degrees))
        self.rings.gaze.append(
            when,
            t[sample],
            x=x,
            y=y,
            x_deg=degrees[0],
            y_deg=degrees[1],
            region=self._regions_at(when, x, y),
            sent=t[sample] - when < SENT_WITHIN_S,
            precision=np.where(np.isnan(degrees[0]), 0.0, self._precision(piece, skipped)),
        )

    def _precision(self, piece: grid.Piece, skipped: int) -> Floats:
        cells, count = np.concatenate((self._cells, piece.degrees), axis=1), piece.degrees.shape[1]
        self._cells = cells[:, -SCATTER_CELLS:]
        a, b, c, d = (
            cells[:, offset + skipped : offset + count : CELLS_PER_ROW]
            for offset in (0, STEP_CELLS, SCATTER_CELLS - STEP_CELLS, SCATTER_CELLS)
        )
        scatter_deg = np.fmin(np.hypot(*(b - a)), np.hypot(*(d - c)))
        return np.fmax(np.fmin((USELESS_DEG - scatter_deg) / (USELESS_DEG - PRECISE_DEG), 1), 0)

    def _fixations(self, found: Fixations, t: Floats, on_head: Bools) -> None:
        # In a scene camera, a steady look drifts whenever the head turns.
        kept = ~found.drifts | on_head[found.sample]
        sample, start_s, end_s = found.sample[kept], found.start_s[kept], found.end_s[kept]
        degrees = found.place_deg.compress(kept, axis=1)
        x, y = np.where(on_head[sample], np.nan, self._geometry.fractions(degrees))
        self.rings.fixations.append(
            end_s,
            t[sample],
            start_s=start_s,
            end_s=end_s,
            x_deg=degrees[0],
            y_deg=degrees[1],
            dispersion_deg=found.dispersion_deg[kept],
            region=self._regions_at(middle_s(start_s, end_s), x, y),
        )


def middle_s(start_s: Floats, end_s: Floats) -> Floats:
    """When a fixation's region is looked up: its middle, or that of its last two seconds."""
    return np.maximum((start_s + end_s) / 2, end_s - 1.0)
