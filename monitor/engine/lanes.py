"""One role's samples on their way to its signal stages, and how long a window waits for them."""

from math import nextafter
from typing import NamedTuple

import numpy as np

from monitor.contract.kinds import SKIN_LAG_S
from monitor.contract.streams import Floats

# How long a live window waits for a sensor's samples before it closes without them.
WAIT_S = {"wrist": SKIN_LAG_S, "eye": 0.25, "face": 0.4}
SILENT_AFTER_S = 2.0  # beyond its wait; nothing waits for a silent lane
NUDGE_S = 1e-6
# Some senders date each packet back from its arrival, so packets overlap. These roles' stages time
# beats by the count of samples, and a sample that steps back less than this is kept as a burst's.
OVERLAP_S = {"ecg": 1.0, "bvp": 1.0}
STEP_SLACK = 1.02  # so that a sample due exactly at a window's end is not waited for
LONGEST_STEP = 1 / 8  # of the wait; a longer one is a gap, and foretells nothing


class Hold(NamedTuple):
    """A delay: windows ending by `until_s` closed before samples from `unseen_from_s` on came."""

    role: str
    unseen_from_s: float
    until_s: float


class Lane:
    """One role's waiting samples. None is dropped: a `Hold` only hides it from closed windows."""

    def __init__(self, role: str, wait_s: float) -> None:
        self.role, self.wait_s = role, wait_s
        self.first_s = np.inf
        self.newest_s = -np.inf
        self.step_s = 0.0  # from the newest sample to when the next is expected
        self.read_until_s = -np.inf  # the latest end of a window that has been closed
        self._burst = -np.inf, 0  # the newest stamp as given, and how often it has come again
        self._waiting: list[tuple[Floats, Floats]] = []
        self._unseen_from_s = self._until_s = np.empty(0)

    def push(self, t: Floats, values: Floats) -> Hold | None:
        """Keep the samples that do not go back in time."""
        if len(t) and t[0] > self.newest_s and t[-1] < np.inf and (t[1:] > t[:-1]).all():
            self._burst = float(t[-1]), 0
        else:
            t, values = self._put_in_order(t, values)
        if not len(t):
            return None
        first_s = float(t[0])
        step_s = float(t[-1] - (t[-2] if len(t) > 1 else self.newest_s))
        self.step_s = STEP_SLACK * step_s if step_s <= LONGEST_STEP * self.wait_s else 0.0
        self.first_s, self.newest_s = min(self.first_s, first_s), float(t[-1])
        self._waiting.append((t, values))
        if first_s >= self.read_until_s or self.read_until_s in self._until_s[-1:]:
            return None
        hold = Hold(self.role, first_s, self.read_until_s)
        self.hold([hold])
        return hold

    def _put_in_order(self, t: Floats, values: Floats) -> tuple[Floats, Floats]:
        """Samples that share a stamp, as a burst's do, are set `NUDGE_S` apart."""
        stamp_s, repeats = self._burst
        t = np.where(np.isfinite(t), t, np.nan)
        newest = np.fmax.accumulate(np.concatenate(([stamp_s], t)))[1:]
        kept = t >= newest - OVERLAP_S.get(self.role, 0.0)
        t, values = newest[kept], values[kept]
        if not len(t):
            return t, values
        place = np.arange(len(t)) - t.searchsorted(t) + np.where(t == stamp_s, repeats + 1, 0)
        self._burst = float(t[-1]), int(place[-1])
        t = t + place * NUDGE_S
        kept = t > np.maximum.accumulate(np.concatenate(([self.newest_s], t)))[:-1]
        return t[kept], values[kept]

    def change_source(self) -> float:
        """Give the time after which the next stream counts: it cannot add to a burst."""
        self._burst = nextafter(self.newest_s, np.inf), -1
        return self.newest_s

    def hold(self, holds: list[Hold]) -> None:
        self._unseen_from_s = np.append(self._unseen_from_s, [h.unseen_from_s for h in holds])
        self._until_s = np.append(self._until_s, [h.until_s for h in holds])

    def take(self, until_s: float, needed_s: float) -> tuple[Floats, Floats] | None:
        """The waiting samples up to `until_s`, but only if one of them is needed.

        A stage costs about as much for one sample as for a hundred, so it is run seldom.
        """
        if not self._waiting or self._waiting[0][0][0] > min(until_s, needed_s):
            return None
        t, values = (np.concatenate(part) for part in zip(*self._waiting, strict=True))
        count = t.searchsorted(until_s, side="right")
        self._waiting = [(t[count:], values[count:])] if count < len(t) else []
        return t[:count], values[:count]

    @property
    def complete_s(self) -> float:
        """The time up to which windows have their last sample. One more would only be late."""
        return self.newest_s + self.step_s

    def silent(self, now_s: float) -> bool:
        return now_s - self.newest_s > self.wait_s + SILENT_AFTER_S

    def ready_until(self, now_s: float) -> float:
        return now_s if self.silent(now_s) else max(self.complete_s, now_s - self.wait_s)

    def gives_up_at(self, end_s: float) -> float:
        """When `ready_until` reaches `end_s`, if no more samples come."""
        if self.complete_s >= end_s:
            return end_s
        return min(end_s, self.newest_s + SILENT_AFTER_S) + self.wait_s

    def read(self, end: Floats) -> Floats:
        """Close windows with these ends; give the stamp from which each sees no samples."""
        self.read_until_s = max(self.read_until_s, float(end.max()))
        # Also when a window is read again after more samples have come.
        limit = np.minimum(end, nextafter(self.newest_s, np.inf))
        if not len(self._until_s):
            return limit
        unseen_from_s = np.append(self._unseen_from_s, np.inf)
        return np.minimum(limit, unseen_from_s[self._until_s.searchsorted(end)])

    def trim(self, before_s: float) -> None:
        old = self._until_s.searchsorted(before_s)
        self._unseen_from_s, self._until_s = self._unseen_from_s[old:], self._until_s[old:]
