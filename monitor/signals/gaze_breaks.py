"""Where fixations break off: at saccades, and where gaze is lost. Pure functions of grid cells.

A saccade is found as a step between the mean positions before and after it (Olsson 2007), which
stays visible in noise that swamps velocity. Its edges are then placed on the finer scale. Both
thresholds follow the noise of the surrounding 0.6 s, as in Engbert and Kliegl (2003).

Spans count cells of 5 ms. Each break depends on `BEHIND` and `AHEAD` cells around its anchor alone.
"""

import numpy as np

from monitor.signals.gaze_grid import RATE_HZ, Cells
from monitor.signals.rolling import rolling
from monitor.streams import Floats, Ints

BEHIND, AHEAD = 112, 44

# One row per break in the table that `find_breaks` returns. Fixation is impossible from START to
# END; a saccade lasts from START to LANDED, and the eye wobbles from there to END.
ANCHOR, KIND, START, LANDED, END, NOISE, AMPLITUDE, VELOCITY, ACCELERATION = range(9)
SACCADE, LOST, FOUND = range(3)

MEAN = 8  # cells on each side of a step
REACH = 16  # from a saccade's middle to its furthest edge
PLACE = 5  # amplitude is taken between the medians of the 55 ms before and after
PLACE_SPAN = np.arange(-PLACE, PLACE + 1)
NOISE_SPAN = np.arange(-100, 25, 4)

# Round values in the range that the literature uses, checked on Lund2013 (see docs/eye.md).
LEAST_AMPLITUDE_DEG = 0.4
LEAST_PEAK_DEG_S = 25.0
STEP_NOISES = 4.6  # times the lower quartile of the steps around: 3.5 SD of white noise
NOISY_DEG = 0.1  # in 10 ms; from here on the path is smoothed, and wobble is too small to see
EDGE_DEG_S, EDGE_SHARE = 15.0, 0.05  # a saccade ends below this speed plus this share of its peak
ONSET_FACTOR = 2.0  # it starts more abruptly than it ends (Nyström and Holmqvist 2010)
WOBBLE_SPAN = np.arange(1, 9)
WOBBLE_DEG_S, WOBBLE_NOISES = 20.0, 3.5
UNSEEN_WOBBLE_CELLS_PER_DEG, UNSEEN_WOBBLE_CELLS = 1.0, 5.0  # their 25 ms, less for small saccades
LID_STEP_DEG, LID_NOISES = 0.7, 2.5  # beside a loss, a larger step is the eyelid's doing
LID_SPAN = np.arange(MEAN, AHEAD - MEAN)


def find_breaks(cells: Cells, first: int, stop: int) -> Floats:
    """The breaks anchored in `first:stop`, in order, with times as indices into `cells`."""
    total = rolling(np.add, cells, MEAN)
    step = np.full(cells.shape, np.nan, dtype=np.float32)
    step[:, MEAN:-MEAN] = (total[:, MEAN + 1 :] - total[:, : -MEAN - 1]) / MEAN
    step_square = _square(step)
    saccades = _saccades(cells, step, step_square, first, stop)
    lost = np.isnan(cells[0, first - 1 : stop])
    edges = (lost[1:] != lost[:-1]).nonzero()[0]
    if not len(edges):
        return saccades
    breaks = np.concatenate((saccades, _losses(step_square, edges + first, lost[edges + 1])), 1)
    return breaks[:, breaks[ANCHOR].argsort()]


def _square(xy: Cells) -> Cells:
    return xy[0] * xy[0] + xy[1] * xy[1]


def _noise(square: Cells, around: Ints, share: float) -> Floats:
    """The root of a quantile of what is known near each cell."""
    ordered = np.sort(square[around[:, None] + NOISE_SPAN])
    known = len(NOISE_SPAN) - np.isnan(ordered).sum(axis=1)
    return np.sqrt(ordered[np.arange(len(around)), (known * share).astype(np.int64)])


def _saccades(cells: Cells, step: Cells, step_square: Cells, first: int, stop: int) -> Floats:
    own = step_square[first:stop]
    most = rolling(np.fmax, step_square[first - MEAN : stop + MEAN], MEAN)
    peaks = (own > most[: -MEAN - 1]) & (own >= most[MEAN + 1 :]) & (own > LEAST_AMPLITUDE_DEG**2)
    peak = peaks.nonzero()[0] + first
    if not len(peak):
        return np.empty((ACCELERATION + 1, 0))
    noise, size = _noise(step_square, peak, 0.25), np.sqrt(step_square[peak])
    clear = size > STEP_NOISES * noise
    peak, noise, size = peak[clear], noise[clear], size[clear]

    fine_square = np.empty_like(step_square)
    fine_square[1:-1] = _square(cells[:, 2:] - cells[:, :-2])
    fine_noise = _noise(fine_square, peak, 0.4)
    noisy = np.minimum(fine_noise / NOISY_DEG, 1)
    near = cells.take(peak[:, None] + np.arange(-REACH - 1, REACH + 2), axis=1)
    near *= (step.take(peak, axis=1) / size)[..., None]
    path = near[0] + near[1]  # along the saccade's own direction
    path = path[:, 1:-1] + 0.3 * noisy[:, None] * (path[:, 2:] + path[:, :-2] - 2 * path[:, 1:-1])
    start, landed, velocity, acceleration = _edges(path)
    start, landed = start + (peak - REACH), landed + (peak - REACH)

    left, rest = (start + 0.5).astype(np.int64), (landed + 0.5).astype(np.int64)
    amplitude = np.sqrt(_square(_place(cells, rest + PLACE) - _place(cells, left - PLACE)))
    limit = np.maximum(WOBBLE_DEG_S * 2 / RATE_HZ, WOBBLE_NOISES * fine_noise)
    moving = fine_square[rest[:, None] + WOBBLE_SPAN] > (limit * limit)[:, None]
    unseen = noisy * np.minimum(amplitude * UNSEEN_WOBBLE_CELLS_PER_DEG, UNSEEN_WOBBLE_CELLS)
    end = landed + np.fmax((moving * WOBBLE_SPAN).max(axis=1), _dyadic(unseen))

    # A spike makes a step in the means, but leaves the medians where they were.
    spike = amplitude < np.maximum(LEAST_AMPLITUDE_DEG, STEP_NOISES * noise)
    kind = np.full(len(peak), SACCADE)
    table = np.array((peak, kind, start, landed, end, noise, amplitude, velocity, acceleration))
    return table[:, ~spike & (velocity > LEAST_PEAK_DEG_S)]


def _place(cells: Cells, middle: Ints) -> Cells:
    """The median position around each cell."""
    return np.sort(cells.take(middle[:, None] + PLACE_SPAN, axis=1))[..., PLACE]


def _edges(path: Cells) -> tuple[Floats, Floats, Floats, Floats]:
    """Each row's onset and offset, and its peak velocity and acceleration.

    The edges enclose the stretch that gains most on a steady threshold speed. That works on
    positions, so unlike the first crossing of a threshold it is not cut short by one noisy cell.
    """
    velocities = (path[:, 2:] - path[:, :-2]) * (RATE_HZ / 2)
    middle = velocities[:, REACH - 5 : REACH + 4]
    fastest, velocity = middle.argmax(axis=1)[:, None] + (REACH - 4), middle.max(axis=1)
    rising = velocities[:, REACH - 7 : REACH + 2] - velocities[:, REACH - 9 : REACH]
    speed = EDGE_DEG_S + EDGE_SHARE * velocity
    place = np.arange(path.shape[1], dtype=np.float32)
    behind = np.minimum(ONSET_FACTOR * speed, 0.7 * velocity)[:, None] * (place / RATE_HZ) - path
    ahead = path - np.minimum(speed, 0.6 * velocity)[:, None] * (place / RATE_HZ)
    start, landed = _summit(behind, place < fastest), _summit(ahead, place > fastest)
    return start, landed, velocity, np.fmax.reduce(rising, axis=1) * (RATE_HZ / 2)


def _summit(gain: Cells, allowed: np.ndarray) -> Floats:
    """Where each row is highest, refined between cells by a parabola."""
    best = np.fmax(np.where(allowed, gain, -np.inf), -np.inf)[:, 1:-1].argmax(axis=1) + 1
    flat, index = gain.ravel(), np.arange(0, gain.size, gain.shape[1]) + best
    left, top, right = flat[index - 1], flat[index], flat[index + 1]
    shift = (right - left) / np.maximum(4 * top - 2 * (left + right), 1e-9)
    return best + _dyadic(np.fmin(np.fmax(shift, -0.5), 0.5))


def _dyadic(cells: Cells) -> Cells:
    """In 64ths, so that adding an index is exact wherever the buffer happens to begin."""
    return np.rint(cells * 64) / 64


def _losses(step_square: Cells, edge: Ints, begins: np.ndarray) -> Floats:
    """A loss reaches outward for as long as gaze moves: a closing or opening lid drags it along."""
    noise = _noise(step_square, edge, 0.25)
    limit = np.fmax(LID_STEP_DEG, LID_NOISES * noise)
    outward = np.where(begins, -1, 1)
    steps = step_square[(edge - begins)[:, None] + outward[:, None] * LID_SPAN]
    still = ~(steps > (limit * limit)[:, None])  # the next loss, which is NaN, also ends it
    moved = np.where(still.any(axis=1), still.argmax(axis=1), len(LID_SPAN))
    reach = edge - 0.5 + outward * np.where(moved > 0, moved + MEAN - 2, 0)
    table = np.full((ACCELERATION + 1, len(edge)), np.nan)
    table[ANCHOR], table[KIND], table[NOISE] = edge, np.where(begins, LOST, FOUND), noise
    table[START], table[END] = np.where(begins, reach, edge), np.where(begins, edge, reach)
    return table
