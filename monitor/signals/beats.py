"""Which beat intervals and heart rates to believe, whether we found them or a device did."""

import numpy as np

from monitor.signals.ring import Ring
from monitor.signals.rolling import Tail, rolling
from monitor.signals.seconds import Seconds
from monitor.streams import Bools, Floats

SHORTEST_S, LONGEST_S = 0.3, 1.7  # 200 to 35 beats a minute
LARGEST_CHANGE = 0.2  # from one interval to the next (Malik et al., 1989)
RECENT = 8
FEWEST_STEADY = 4  # of the `RECENT` intervals; noise is steady only now and then
ADJACENT_S = 0.35  # a device's stamps may be this far from the sum of its intervals
LARGEST_JUMP_BPM = 12.0  # of a device's heart rate, from one second to the next


class Intervals:
    """`ring` holds accepted intervals. `change_s` is NaN unless the one before was accepted too."""

    def __init__(self, role: str) -> None:
        self.ring = Ring(role, ("start_s", "end_s", "interval_s", "change_s", "size"))
        self._tail = Tail(RECENT + 1, 2)

    def add(
        self, end_s: Floats, at: Floats, interval_s: Floats, clean: Bools, size: Floats
    ) -> None:
        possible = clean & (interval_s >= SHORTEST_S) & (interval_s <= LONGEST_S)
        ends, intervals = self._tail.extended(end_s, np.where(possible, interval_s, np.nan))
        change = intervals[1:] - intervals[:-1]
        steady = np.abs(change) <= LARGEST_CHANGE * np.maximum(intervals[1:], intervals[:-1])
        accepted = steady[RECENT - 1 :] & (rolling(np.add, steady * 1.0, RECENT) >= FEWEST_STEADY)
        keep, new = accepted[1:], len(end_s)
        adjacent = accepted[:-1] & (end_s - ends[-new - 1 : -1] < interval_s + ADJACENT_S)
        self.ring.append(
            end_s[keep],
            at[keep],
            start_s=(end_s - interval_s)[keep],
            end_s=end_s[keep],
            interval_s=interval_s[keep],
            change_s=np.where(adjacent, change[-new:], np.nan)[keep],
            size=size[keep],
        )

    def push(self, t: Floats, values: Floats) -> None:
        """Take a device's own intervals."""
        self.add(t, t, values[:, 0], np.full(len(t), True), np.full(len(t), np.nan))


class HeartRate:
    """A device's own heart rate, once a second. It is NaN where out of range or erratic."""

    def __init__(self) -> None:
        self.ring = Ring("heart_rate", ("hr_bpm",))
        self._seconds = Seconds(1)
        self._tail = Tail(RECENT, 1)

    def push(self, t: Floats, values: Floats) -> None:
        if not (seconds := self._seconds.push(t, values)):
            return
        hr_bpm = seconds.mean[:, 0]
        possible = (hr_bpm >= 60 / LONGEST_S) & (hr_bpm <= 60 / SHORTEST_S)
        possible &= seconds.variance[:, 0] <= (LARGEST_JUMP_BPM / 2) ** 2
        (rates,) = self._tail.extended(np.where(possible, hr_bpm, np.nan))
        steady = np.abs(rates[1:] - rates[:-1]) <= LARGEST_JUMP_BPM
        trusted = steady[RECENT - 1 :] & (rolling(np.add, steady * 1.0, RECENT) >= RECENT - 1)
        self.ring.append(seconds.t, seconds.at, hr_bpm=np.where(trusted, hr_bpm, np.nan))
