"""Skin conductance responses to events, told apart from the responses that they ride on.

A response is a peak in the signal's slope, so one that begins before the last has peaked is still
its own. Its amplitude is counted from where the skin was heading at its onset, since trough to
peak makes a response on a recovering signal too small (Benedek and Kaernbach 2010).
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from monitor.contract.streams import Floats, Ints
from monitor.sensors.eda.conductance import RATE_HZ, SLOWEST_RISE_US_S

# In cells of the 4 Hz grid.
BEFORE, AFTER = 16, 24  # a response's steepest step, within which it begins and peaks
NOISE_CELLS = 60  # to either side

RECOVERY_S = 4.0  # the time constant with which an earlier response goes on falling
SEPARATING_DIP = 0.5  # the slope must fall to this share between two responses
ONSET_SHARE = 0.45  # of the way from the slope before a response to its steepest
# White noise seldom makes a rise, and a peak of the slope, this many times its quiet wiggle.
RISE_OVER_NOISE, SLOPE_OVER_NOISE = 26.0, 12.0
JUMP_SHARE = 0.35  # a jump at the electrodes keeps 3/8 of its size in one smoothed step


class Responses(NamedTuple):
    onset_s: Floats
    amplitude_us: Floats


def separate(t: Floats, eda_us: Floats, smallest_us: float) -> Responses:
    """Find the responses in cleaned skin conductance at 4 Hz, with NaN in its gaps."""
    step = np.diff(np.pad(eda_us, NOISE_CELLS + 1, constant_values=np.nan))
    tops = (step[1:-1] > step[:-2]) & (step[1:-1] >= step[2:])
    top = np.flatnonzero(tops & (step[1:-1] > SLOWEST_RISE_US_S / RATE_HZ)) + 1
    if not len(top):
        return Responses(np.empty(0), np.empty(0))
    steepest = step[top]
    earlier = _flank(step[top[:, None] - np.arange(BEFORE + 1)])
    later = _flank(step[top[:, None] + np.arange(AFTER + 1)])
    before, after = np.nanmin(earlier, axis=1), np.nanmin(later, axis=1)
    rise_us, amplitude_us = _sizes(earlier, later)
    noise_us = _noise(step, top)

    # A lesser peak of the slope belongs to its steeper neighbour, unless a dip parts them.
    real = np.maximum(before, after) < SEPARATING_DIP * steepest
    real &= rise_us >= np.maximum(smallest_us, RISE_OVER_NOISE * noise_us)
    real &= steepest - before > SLOPE_OVER_NOISE * noise_us
    real &= steepest <= JUMP_SHARE * amplitude_us
    onset = top[real] - NOISE_CELLS - 0.5 - _cells_since_onset(earlier[real])
    return Responses(np.interp(onset, np.arange(len(t)), t), amplitude_us[real])


def _flank(steps: Floats) -> Floats:
    """Steps that lead away from the steepest, until a gap or another response. Then NaN."""
    steepest, lowest = steps[:, :1], np.minimum.accumulate(steps, axis=1)
    another = (lowest < SEPARATING_DIP * steepest) & (steps > lowest)
    return np.where(np.maximum.accumulate(another | ~(steps <= steepest), axis=1), np.nan, steps)


def _sizes(earlier: Floats, later: Floats) -> tuple[Floats, Floats]:
    """Each rise from trough to peak, and above where a falling signal would have gone."""
    steps = np.concatenate([earlier[:, :0:-1], later], axis=1)
    place, first = np.arange(-BEFORE, AFTER + 1), -np.nanargmin(earlier, axis=1)[:, None]
    fall = np.minimum(np.nanmin(earlier, axis=1, keepdims=True), 0)
    own = steps - fall * np.exp(-np.maximum(place - first, 0) / (RECOVERY_S * RATE_HZ))
    rising = (place > first) & ~np.maximum.accumulate((place > 0) & ~(own > 0), axis=1)
    return np.maximum(steps, 0).sum(axis=1, where=rising), own.sum(axis=1, where=rising)


def _cells_since_onset(earlier: Floats) -> Floats:
    """How long before its steepest step each response began, between cells."""
    before, rows = np.nanmin(earlier, axis=1), np.arange(len(earlier))
    level = before + ONSET_SHARE * (earlier[:, 0] - before)
    cells = (earlier <= level[:, None]).argmax(axis=1)
    low, high = earlier[rows, cells], earlier[rows, cells - 1]
    return cells - (level - low) / (high - low)


def _noise(step: Floats, top: Ints) -> Floats:
    """How much the slope wiggles around each place, in its quiet quarter."""
    wiggles = sliding_window_view(np.abs(np.diff(step, 2)), 2 * NOISE_CELLS - 1)
    near = np.sort(wiggles[top - NOISE_CELLS], axis=1)
    return near[np.arange(len(top)), np.isfinite(near).sum(axis=1) // 4]
