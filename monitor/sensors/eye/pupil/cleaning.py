"""Pupil size and blinks, cleaned after Kret and Sjak-Shie (2019) with the past alone.

The eyes are merged, and the result put on a 40 Hz grid. There, cells
are rejected for their dilation speed, their distance from the trend, or lying beside a gap. What is
left is averaged to 10 Hz, which stands in for the authors' 4 Hz low-pass. Gaps stay empty.
"""

from typing import NamedTuple

import numpy as np

from monitor.contract.streams import Bools, Floats, Ints
from monitor.dsp.grid import Grid
from monitor.dsp.ring import Ring
from monitor.dsp.rolling import BlockStatistic, Tail, TrailingMean, held, runs

RATE_HZ = 10.0

# From Kret and Sjak-Shie's code.
MADS = 16
GAP_S = 0.075  # a shorter loss is bridged; beside a longer one, two cells (50 ms) are dropped

LONGEST_STEP_S = 0.13  # between samples, so that a pupil stream of 10 Hz still has no gaps
CELL_HZ = 40.0
CELLS_PER_ROW = 4
CONTEXT_CELLS = 3
NOISE_CELLS = 200
# In diameters a second. A light reflex reaches the first, so smooth data must not push the limit
# below it; the second holds until the noise is known, and however noisy the data.
SPEED_LIMITS = (2.0, 8.0)
EYE_DIFFERENCE_SAMPLES = 256
BLINK_S = (GAP_S, 0.6)  # a longer loss is a look away or closed eyes


class PupilRows(NamedTuple):
    t: Floats
    at: Floats
    size: Floats
    sent: Bools  # whether the tracker was sending, though perhaps nothing valid


class _ShutTime:
    """For how long the tracker said that it saw no pupil, as far back as a blink can reach."""

    def __init__(self) -> None:
        self._stamps = Tail(2, 1)
        self._t, self._totals_s = np.empty(0), np.zeros(1)  # invalid samples; the total around each

    def push(self, t: Floats, lost: Ints) -> None:
        (stamps,) = self._stamps.extended(t)
        if not len(lost):
            return
        # The lesser of two steps, so that a sample does not speak for frames dropped before it.
        steps_s = np.minimum(t[lost] - stamps[lost + 1], stamps[lost + 1] - stamps[lost])
        totals_s = np.add.accumulate(np.append(self._totals_s[-1], np.fmax(steps_s, 0.0)))
        old = self._t.searchsorted(stamps[1] - 2 * BLINK_S[1])
        self._t = np.append(self._t[old:], t[lost])
        self._totals_s = np.append(self._totals_s[old:-1], totals_s)

    def between(self, start_s: Floats, end_s: Floats) -> Floats:
        before_s, after_s = self._totals_s[self._t.searchsorted((start_s, end_s))]
        return np.subtract(after_s, before_s)


class PupilCleaner:
    """Cleans the pupil, 0.125 s and a sample after a row's middle; up to `GAP_S` more at a loss."""

    def __init__(self, blinks: Ring) -> None:
        self._blinks = blinks
        self._difference = TrailingMean(EYE_DIFFERENCE_SAMPLES)
        self._valid_s = -np.inf
        self._grid = Grid(CELL_HZ, LONGEST_STEP_S)
        self._limit = BlockStatistic(NOISE_CELLS, _speed_limit, SPEED_LIMITS[1])
        self._cells = np.empty((5, 0))  # t, at, size, speed from the cell before, speed limit
        self._lost_s = -np.inf  # since when the pupil has been lost, if it is
        self._shut = _ShutTime()

    def push(self, t: Floats, left: Floats, right: Floats) -> PupilRows | None:
        size = self._merged(left, right)
        lost = np.isnan(size)
        self._shut.push(t, np.flatnonzero(lost))
        if lost.any():
            valid_s = np.maximum(np.maximum.accumulate(np.where(lost, -np.inf, t)), self._valid_s)
            self._valid_s = valid_s[-1]
            kept = ~lost | (t - valid_s > GAP_S)
            t, size = t[kept], size[kept]
        else:
            self._valid_s = t[-1]
        if not len(t):
            return None
        cells = self._grid.push(t, size)
        if not len(cells.t):
            return None
        self._find_blinks(*cells)
        return self._rows(*cells)

    def _merged(self, left: Floats, right: Floats) -> Floats:
        """The mean of both eyes. One eye alone is shifted by their usual difference."""
        half = (left - right) / 2
        both = ~np.isnan(half)
        usual = self._difference.push(half[both])
        size = left - half
        if not both.all():
            usual[0] = np.nan_to_num(usual[0])
            usual = held(usual, both)
            size = np.where(both, size, np.fmax(left - usual, right + usual))
        return np.where(size > 0, size, np.nan)

    def _find_blinks(self, t: Floats, at: Floats, size: Floats) -> None:
        """A blink is a short loss in which the tracker mostly said that it saw no pupil."""
        lost = np.isnan(size)
        if np.isnan(self._lost_s) and not lost.any():
            return
        first, stop = runs(np.append(not np.isnan(self._lost_s), lost))
        edges_s = np.append(self._lost_s, t - 0.5 / CELL_HZ)
        self._lost_s = edges_s[first[-1]] if lost[-1] else np.nan
        first, stop = first[stop <= len(t)], stop[stop <= len(t)]
        # The grid blanks every cell that a loss touches, which adds half a cell at each end.
        start_s, end_s = edges_s[first] + 0.5 / CELL_HZ, edges_s[stop] - 0.5 / CELL_HZ
        blink = (end_s - start_s > BLINK_S[0] - 1e-6) & (end_s - start_s < BLINK_S[1] + 1e-6)
        blink &= self._shut.between(start_s, end_s) >= (end_s - start_s) / 2
        end_s = end_s[blink]
        self._blinks.append(end_s, at[stop[blink] - 1], start_s=start_s[blink], end_s=end_s)

    def _rows(self, t: Floats, at: Floats, size: Floats) -> PupilRows | None:
        before = np.concatenate((self._cells[2, -1:] if self._cells.size else [np.nan], size[:-1]))
        speed = np.abs(size - before) * (2 * CELL_HZ) / (size + before)
        new = np.empty((5, len(t)))
        new[0], new[1], new[2], new[3], new[4] = t, at, size, speed, self._limit.push(speed)
        cells = np.concatenate((self._cells, new), axis=1)
        count = (cells.shape[1] - 2 * CONTEXT_CELLS) // CELLS_PER_ROW * CELLS_PER_ROW
        self._cells = cells[:, max(count, 0) :]
        if count <= 0:
            return None
        cells = cells[:, : count + 2 * CONTEXT_CELLS]
        good = _plausible(*cells[2:])
        t, at, size = cells[:3, CONTEXT_CELLS:-CONTEXT_CELLS]
        total, kept = np.where(good, size, 0.0), good.astype(np.float64)
        total, kept = (x[0::4] + x[1::4] + x[2::4] + x[3::4] for x in (total, kept))
        return PupilRows(
            t[3::4] - 1.5 / CELL_HZ,
            cells[1, 2 * CONTEXT_CELLS + 3 :: 4],
            total / np.where(kept >= 2, kept, np.nan),
            at[3::4] - t[3::4] < LONGEST_STEP_S + 1 / CELL_HZ,
        )


def _speed_limit(speeds: Floats) -> Floats:
    """Median plus 16 MAD of each row. Lost cells sort last, so they only loosen it."""
    middle = speeds.shape[1] // 2
    median = np.sort(speeds)[:, middle]
    limit = median + MADS * np.sort(np.abs(speeds - median[:, None]))[:, middle]
    return np.fmax(np.fmin(limit, SPEED_LIMITS[1]), np.where(np.isnan(limit), 0, SPEED_LIMITS[0]))


def _plausible(size: Floats, speed: Floats, limit: Floats) -> Bools:
    """Which sizes are plausible, for all but the three cells at each end."""
    slow = speed <= limit
    # The trend is made of cells two and three away, so a short plateau cannot vouch for itself.
    earlier = np.where(np.isnan(size[:-6]), size[1:-5], size[:-6])
    later = np.where(np.isnan(size[6:]), size[5:-1], size[6:])
    trend = (earlier + later) / 2
    on_trend = np.abs(size[3:-3] - trend) * CELL_HZ <= limit[3:-3] * trend
    # A speed is NaN beside a gap, so these four also clear two cells on each side of one.
    return on_trend & slow[2:-4] & slow[3:-3] & slow[4:-2] & slow[5:-1]
