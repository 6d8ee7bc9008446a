"""Keep what was measured before a session began out of it, however late that arrives."""

from math import inf

import numpy as np

from monitor.contract.streams import ClockOffset, Floats, Samples
from monitor.dsp.clock import Corrections, LiveClock
from monitor.inputs.events import Arrived

BACKLOG_S = 360.0  # LSL holds no more


class Handover:
    """Follows each stream's clock across sessions, to tell whose its samples are.

    A session's own clocks cannot: to them a backlog looks like a stream on an unknown clock.
    """

    def __init__(self) -> None:
        self._clocks: dict[int, tuple[LiveClock, Corrections]] = {}
        self._offsets_s: dict[int, float] = {}
        self._began_s = -inf
        self._behind: set[int] = set()  # streams that have sent nothing from the new session yet

    def add(self, stream: int, sparse: bool, unix_offset_s: float) -> None:
        self._clocks[stream] = LiveClock(unix_offset_s, sparse), Corrections()
        if self._began_s > -inf:
            self._behind.add(stream)

    def remove(self, stream: int) -> None:
        self._clocks.pop(stream, None)
        self._offsets_s.pop(stream, None)
        self._behind.discard(stream)

    def measured(self, offset: ClockOffset) -> None:
        self._offsets_s[offset.stream] = offset.offset_s
        self._clocks[offset.stream][0].measured(offset.offset_s)

    def begin(self, now_s: float) -> None:
        self._began_s, self._behind = now_s, set(self._clocks)

    def since_beginning(self, arrived: Arrived) -> Arrived:
        """The samples that belong to the present session."""
        stream, stamps, values = arrived.samples
        if stream not in self._clocks or not len(stamps):
            return arrived
        times = self._times(stream, stamps, arrived.arrival_s)
        if stream not in self._behind:
            return arrived
        if not (new := times >= self._began_s).any():
            first = len(stamps)
        else:
            first = int(new.argmax())
            self._behind.remove(stream)
        return Arrived(Samples(stream, stamps[first:], values[first:]), arrived.arrival_s)

    def _times(self, stream: int, stamps: Floats, arrival_s: float) -> Floats:
        clock, corrections = self._clocks[stream]
        if not corrections.count:  # with no clock found yet, take the stamps at their word
            times = stamps + self._offsets_s.get(stream, 0.0)
            if self._began_s - BACKLOG_S < times[-1] < self._began_s:
                return np.full(len(stamps), -inf)
        corrections.add(clock.place(stamps, arrival_s))
        return corrections.apply(stamps)
