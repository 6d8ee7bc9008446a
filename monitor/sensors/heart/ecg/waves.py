"""The waves of an ECG that might be QRS complexes: each peak of its energy at 8 to 20 Hz."""

from typing import NamedTuple

import numpy as np

from monitor.contract.streams import Floats, Ints
from monitor.dsp.grid import Grid
from monitor.dsp.rolling import Tail, rolling, rolling_mean
from monitor.dsp.windows import row_quantile, row_sum
from monitor.sensors.heart.ecg.clock import Timed

RATE_HZ = 240
MAX_STEP_S = 0.05

# In cells of the grid.
HUM = (4, 5)  # means this long remove 60 Hz and 50 Hz
TREND, ENERGY = 8, 16  # each applied twice
RIPPLE = 7  # what those leave would give one complex two tops
NEAR = 48  # a wave is the highest this far to either side: no heart beats again within 0.2 s
APEX = np.arange(-14, 15)  # where a wave's top and bottom are looked for
SHAPE = np.arange(-24, 25, 3)
SURROUNDINGS = np.arange(-400, NEAR, 8)
LAG = sum(length - 1 for length in (*HUM, TREND, TREND, ENERGY, ENERGY, RIPPLE)) / 2
FLAT = 1e-8  # as a share of the level: what rounding leaves of a constant


class Wave(NamedTuple):
    t: float
    at: float
    height: float
    noise: float  # the height that the signal around it falls back to
    edge: float  # its height by curvature, in which a T wave is low
    top_s: float
    bottom_s: float
    upward: float  # 1 if it only rises from the line, -1 if it only falls
    step: float  # the share of its swing by which it fails to return
    gap_s: float  # when samples were last missing
    shape: Floats  # of unit length


class Waves:
    """Finds waves, a quarter of a second behind."""

    def __init__(self) -> None:
        self._grid = Grid(RATE_HZ, MAX_STEP_S)
        self._tail = Tail(int(2 * LAG) - SURROUNDINGS[0] + NEAR, 1)
        self._gap_s = -np.inf

    def push(self, samples: Timed) -> list[Wave]:
        cells = self._grid.push(samples.t, samples.x)
        if not (new := len(cells.t)):
            return []
        (raw,) = self._tail.extended(cells.x)
        gaps_s = np.maximum.accumulate(np.where(np.isnan(cells.x), cells.t, self._gap_s))
        self._gap_s = float(gaps_s[-1])
        smooth, energy = _filtered(raw)
        found = _peaks(np.fmax(energy[-new - 2 * NEAR :], 0.0))
        index = found + len(energy) - new - NEAR
        real = energy[index] > (FLAT * smooth[index]) ** 2
        found, index = found[real], index[real]
        if not len(found):
            return []
        t = cells.t[found] - (LAG + NEAR) / RATE_HZ
        at = samples.at[samples.t.searchsorted(cells.at[found])]
        noise = np.sqrt(row_quantile(energy[index[:, None] + SURROUNDINGS], 0.25))
        edge, top, bottom, upward, step, shape = _outline(smooth, index)
        top_s, bottom_s, height = t + top / RATE_HZ, t + bottom / RATE_HZ, np.sqrt(energy[index])
        rows = np.array(
            (t, at, height, noise, edge, top_s, bottom_s, upward, step, gaps_s[found])
        ).T.tolist()
        return [Wave._make((*row, form)) for row, form in zip(rows, shape, strict=True)]


def _mean(x: Floats, length: int) -> Floats:
    count = len(x) - length + 1
    return sum((x[i : i + count] for i in range(1, length)), x[:count]) / length


def _filtered(raw: Floats) -> tuple[Floats, Floats]:
    """The signal without hum, and its energy in the band of the QRS, cell for cell."""
    smooth = _mean(_mean(raw, HUM[0]), HUM[1])
    band = smooth[TREND - 1 : 1 - TREND] - rolling_mean(rolling_mean(smooth, TREND), TREND)
    energy = _mean(rolling_mean(rolling_mean(band * band, ENERGY), ENERGY), RIPPLE)
    margin = (len(smooth) - len(energy)) // 2
    return smooth[margin:-margin], energy


def _peaks(energy: Floats) -> Ints:
    """Indices into `energy` without its first and last `NEAR` cells."""
    near = rolling(np.maximum, energy, 32)
    near = np.maximum(near[: 32 - NEAR], near[NEAR - 32 :])
    here = energy[NEAR:-NEAR]
    return np.flatnonzero((here > near[: len(here)]) & (here >= near[NEAR + 1 :]))


def _apex(around: Floats) -> Floats:
    """Where each row is highest, between cells."""
    rows, place = np.arange(len(around)), np.fmax(around[:, 1:-1], -np.inf).argmax(axis=1) + 1
    before, top, after = (around[rows, place + side] for side in (-1, 0, 1))
    bend = before - 2 * top + after
    shift = (before - after) / np.where(bend < 0, 2 * bend, np.inf)
    return APEX[place] + np.clip(np.nan_to_num(shift), -1, 1)


def _outline(smooth: Floats, index: Ints) -> tuple[Floats, ...]:
    """Each wave's edge, top, bottom, upwardness, step and shape."""
    around, shape = smooth[index[:, None] + APEX], smooth[index[:, None] + SHAPE]
    line = (shape[:, 0] + shape[:, -1]) / 2
    high, low = np.fmax.reduce(around, axis=1), np.fmin.reduce(around, axis=1)
    swing = high - low + 1e-300
    step = np.abs(shape[:, -1] - shape[:, 0]) / swing
    shape = np.nan_to_num(shape[:, 2:] - shape[:, :-2])
    shape /= np.sqrt(row_sum(shape * shape))[:, None] + 1e-300
    upward = np.nan_to_num((high + low - 2 * line) / swing)
    bend = around[:, :-4] - 2 * around[:, 2:-2] + around[:, 4:]
    return (
        np.sqrt(row_sum(bend * bend) / bend.shape[1]),
        _apex(around),
        _apex(-around),
        upward,
        step,
        shape,
    )
