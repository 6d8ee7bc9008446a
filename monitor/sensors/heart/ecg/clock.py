"""Even times for the samples of an ECG, whose stamps may jitter or come in bursts.

A strap samples by its own steady clock, but its sender stamps each packet on arrival. That is out
by tens of milliseconds, which is as much as the variability to be measured. So samples are timed
by their count, along a line fitted to the last stamp of each quarter second. Stamps that leave
the line and return were only late. Stamps that stay off it mark a gap, and begin a new line.
"""

from typing import NamedTuple

import numpy as np

from monitor.contract.streams import Floats

BLOCK_S = 0.25
FIT_S = 5.0  # samples wait this long for a first line, or for their stamps to return to one
FORGETTING = 1 / 500  # per block
SMALLEST_GAP_S, GAP_JITTERS = 0.015, 6.0
SLEW_S = 20.0  # times approach the line this slowly, so that no single interval feels it
SAME_RATE = 0.1  # after a gap, a period within this share of the old one is the same device's


class Timed(NamedTuple):
    t: Floats
    at: Floats  # the stamp of the sample that settled each time
    x: Floats  # NaN for the block in which a gap lies


class _Piece(NamedTuple):
    """Samples that are evenly timed."""

    size: int
    before_s: float  # the time of the sample before them
    step_s: float
    at: float
    scale: float  # of their values: 1, or NaN


class _Line:
    """Stamps against sample counts, by least squares that forget slowly."""

    def __init__(self, counts: Floats, stamps: Floats, before: "_Line | None") -> None:
        samples, steps_s = np.diff(counts), np.diff(stamps)
        misses_s = np.abs(steps_s - samples * np.median(steps_s / samples))
        usual_s = float(np.quantile(misses_s, 0.8, method="lower"))
        unbroken = misses_s <= GAP_JITTERS / 2 * usual_s + SMALLEST_GAP_S
        self.period_s = float(steps_s[unbroken].sum() / samples[unbroken].sum())
        self._jitter_s = float(misses_s[unbroken].mean())
        self._spread = float(np.var(counts) * len(counts))
        if before and abs(self.period_s / before.period_s - 1) < SAME_RATE:
            self.period_s, self._spread = before.period_s, before._spread
            self._jitter_s = max(self._jitter_s, before._jitter_s)
        promptest_s = float((stamps - (counts - counts[0]) * self.period_s).min())
        self._count, self._stamp_s = float(counts[0]), promptest_s + self._jitter_s
        self._weight = 2.0

    def time_s(self, count: float) -> float:
        return self._stamp_s + (count - self._count) * self.period_s

    def holds(self, count: float, stamp_s: float) -> bool:
        return abs(stamp_s - self.time_s(count)) <= GAP_JITTERS * self._jitter_s + SMALLEST_GAP_S

    def add(self, count: float, stamp_s: float) -> None:
        miss_s, samples = stamp_s - self.time_s(count), count - self._count
        self._jitter_s += (abs(miss_s) - self._jitter_s) / 32
        self._weight += 1 - FORGETTING * self._weight
        self._count += samples / self._weight
        self._stamp_s += (stamp_s - self._stamp_s) / self._weight
        self._spread += samples * (count - self._count) - FORGETTING * self._spread
        self.period_s += miss_s * (count - self._count) / self._spread


class SampleClock:
    """Times samples by their count. Look-ahead: a block, or `FIT_S` at the start and at a gap."""

    def __init__(self) -> None:
        self._stamps = self._x = np.empty(0)
        self._line: _Line | None = None
        self._count = 0  # of samples before those held
        self._time_s = self._newest_s = self._at = -np.inf

    def push(self, stamps: Floats, x: Floats) -> Timed | None:
        stamps, x = np.concatenate((self._stamps, stamps)), np.concatenate((self._x, x))
        block = np.floor(stamps / BLOCK_S)
        stops = np.flatnonzero(block[1:] != block[:-1]) + 1
        ends_s, nexts_s = stamps[stops - 1].tolist(), stamps[stops].tolist()
        pieces = self._settle((stops + self._count).tolist(), ends_s, nexts_s)
        if not pieces:
            self._stamps, self._x = stamps, x
            return None
        sizes, before_s, step_s, at, scale = np.array(pieces).T
        sizes = sizes.astype(np.int64)
        done = int(sizes.sum())
        self._stamps, self._x = stamps[done:], x[done:]
        place = np.arange(1, done + 1) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        t = np.repeat(before_s, sizes) + place * np.repeat(step_s, sizes)
        timed = Timed(t, np.repeat(at, sizes), x[:done] * np.repeat(scale, sizes))
        # A new line may begin before the old one ended.
        rising = t > np.maximum.accumulate(np.append(self._newest_s, t[:-1]))
        self._newest_s = max(self._newest_s, float(t.max()))
        if not rising.all():
            timed = Timed(t[rising], timed.at[rising], timed.x[rising])
        return timed if len(timed.t) else None

    def _settle(self, counts: list[int], ends_s: list[float], nexts_s: list[float]) -> list[_Piece]:
        """Time as many blocks as can be, from their last samples and the stamps after those."""
        pieces = []
        first = last = 0
        while last < len(counts):
            self._at = max(self._at, nexts_s[last])
            if self._line and self._line.holds(counts[last], ends_s[last]):
                self._line.add(counts[last], ends_s[last])
                pieces.append(self._follow(self._line, counts[last]))
                first = last = last + 1
            elif ends_s[last] - ends_s[first] >= FIT_S:
                waited = slice(first, last + 1)
                pieces.append(self._begin(np.array(counts[waited]), np.array(ends_s[waited])))
                first = last = first + 1
            else:
                last += 1
        return pieces

    def _follow(self, line: _Line, count: int) -> _Piece:
        size, before_s = count - self._count, self._time_s
        behind_s = line.time_s(count) - before_s - size * line.period_s
        step_s = line.period_s * (1 + min(max(behind_s / SLEW_S, -0.05), 0.05))
        self._count, self._time_s = count, before_s + size * step_s
        return _Piece(size, before_s, step_s, self._at, 1.0)

    def _begin(self, counts: Floats, ends_s: Floats) -> _Piece:
        scale = np.nan if self._line else 1.0
        self._line = line = _Line(counts, ends_s, self._line)
        size, before_s = int(counts[0]) - self._count, line.time_s(self._count)
        self._count, self._time_s = self._count + size, before_s + size * line.period_s
        return _Piece(size, before_s, line.period_s, self._at, scale)
