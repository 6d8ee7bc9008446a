"""Give samples that were stamped on arrival, in bursts, the even spacing they were taken with."""

from math import inf, nan

import numpy as np

from monitor.contract.streams import Floats, Ints

BUNCHED_S, PAUSE_S = 0.0025, 0.02  # a burst ends with a step this short, and then one this long
LONGEST_PAUSE_S = 1.1  # between bursts; a longer one is a gap
LARGEST_ERROR_S = 0.25  # a burst that ends further from its due time shows a gap too
MEMORY = 64  # bursts; more would follow a lost packet too slowly


class Pacer:
    """Follows a sensor's own clock with a line through the ends of its recent bursts.

    The line is fitted by an alpha-beta filter, whose gains are those of least squares. A stream
    without bursts keeps its stamps. Look-ahead: none.
    """

    def __init__(self) -> None:
        self._stamps = np.full(2, -1e18)
        self._count = self._bursts = 0
        self._newest_s = -inf
        # The last burst's final sample: its number, its time, the step from it on, and how long
        # that step holds if no other burst ends.
        self._line = (0.0, nan, nan, -inf)

    def push(self, t: Floats) -> tuple[Floats, Ints | slice]:
        """The rising times of the samples, and which those are: a correction may cost a few."""
        stamps = np.concatenate((self._stamps, t))
        first, self._count, self._stamps = self._count, self._count + len(t), stamps[-2:]
        steps = stamps[1:] - stamps[:-1]
        heads = np.flatnonzero((steps[:-1] < BUNCHED_S) & (steps[1:] > PAUSE_S))
        heads = heads[first + heads > 1]
        if not len(heads) and t[0] > max(self._line[3], self._newest_s):
            self._newest_s = float(t[-1])
            return t, slice(None)
        ends = zip((first + heads - 1).tolist(), stamps[heads + 1].tolist(), strict=True)
        lines = np.array([self._line, *(self._follow(*end) for end in ends)])
        rows = np.arange(len(t))
        number, time_s, step_s, until_s = lines[heads.searchsorted(rows, side="right")].T
        paced = np.where(t <= until_s, time_s + (first + rows - number) * step_s, t)
        newest = np.maximum.accumulate(np.concatenate(([self._newest_s], paced)))
        self._newest_s = float(newest[-1])
        kept = np.flatnonzero(paced > newest[:-1])
        return paced[kept], kept

    def _follow(self, number: int, stamp_s: float) -> tuple[float, float, float, float]:
        before, time_s, step_s, until_s = self._line
        samples = number - before
        error_s = stamp_s - (time_s + samples * step_s)
        if self._bursts < 2:
            joined = stamp_s - time_s <= LONGEST_PAUSE_S
            step_s = (stamp_s - time_s) / samples if joined else nan
            time_s, self._bursts = stamp_s, 1 + joined
        elif abs(error_s) > LARGEST_ERROR_S or stamp_s > until_s:
            time_s, self._bursts = stamp_s, max(self._bursts // 2, 2)
        else:
            n = self._bursts = min(self._bursts + 1, MEMORY)
            time_s = stamp_s - error_s * (1 - (4 * n - 2) / (n * (n + 1)))
            step_s += error_s * 6 / (n * (n + 1) * samples)
        self._line = (number, time_s, step_s, stamp_s + LONGEST_PAUSE_S if step_s > 0 else -inf)
        return self._line
