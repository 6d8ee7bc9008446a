"""Beats from an optical pulse wave of any rate, size and offset.

A beat is the steepest point of an upstroke, placed between samples by a parabola. It counts only
if its wave looks like the one before it; `beats.Intervals` then judges the rhythm.
"""

import numpy as np

from monitor.contract.streams import Floats, Ints
from monitor.dsp.bursts import Pacer
from monitor.dsp.grid import Grid
from monitor.dsp.ring import Ring
from monitor.dsp.rolling import Tail, rolling, rolling_mean
from monitor.sensors.heart.beats import Intervals
from monitor.sensors.heart.rhythm import Rhythm

RATE_HZ = 32
MAX_STEP_S = 0.2

# In cells of the grid.
SMOOTH, TREND = 4, 16  # each applied twice: together a band of about 0.9 to 3 Hz
NEAR = 8  # a beat is the steepest point this far to either side: up to 200 a minute
BEHIND, AHEAD = 48, 16  # and is compared with upstrokes this far off, to pass over lesser waves
AFTERMATH = 2 * NEAR  # a second wave, reflected or left by a filter, follows its beat within this
SHAPE = np.arange(-16, 16, 2)
LAG = TREND + AHEAD

SMALLEST_UPSTROKE = 0.5  # as a share of the steepest of those
SECOND_WAVE = 0.85  # as a share of the upstroke in whose aftermath it comes
LIKENESS = 0.65  # correlation of successive waves
SHARP_LIKENESS = 0.9  # below it a beat is real, but too blurred for RMSSD
LARGEST_SIZE_RATIO = 2.5
FLAT = 1e-6  # as a share of the level: what rounding leaves of a constant


class Pulse:
    """Finds beats, 1 s behind. `ring` holds the filtered `wave`, at half the grid's rate."""

    def __init__(self) -> None:
        self.ring = Ring("bvp", ("wave",))
        self.intervals = Intervals("bvp", fewest_steady=4)
        self.rhythm = Rhythm(self.intervals.ring, _gain)
        self._pacer, self._grid = Pacer(), Grid(RATE_HZ, MAX_STEP_S)
        self._tail = Tail(2 * TREND + BEHIND + AHEAD, 1)
        self._beats = Tail(1, 2 + len(SHAPE))

    def push(self, t: Floats, values: Floats) -> None:
        paced, kept = self._pacer.push(t)
        if not len(paced):
            return
        cells = self._grid.push(paced, values[kept, 0])
        if not (new := len(cells.t)):
            return
        if paced is not t:
            cells = cells._replace(at=t[kept][paced.searchsorted(cells.at)])
        (raw,) = self._tail.extended(cells.x)
        smooth = rolling_mean(rolling_mean(raw, SMOOTH), SMOOTH)
        trend = rolling_mean(rolling_mean(raw, TREND), TREND)
        wave = smooth[TREND - SMOOTH : SMOOTH - TREND] - trend
        slope = wave[2:] - wave[:-2]
        flat = FLAT * (np.abs(trend[1:-1]) + 1e-3)
        found = _upstrokes(slope, flat[BEHIND:-AHEAD])
        if len(found):
            self._judge(slope, found + BEHIND, cells.t[found] - LAG / RATE_HZ, cells.at[found])
        half = np.floor(cells.t * RATE_HZ) % 2 == 0
        half_s, half_at = cells.t[half] - TREND / RATE_HZ, cells.at[half]
        self.ring.append(half_s, half_at, wave=wave[-new - 1 : -1][half])
        beside = raw[-new - TREND - 1 : 1 - TREND]
        bend = beside[2:] - 2 * beside[1:-1] + beside[:-2]
        slope = np.where(np.abs(slope) < flat, 0.0, slope)
        self.rhythm.push(half_s, half_at, slope[-new:][half], bend[half])

    def _judge(self, slope: Floats, index: Ints, cell_s: Floats, at: Floats) -> None:
        before, top, after = slope[index - 1], slope[index], slope[index + 1]
        beat_s = cell_s + (before - after) / (before - 2 * top + after) / (2 * RATE_HZ)
        shape = slope[SHAPE[:, None] + index]
        size = np.sqrt(np.add.accumulate(shape * shape)[-1])
        beats = self._beats.extended(beat_s, size, *(shape / size))
        likeness = np.add.accumulate(beats[2:, 1:] * beats[2:, :-1])[-1]
        growth = size / beats[1, :-1]
        alike = (likeness >= LIKENESS) & (np.maximum(growth, 1 / growth) <= LARGEST_SIZE_RATIO)
        interval_s = np.where(alike, beat_s - beats[0, :-1], np.nan)
        self.intervals.add(beat_s, at, interval_s, likeness >= SHARP_LIKENESS)


def _upstrokes(slope: Floats, floor: Floats) -> Ints:
    """The upstrokes, as indices into `slope` without its first `BEHIND` and last `AHEAD` cells."""
    near = rolling(np.maximum, slope, NEAR)
    far = rolling(np.maximum, slope, BEHIND + AHEAD)[1:]
    here = slope[BEHIND:-AHEAD]
    left, right = near[BEHIND - NEAR :][: len(here)], near[BEHIND + 1 :][: len(here)]
    earlier = np.maximum(near[BEHIND - AFTERMATH :][: len(here)], left)
    floor = np.maximum(np.maximum(SMALLEST_UPSTROKE * far, SECOND_WAVE * earlier), floor)
    return np.flatnonzero((here > left) & (here >= right) & (here > floor))


def _gain(frequency_hz: Floats) -> Floats:
    """How much of a sine of each frequency the filters leave in the slope."""
    cycles = frequency_hz / RATE_HZ
    smooth, trend = ((np.sinc(n * cycles) / np.sinc(cycles)) ** 2 for n in (SMOOTH, TREND))
    return (smooth - trend) * 2 * np.sin(2 * np.pi * cycles)
