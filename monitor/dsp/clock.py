"""Put a live stream's stamps on the recorder's clock, using the past only.

Stamps are trusted while they agree with when the samples arrive. When they do not, the clock is
found afresh: LSL's own, Unix time, or failing those the time of arrival. Spacing between samples
is never changed, so gaps stay gaps. Each decision is a `Correction`; the recording keeps them,
and a replay applies them with the same arithmetic.
"""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import pairwise
from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from monitor.contract.streams import Floats

AHEAD_S = 2.0  # a stamp further in the future than this is from another clock
LATE_S = 3.0  # E4 packets are up to 2 s late
SPARSE_LATE_S = 60.0  # markers and beat intervals may rightly be sent long after the event
STEP_S = 1.0  # a larger jump between neighbours is checked as a clock step
REVIEW_S = 10.0  # how often the promptest arrival is compared with its stamp
SETTLED_AGE_S = (-0.6, LATE_S)  # of the promptest arrival, if the clock is right
DRIFT_AGE_S = (0.0, 0.25)  # where a foreign clock's promptest arrival is held
DRIFT_STEP_S = 0.01  # per review: follows 1000 ppm, and is too small to upset a beat

LSL, UNIX, UNIX_MS, ARRIVAL = "LSL's clock", "Unix time", "Unix milliseconds", "an unknown clock"


class Correction(NamedTuple):
    """A clock's map from sample `first` on: stamp * scale + shift. No shift leaves them unused."""

    first: int
    scale: float
    shift_s: float | None


class Corrections:
    """A stream's corrections, applied to its samples in order."""

    def __init__(self, corrections: Iterable[Correction] = ()) -> None:
        self._coming = [Correction(0, 1.0, 0.0), *corrections]
        self.count = 0

    def add(self, corrections: Iterable[Correction]) -> None:
        self._coming.extend(corrections)

    def apply(self, stamps: Floats) -> Floats:
        first, self.count = self.count, self.count + len(stamps)
        due = max(bisect_right(self._coming, self.count - 1, key=lambda c: c.first), 1)
        times = np.empty(len(stamps))
        stops = [*(c.first for c in self._coming[1:due]), self.count]
        for (start, scale, shift_s), stop in zip(self._coming, stops, strict=False):
            rows = slice(max(start - first, 0), max(stop - first, 0))
            times[rows] = np.nan if shift_s is None else stamps[rows] * scale + shift_s
        del self._coming[: due - 1]
        return times


class LiveClock:
    def __init__(self, unix_offset_s: float, sparse: bool) -> None:
        self.domain = LSL
        self.steps = 0  # times that the clock had to be found again
        self.late_s = 0.0  # of the promptest arrival, at the last review
        self.unix_offset_s, self._sparse = unix_offset_s, sparse
        self._lsl_offset_s = 0.0
        self._scale, self._shift_s = 1.0, 0.0
        self._told: tuple[float, float | None] = (1.0, 0.0)
        self._count = 0
        self._last_stamp: float | None = None
        self._least_age_s = inf
        self._review_at = inf

    def measured(self, lsl_offset_s: float) -> None:
        """Take LSL's latest measurement of the sender's clock."""
        self._lsl_offset_s = lsl_offset_s
        if self.domain == LSL:
            self._shift_s = lsl_offset_s

    def place(self, stamps: Floats, arrival_s: float, *, used: bool = True) -> list[Correction]:
        """Decide on a chunk that has just arrived, and give the decisions that are new."""
        edges = [0, len(stamps)]
        if len(stamps) > 1:
            with np.errstate(invalid="ignore", over="ignore"):
                joined = np.abs(stamps[1:] - stamps[:-1]) * self._scale <= STEP_S
            if not joined.all():
                edges[1:1] = (np.flatnonzero(~joined) + 1).tolist()
        corrections = []
        for start, stop in pairwise(edges):
            first, last = float(stamps[start]), float(stamps[stop - 1])
            placed = used and self._follow(first, last, arrival_s, newest=stop == len(stamps))
            decision = (self._scale, self._shift_s if placed else None)
            if decision != self._told:
                self._told = decision
                corrections.append(Correction(self._count + start, *decision))
        self._count += len(stamps)
        return corrections

    def _follow(self, first: float, last: float, arrival_s: float, newest: bool) -> bool:
        """Whether this unbroken run of stamps can be placed, after any change of clock."""
        if not isfinite(last) or abs(last) > 1e14:
            return False
        age_s = arrival_s - (last * self._scale + self._shift_s)
        if self._sparse:
            self._find(last, arrival_s, (-AHEAD_S, SPARSE_LATE_S))
        elif self._last_stamp is None:
            self._find(last, arrival_s, (-AHEAD_S, LATE_S))
        elif age_s < -AHEAD_S or (self._last_stamp - first) * self._scale > STEP_S:
            if not newest:  # a stray stamp, or too old for its arrival to tell anything
                return False
            self._find_again(last, arrival_s)
        elif age_s < DRIFT_AGE_S[0] and self.domain == ARRIVAL:
            self._shift_s += age_s - DRIFT_STEP_S  # the promptest arrival yet
        else:
            self._review(last, arrival_s, age_s)
        self._last_stamp = last
        return True

    def _review(self, stamp: float, arrival_s: float, age_s: float) -> None:
        self._least_age_s = min(self._least_age_s, age_s)
        # After a pause the review starts anew, since a backlog is old but rightly stamped.
        if not arrival_s - LATE_S < self._review_at < inf:
            self._least_age_s, self._review_at = age_s, arrival_s + REVIEW_S
        elif arrival_s >= self._review_at:
            self.late_s = min_s = self._least_age_s
            self._review_at = inf
            if not SETTLED_AGE_S[0] <= min_s <= SETTLED_AGE_S[1]:
                self._find_again(stamp, arrival_s - (age_s - min_s))
            elif self.domain != LSL:
                excess_s = min_s - min(max(min_s, DRIFT_AGE_S[0]), DRIFT_AGE_S[1])
                self._shift_s += min(max(excess_s, -DRIFT_STEP_S), DRIFT_STEP_S)

    def _find_again(self, stamp: float, arrival_s: float) -> None:
        self.steps += 1
        self._review_at, self.late_s = inf, 0.0
        self._find(stamp, arrival_s, (SETTLED_AGE_S[0], STEP_S))

    def _find(self, stamp: float, arrival_s: float, ages_s: tuple[float, float]) -> None:
        known = (
            (LSL, 1.0, self._lsl_offset_s),
            (UNIX, 1.0, -self.unix_offset_s),
            (UNIX_MS, 0.001, -self.unix_offset_s),
        )
        for domain, scale, shift_s in known:
            if ages_s[0] <= arrival_s - (stamp * scale + shift_s) <= ages_s[1]:
                self.domain, self._scale, self._shift_s = domain, scale, shift_s
                return
        self._scale = 0.001 if 1e12 < stamp < 1e13 else 1.0
        self.domain, self._shift_s = ARRIVAL, arrival_s - stamp * self._scale
