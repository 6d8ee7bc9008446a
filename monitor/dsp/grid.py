"""Bring a signal of any rate onto a fixed grid, so that later filters need not know the device."""

from typing import NamedTuple

import numpy as np

from monitor.contract.streams import Floats, Ints

LARGEST_VALUE = 1e9  # beyond any sensor; one such sample would swamp the running integral
LONGEST_GAP_S = 60.0  # of a longer gap, only this much is emitted


class Gridded(NamedTuple):
    t: Floats  # the middle of each cell
    at: Floats  # the stamp of the sample that completed it
    x: Floats  # NaN if the cell touches a gap or an invalid sample


class Grid:
    """Resamples a signal: each cell is the mean of the straight lines through the samples.

    That averages a fast signal and interpolates a slow one. Samples further apart than
    `max_step_s` are not joined. Look-ahead: half a cell and at most one sample.
    """

    def __init__(self, rate_hz: float, max_step_s: float) -> None:
        self.rate_hz, self._max_step_s = rate_hz, max_step_s
        # The last sample's stamp and value, and the running integrals of signal and of bad time.
        self._last: tuple[float, float, float, float] | None = None
        self._edge = np.full((2, 1), np.nan)  # both integrals at the last cell edge

    def push(self, t: Floats, x: Floats) -> Gridded:
        x = np.where(np.abs(x) < LARGEST_VALUE, x, np.nan)
        last = self._last or (float(t[0]) - 1e-9, float(x[0]), 0.0, 0.0)
        t, x = np.concatenate(([last[0]], t)), np.concatenate(([last[1]], x))
        step = t[1:] - t[:-1]
        pieces = step * (x[1:] + x[:-1]) / 2
        bad = np.isnan(pieces) | (step > self._max_step_s)
        area = np.add.accumulate(np.concatenate(([last[2]], np.where(bad, 0.0, pieces))))
        lost = np.add.accumulate(np.concatenate(([last[3]], np.where(bad, step, 0.0))))
        self._last = (float(t[-1]), float(x[-1]), float(area[-1]), float(lost[-1]))

        edge_s, piece = self._edges(t)
        into = edge_s - t[piece]
        value = x[piece] + (x[piece + 1] - x[piece]) * (into / step[piece]) / 2
        partial = np.where(bad[piece], 0.0, into * value), np.where(bad[piece], into, 0.0)
        at_edges = np.array((area[piece] + partial[0], lost[piece] + partial[1]))
        at_edges = np.concatenate((self._edge, at_edges), axis=1)
        self._edge = at_edges[:, -1:]
        cell_area, cell_lost = at_edges[:, 1:] - at_edges[:, :-1]
        mean = np.where(cell_lost < 1e-6, cell_area * self.rate_hz, np.nan)
        return Gridded(edge_s - 0.5 / self.rate_hz, t[piece + 1], mean)

    def _edges(self, t: Floats) -> tuple[Floats, Ints]:
        """The cell edges passed, and for each the index of the sample before it."""
        cell = np.floor(t * self.rate_hz)
        passed = np.minimum(cell[1:] - cell[:-1], LONGEST_GAP_S * self.rate_hz).astype(np.int64)
        piece = np.repeat(np.arange(len(passed)), passed)
        remaining = np.cumsum(passed)[piece] - 1 - np.arange(len(piece))
        return (cell[piece + 1] - remaining) / self.rate_hz, piece
