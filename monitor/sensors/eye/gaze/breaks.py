"""Where fixations break off: at saccades, and where gaze is lost. Pure functions of grid cells.

A saccade is found as a step between the mean positions before and after it (Olsson 2007), which
stays visible in noise that swamps velocity. Its edges are then placed on the finer scale. Both
thresholds follow the noise of the surrounding 0.6 s, as in Engbert and Kliegl (2003).

Spans count cells of 5 ms. Each break depends on `BEHIND` and `AHEAD` cells around its anchor alone.
"""

from typing import NamedTuple

import numpy as np

from monitor.contract.streams import Bools, Floats, Ints
from monitor.dsp.rolling import rolling
from monitor.sensors.eye.gaze.grid import RATE_HZ, Cells

BEHIND, AHEAD = 112, 44

# The rows of `find_breaks`' table, which has a column per break. No fixation lies between
# START and END; a saccade lasts from START to LANDED, and then the eye wobbles. NOISE is the usual
# step between means, and JITTER the usual one in 10 ms.
ROWS = 10
ANCHOR, KIND, START, LANDED, END, NOISE, JITTER, AMPLITUDE, VELOCITY, ACCELERATION = range(ROWS)
SACCADE, LOST, FOUND = range(3)

MEAN = 8  # cells on each side of a step
REACH = 16  # from a saccade's middle to its furthest edge
CORE = 4  # from its middle to its fastest cell, at most
PLACE = 12  # amplitude is taken between the places held for this long before and after
NOISE_SPAN = np.arange(-100, 25, 4)

# Round values in the range that the literature uses, checked on Lund2013 (see docs/eye.md).
MIN_AMPLITUDE_DEG = 0.4
JITTER_AMPLITUDES, JITTERY_AMPLITUDE_DEG = 4.0, 0.8  # and larger in jitter, up to this size
MIN_PEAK_DEG_S = 25.0
STEP_NOISES = 4.6  # times the lower quartile of the steps around: 3.5 SD of white noise
NOISY_DEG = 0.1  # in 10 ms; from here on the path is smoothed, and wobble is too small to see
SMOOTHING = 0.3  # the weight of each neighbour
EDGE_DEG_S, EDGE_SHARE = 15.0, 0.05  # a saccade ends below this speed plus this share of its peak
EDGE_JITTERS, JITTERY_EDGE_DEG_S = 25.0, 10.0  # plus this per degree of jitter, at most
MAX_EDGE_SHARE = 0.7  # of the peak, for the smallest saccades
ONSET_FACTOR = 2.0  # it starts more abruptly than it ends (Nyström and Holmqvist 2010)
WOBBLE_SPAN = np.arange(1, 9)[:, None]
WOBBLE_DEG_S, WOBBLE_NOISES = 20.0, 3.5
UNSEEN_WOBBLE_CELLS_PER_DEG, UNSEEN_WOBBLE_CELLS = 1.0, 5.0  # their 25 ms, less for small saccades
LID_STEP_DEG, LID_NOISES = 0.7, 2.5  # beside a loss, a larger step is the eyelid's doing
LID_SPAN = np.arange(MEAN, AHEAD - MEAN)


def find_breaks(cells: Cells, first: int, stop: int) -> Floats:
    """The breaks anchored in `first:stop`, in order, with times as indices into `cells`."""
    path = _Path.of(cells)
    breaks = _saccades(path, *_peaks(path, first, stop))
    lost = np.isnan(cells[0, first - 1 : stop])
    edges = (lost[1:] != lost[:-1]).nonzero()[0]
    if len(edges):
        breaks = np.concatenate((breaks, _losses(path, edges + first, lost[edges + 1])), axis=1)
        breaks = breaks.take(breaks[ANCHOR].argsort(), axis=1)
    return breaks


class _Path(NamedTuple):
    """Gaze at three scales. Squares are of lengths; the first and last cells' are not set."""

    cells: Cells
    sums: Cells  # of the `MEAN // 2` cells from each on
    step: Cells  # from the mean before each cell to the mean after it
    step_square: Cells
    fine_square: Cells  # from the cell before to the cell after

    @classmethod
    def of(cls, cells: Cells) -> "_Path":
        sums = rolling(np.add, cells, MEAN // 2)
        means = sums[:, MEAN // 2 :] + sums[:, : -MEAN // 2]
        means /= MEAN
        step, fine = np.zeros_like(cells), np.zeros_like(cells)
        np.subtract(means[:, MEAN + 1 :], means[:, : -MEAN - 1], out=step[:, MEAN:-MEAN])
        np.subtract(cells[:, 2:], cells[:, :-2], out=fine[:, 1:-1])
        return cls(cells, sums, step, _square(step), _square(fine))

    def place(self, first: Ints) -> Cells:
        """The place held for `PLACE` cells from each: a median of three means, deaf to spikes."""
        a, b, c = (self.sums.take(first + i, axis=1) for i in range(0, PLACE, MEAN // 2))
        return np.fmax(np.fmin(a, b), np.fmin(np.fmax(a, b), c)) / (MEAN // 2)


def _square(xy: Cells) -> Cells:
    return xy[0] * xy[0] + xy[1] * xy[1]


def _noise(square: Cells, around: Ints, share: float) -> Cells:
    """The root of a quantile of what is known near each cell."""
    ordered = square.take(around[:, None] + NOISE_SPAN)
    ordered.sort()
    quantile = ordered[:, int(len(NOISE_SPAN) * share)].copy()
    if len(gappy := np.isnan(ordered[:, -1]).nonzero()[0]):
        known = len(NOISE_SPAN) - np.isnan(ordered[gappy]).sum(axis=1)
        quantile[gappy] = ordered[gappy, (known * share).astype(np.int64)]
    return np.sqrt(quantile)


def _peaks(path: _Path, first: int, stop: int) -> tuple[Ints, Cells]:
    """Where the step is the largest within `MEAN` cells and clears the noise, and that noise."""
    own = path.step_square[first:stop]
    most = rolling(np.fmax, path.step_square[first - MEAN : stop + MEAN], MEAN)
    peaks = (own > most[: -MEAN - 1]) & (own >= most[MEAN + 1 :]) & (own > MIN_AMPLITUDE_DEG**2)
    peak = peaks.nonzero()[0] + first
    noise = _noise(path.step_square, peak, 0.25)
    clear = path.step_square[peak] > (STEP_NOISES * noise) ** 2
    return peak[clear], noise[clear]


def _saccades(path: _Path, peak: Ints, noise: Cells) -> Floats:
    if not len(peak):
        return np.empty((ROWS, 0))
    jitter = _noise(path.fine_square, peak, 0.4)
    noisy = np.minimum(jitter / NOISY_DEG, 1)
    near = path.cells.take(np.arange(-REACH - 1, REACH + 2)[:, None] + peak, axis=1)
    near *= (path.step.take(peak, axis=1) / np.sqrt(path.step_square[peak]))[:, None]
    along = near[0] + near[1]  # cells by saccades, each in its own direction
    along = along[1:-1] + SMOOTHING * noisy * (along[2:] + along[:-2] - 2 * along[1:-1])
    start, landed, velocity, acceleration = _edges(along, jitter)
    start, landed = start + (peak - REACH), landed + (peak - REACH)

    left, rest = (start + 0.5).astype(np.int64), (landed + 0.5).astype(np.int64)
    amplitude = np.sqrt(_square(path.place(rest) - path.place(left + 1 - PLACE)))
    limit = np.maximum(WOBBLE_DEG_S * 2 / RATE_HZ, WOBBLE_NOISES * jitter)
    moving = path.fine_square.take(WOBBLE_SPAN + rest) > limit * limit
    unseen = noisy * np.minimum(amplitude * UNSEEN_WOBBLE_CELLS_PER_DEG, UNSEEN_WOBBLE_CELLS)
    end = landed + np.fmax((moving * WOBBLE_SPAN).max(axis=0), _dyadic(unseen))

    jump = np.minimum(JITTER_AMPLITUDES * jitter, JITTERY_AMPLITUDE_DEG)
    spike = amplitude < np.maximum(np.maximum(MIN_AMPLITUDE_DEG, jump), STEP_NOISES * noise)
    kind = np.full(len(peak), SACCADE)
    measures = (noise, jitter, amplitude, velocity, acceleration)
    table = np.array((peak, kind, start, landed, end, *measures))
    return table.compress(~spike & (velocity > MIN_PEAK_DEG_S), axis=1)


def _edges(along: Cells, jitter: Cells) -> tuple[Floats, Floats, Cells, Cells]:
    """Each column's onset and offset, and its peak velocity and acceleration.

    The edges enclose the stretch that gains most on a steady threshold speed. That works on
    positions, so unlike the first crossing of a threshold it is not cut short by one noisy cell.
    """
    core = along[REACH - CORE - 5 : REACH + CORE + 2]
    velocities = (core[2:] - core[:-2]) * (RATE_HZ / 2)
    acceleration = np.fmax.reduce(velocities[2:-2] - velocities[:-4]) * (RATE_HZ / 2)
    velocity = velocities[4:].max(axis=0)
    speed = EDGE_DEG_S + EDGE_SHARE * velocity + np.fmin(EDGE_JITTERS * jitter, JITTERY_EDGE_DEG_S)
    onset_speed = np.minimum(ONSET_FACTOR * speed, MAX_EDGE_SHARE * velocity)
    speed = np.minimum(speed, MAX_EDGE_SHARE * velocity)
    time_s = np.arange(REACH + 2, dtype=np.float32)[:, None] / RATE_HZ
    start = _summit(onset_speed * time_s - along[: REACH + 2])
    landed = _summit(along[REACH - 1 :] - speed * time_s) + (REACH - 1)
    return start, landed, velocity, acceleration


def _summit(gain: Cells) -> Floats:
    """Where each column is highest, refined between cells by a parabola."""
    best = np.fmax(gain[1:-1], -np.inf).argmax(axis=0) + 1
    width = gain.shape[1]
    index = best * width + np.arange(width)
    left, top, right = gain.take(index - width), gain.take(index), gain.take(index + width)
    shift = (right - left) / np.maximum(4 * top - 2 * (left + right), 1e-9)
    return best + _dyadic(np.fmin(np.fmax(shift, -0.5), 0.5))


def _dyadic(cells: Cells) -> Cells:
    """Round to 64ths, so that adding an index is exact wherever the buffer happens to begin."""
    return np.rint(cells * 64) / 64


def _losses(path: _Path, edge: Ints, begins: Bools) -> Floats:
    """Breaks at losses, which reach outward while gaze moves: a closing or opening lid drags it."""
    noise = _noise(path.step_square, edge, 0.25)
    limit = np.fmax(LID_STEP_DEG, LID_NOISES * noise)
    outward = np.where(begins, -1, 1)
    steps = path.step_square.take(
        np.where(begins, edge - 1, edge)[:, None] + outward[:, None] * LID_SPAN
    )
    still = ~(steps > (limit * limit)[:, None])  # the next loss, which is NaN, also ends it
    moved = np.where(still.any(axis=1), still.argmax(axis=1), len(LID_SPAN))
    reach = edge - begins / 2 + outward * np.where(moved > 0, moved + MEAN - 2, 0)
    table = np.full((ROWS, len(edge)), np.nan)
    table[ANCHOR], table[KIND], table[NOISE] = edge, np.where(begins, LOST, FOUND), noise
    table[JITTER] = _noise(path.fine_square, edge, 0.4)
    table[START], table[END] = np.where(begins, reach, edge), np.where(begins, edge, reach)
    return table
