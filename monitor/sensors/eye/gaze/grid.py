"""Gaze of any rate onto one 200 Hz grid, so that the detector's spans are fixed counts of cells."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil, floor
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from monitor.contract.streams import Floats, Ints
from monitor.dsp.rolling import BlockStatistic

Cells: TypeAlias = NDArray[Any]  # float32: ample for degrees, and half the memory traffic

RATE_HZ = 200.0
BRIDGE_S = 0.09  # between valid samples: the usual 75 ms of loss, and a 60 Hz step
RESTART_CELLS = 150  # after a longer silence the grid skips ahead; longer than any look-ahead

# Bridges that stamp on arrival send samples in bursts. They are spread out again.
BUNCHED_STEP = 0.4  # of the usual step
MAX_SHIFT_S = 0.1
STEP_BLOCK = 512  # samples that give the usual step; they must span many bursts


class Piece(NamedTuple):
    first: int  # cell i lies at i / RATE_HZ
    degrees: Cells  # x and y by cells; NaN where gaze is lost
    reached: Floats  # for each sample of the push, the last cell that it completed
    restart: tuple[int, float]  # the sample that ended the last silence: its index and `reached`

    def completing(self, cells: Ints | Floats) -> Ints:
        """For each cell, the index in the push of the sample that completed it."""
        return self.reached.searchsorted(cells)

    def mean_step_s(self, sample: Ints) -> Floats:
        """The mean step from the last silence up to each sample."""
        index, reached = self.restart
        return (self.reached[sample] - reached) / np.maximum(sample - index, 1) / RATE_HZ


class GazeGrid:
    """Resamples gaze. A cell is complete once a sample is `BRIDGE_S` and two cells past it."""

    def __init__(self) -> None:
        self._usual_step = BlockStatistic(STEP_BLOCK, _usual_step_s, 0.0)
        self._paced_s, self._lead_s, self._last_s = 0.0, -np.inf, -np.inf
        self._reached = -np.inf  # by the last sample
        self._restart = (0, 0.0)
        self._t, self._degrees = np.empty(0), np.empty(0, dtype=np.complex128)

    def push(self, t: Floats, degrees: NDArray[np.complex128]) -> Iterator[Piece]:
        """Take samples, and give the cells that they complete. `degrees` is x + iy."""
        t = self._spread(t) * RATE_HZ
        reached = np.floor(t - (BRIDGE_S * RATE_HZ + 2))
        restarts = (reached[1:] - reached[:-1] > RESTART_CELLS).nonzero()[0] + 1
        for first, stop in pairwise([0, *restarts.tolist(), len(t)]):
            if reached[first] - self._reached > RESTART_CELLS:
                if self._reached > -np.inf:
                    yield self._piece(self._reached + RESTART_CELLS, reached)
                self._reached, self._restart = reached[first] - 1, (first, reached[first])
            valid = ~np.isnan(degrees.real[first:stop])
            self._t = np.concatenate((self._t, t[first:stop][valid]))
            self._degrees = np.concatenate((self._degrees, degrees[first:stop][valid]))
            if reached[stop - 1] > self._reached:
                yield self._piece(reached[stop - 1], reached)
        self._restart = (self._restart[0] - len(t), self._restart[1])

    def _spread(self, t: Floats) -> Floats:
        """Delay each sample of a burst until it is one usual step after the one before."""
        steps_s = t - np.concatenate(([self._last_s], t[:-1]))
        usual_s = self._usual_step.push(steps_s)
        bunched = steps_s < BUNCHED_STEP * usual_s
        self._last_s = t[-1]
        if not bunched.any() and t[0] - self._paced_s >= self._lead_s:
            self._lead_s = t[-1] - self._paced_s
            return t
        min_s = bunched * usual_s
        min_s[0] += self._paced_s
        paced = np.add.accumulate(min_s)
        own = t - paced
        lead = np.maximum(np.maximum.accumulate(own), self._lead_s)
        self._paced_s, self._lead_s = paced[-1], lead[-1]
        return t + np.minimum(lead - own, MAX_SHIFT_S)

    def _piece(self, last: float, reached: Floats) -> Piece:
        first, self._reached = int(self._reached) + 1, last
        cells = np.full((2, int(last) + 1 - first), np.nan, dtype=np.float32)
        if len(self._t):
            t, degrees, nearest = self._t, self._degrees, np.rint(self._t)
            kept = nearest.searchsorted(last - BRIDGE_S * RATE_HZ - 2)
            self._t, self._degrees = t[kept:], degrees[kept:]
            _interpolate(cells, first, *_one_per_cell(nearest, t, degrees))
        return Piece(first, cells, reached, self._restart)


def _usual_step_s(steps_s: Floats) -> Floats:
    """Each row's mean step, without silences, and a little short so that delay cannot build up."""
    return np.add.reduce(steps_s, axis=1, where=steps_s < MAX_SHIFT_S) * (0.97 / STEP_BLOCK)


def _one_per_cell(
    nearest: Floats, t: Floats, degrees: NDArray[np.complex128]
) -> tuple[Floats, NDArray[np.complex128]]:
    """Average a fast tracker's samples, which lowers their noise."""
    new = nearest[1:] != nearest[:-1]
    if new.all():
        return t, degrees
    edges = np.concatenate(([0], new.nonzero()[0] + 1, [len(t)]))
    first, share = edges[:-1], 1 / (edges[1:] - edges[:-1])
    return np.add.reduceat(t, first) * share, np.add.reduceat(degrees, first) * share


def _interpolate(cells: Cells, first: int, t: Floats, degrees: NDArray[np.complex128]) -> None:
    """Fill `cells`, but not across gaps. `t` counts in cells."""
    place = np.arange(first, first + cells.shape[1], dtype=np.float64)
    found = np.interp(place, t, degrees, left=_LOST, right=_LOST)
    for gap in (t[1:] - t[:-1] > BRIDGE_S * RATE_HZ).nonzero()[0].tolist():
        found[max(floor(t[gap]) + 1 - first, 0) : max(ceil(t[gap + 1]) - first, 0)] = _LOST
    cells[0], cells[1] = found.real, found.imag


_LOST = complex(np.nan, np.nan)
