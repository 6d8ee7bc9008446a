"""Fixations and saccades, as they end. A fixation is what lies between two breaks."""

from typing import NamedTuple

import numpy as np

from monitor.contract.streams import Bools, Floats, Ints
from monitor.sensors.eye.gaze import breaks as b
from monitor.sensors.eye.gaze.grid import RATE_HZ, Cells, Piece

MIN_FIXATION_CELLS = 10  # 50 ms; Hooge et al. (2018) advise 60, of which wobble takes some
MEASURED_CELLS = 400  # of a longer fixation, the last 2 s give its place and dispersion
REBOUND_CELLS = 12  # a step under half the size this soon after a saccade is its wobble
UNSMEARED_STEP_S = 1 / 150  # a slower tracker's samples smear a saccade's edges
# Gaze that drifts further than noise can, and faster than this, is pursuit or an opening lid.
DRIFT_DEG, DRIFT_DEG_S, DRIFT_NOISES = 1.0, 5.0, 6.0
# In a jittery trace, a drift of up to this size is more often two fixations and an unseen saccade.
JITTERY_DRIFT_DEG, JITTERY_DEG = 2.7, 0.12

HELD_CELLS = MEASURED_CELLS + b.BEHIND + b.AHEAD
_TIMES = [b.ANCHOR, b.START, b.LANDED, b.END]


class Fixations(NamedTuple):
    sample: Ints  # the index in the push of the sample that made each known
    start_s: Floats
    end_s: Floats
    place_deg: Cells
    dispersion_deg: Cells  # range in x plus range in y (Salvucci and Goldberg 2000)
    drifts: Bools


class Saccades(NamedTuple):
    sample: Ints
    start_s: Floats
    end_s: Floats
    amplitude_deg: Floats
    peak_velocity_deg_s: Floats
    peak_acceleration_deg_s2: Floats


class EventDetector:
    """Finds fixations and saccades, `breaks.AHEAD` cells after the middle of the ending break."""

    def __init__(self) -> None:
        self._cells = np.full((2, HELD_CELLS), np.nan, dtype=np.float32)
        self._previous = np.full((b.ROWS, 1), np.nan)  # the last break
        self._previous[b.KIND], self._previous[b.END] = b.LOST, -np.inf

    def push(self, piece: Piece) -> tuple[Fixations, Saccades] | None:
        cells = np.concatenate((self._cells, piece.degrees), axis=1)
        self._cells = cells[:, -HELD_CELLS:]
        origin = piece.first - HELD_CELLS
        breaks = b.find_breaks(cells, HELD_CELLS - b.AHEAD, cells.shape[1] - b.AHEAD)
        if not breaks.shape[1]:
            return None
        breaks[_TIMES] += origin
        sample = piece.completing(breaks[b.ANCHOR] + b.AHEAD)
        smear = np.maximum(piece.mean_step_s(sample) - UNSMEARED_STEP_S, 0) * (RATE_HZ / 4)
        smear = np.fmax(np.minimum(smear, (breaks[b.LANDED] - breaks[b.START]) / 4), 0)
        breaks[b.START] += smear
        breaks[b.LANDED] -= smear / 2

        chain = np.concatenate((self._previous, breaks), axis=1)
        chain[b.END] = np.maximum.accumulate(chain[b.END])
        self._previous = chain[:, -1:]
        before = chain[:, :-1]
        fixations = _fixations(cells, origin, before, breaks, sample)
        return fixations, _saccades(cells, origin, before, breaks, sample)


def _fixations(
    cells: Cells, origin: int, before: Floats, breaks: Floats, sample: Ints
) -> Fixations:
    start, end = before[b.END], breaks[b.START]
    kept = (end - start >= MIN_FIXATION_CELLS) & (before[b.KIND] != b.LOST)
    start, end = start[kept], end[kept]
    stop = np.floor(end).astype(np.int64) - origin
    first = np.maximum(np.ceil(start).astype(np.int64) - origin, stop - MEASURED_CELLS)
    third = (stop - first) // 3
    cuts = np.array((first, first + third, stop - third, stop)).T
    sums = np.add.reduceat(cells, cuts.ravel(), axis=1)
    early, middle, late = sums[:, 0::4], sums[:, 1::4], sums[:, 2::4]
    whole = cuts[:, ::3].ravel()
    extent = (np.maximum.reduceat(cells, whole, 1) - np.minimum.reduceat(cells, whole, 1))[:, ::2]
    drift = np.hypot(*(late - early)) / third
    limit = np.maximum(DRIFT_DEG, (stop - first - third) * (DRIFT_DEG_S / RATE_HZ))
    unseen = JITTERY_DRIFT_DEG * np.minimum(breaks[b.JITTER] / JITTERY_DEG, 1) ** 2
    noise = np.fmax(DRIFT_NOISES * breaks[b.NOISE], unseen)
    return Fixations(
        sample[kept],
        start / RATE_HZ,
        end / RATE_HZ,
        (early + middle + late) / (stop - first),
        extent[0] + extent[1],
        drift > np.fmax(limit, noise[kept]),
    )


def _saccades(cells: Cells, origin: int, before: Floats, breaks: Floats, sample: Ints) -> Saccades:
    start, amplitude = breaks[b.START], breaks[b.AMPLITUDE]
    since = start - before[b.LANDED]
    rebound = (since < 0) | ((since < REBOUND_CELLS) & (amplitude < before[b.AMPLITUDE] / 2))
    lid_opening = (before[b.KIND] == b.FOUND) & (start < before[b.END] - 2)
    ahead = np.arange(0, b.REACH + 1, 2)[:, None] + (breaks[b.ANCHOR].astype(np.int64) - origin)
    lid_closing = np.isnan(cells[0].take(ahead)).any(axis=0)
    kept = ~(rebound | lid_opening | lid_closing) & (amplitude > 0) & (breaks[b.LANDED] > start)
    found = breaks.compress(kept, axis=1)
    return Saccades(
        sample[kept], found[b.START] / RATE_HZ, found[b.LANDED] / RATE_HZ, *found[b.AMPLITUDE :]
    )
