"""One sensor with its lanes, and its baseline as that changes over a recording."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np

from monitor.contract.kinds import SKIN_LAG_S
from monitor.contract.roles import ROLES
from monitor.contract.scenes import Scene
from monitor.contract.streams import Floats
from monitor.dsp.windows import Windows
from monitor.engine.lanes import WAIT_S, Lane
from monitor.sensors.sensor import Baseline, Sensor

Calibrate = Callable[[Windows, Baseline], Baseline]


class Intake:
    def __init__(self, name: str, sensor: Sensor, baseline: Baseline) -> None:
        self.sensor = sensor
        self.lag_s = SKIN_LAG_S if name == "wrist" else 0.0
        self.lanes = {role: Lane(role, WAIT_S[name]) for role in sensor.roles}
        self._baselines = [baseline]
        self._changed_at: list[float] = []
        self._requests: deque[tuple[float, Floats, Floats, Calibrate]] = deque()

    @property
    def baseline(self) -> Baseline:
        return self._baselines[-1]

    def ready_until(self, now_s: float) -> float:
        """The latest end of a window that need not wait any longer."""
        return min([now_s, *(lane.ready_until(now_s) for lane in self._awaited())])

    def foreseen(self, now_s: float) -> float:
        """How far samples are complete: up to a step past `now_s`, if none is due before then."""
        lanes = self._awaited()
        return max(now_s, min((min(v.complete_s, now_s + v.step_s) for v in lanes), default=now_s))

    def gives_up_at(self, end_s: float) -> float:
        return max([end_s, *(lane.gives_up_at(end_s) for lane in self._awaited())])

    def _awaited(self) -> list[Lane]:
        seen = {role: lane for role, lane in self.lanes.items() if lane.first_s < np.inf}
        # A device's own readings come late, and are not needed beside the raw signal.
        return [lane for role, lane in seen.items() if ROLES[role].stands_in_for not in seen]

    def drain(
        self, until_s: float, needed_s: float = np.inf, roles: Iterable[str] | None = None
    ) -> None:
        for role in self.lanes if roles is None else roles:
            if samples := self.lanes[role].take(until_s, needed_s):
                self.sensor.push(role, *samples)

    def drain_complete(self, until_s: float, end_s: float) -> None:
        """While a window waits for some lanes, run the stages of the others."""
        self.drain(
            until_s, end_s, (k for k, lane in self.lanes.items() if lane.complete_s >= end_s)
        )

    def windows(self, start: Floats, end: Floats, scenes: Sequence[Scene] = ()) -> Windows:
        unseen_from = {role: lane.read(end) for role, lane in self.lanes.items()}
        return Windows(start, end, unseen_from, scenes)

    def request(self, at: float, start: Floats, end: Floats, calibrate: Calibrate) -> None:
        """From `at` on, use the baseline that `calibrate` finds in these windows."""
        self._requests.append((at, start, np.maximum(start, end - self.lag_s), calibrate))

    def settle(self, now_s: float, ready_s: float) -> None:
        """Carry out the requests whose samples have come."""
        while self._requests and self._requests[0][0] <= min(now_s, ready_s + self.lag_s):
            at, start, end, calibrate = self._requests.popleft()
            self.drain(now_s)
            baseline = calibrate(self.windows(start, end), self.baseline)
            if baseline != self.baseline:
                self._baselines.append(baseline)
                self._changed_at.append(at)

    def baselines(self, at: Sequence[float]) -> Iterator[tuple[slice, Baseline]]:
        """Split rising times into runs that share a baseline."""
        first = 0
        for index, run in groupby(bisect_left(self._changed_at, time) for time in at):
            count = len(list(run))
            yield slice(first, first + count), self._baselines[index]
            first += count

    def trim(self, before_s: float) -> None:
        for lane in self.lanes.values():
            lane.trim(before_s)
        for ring in self.sensor.rings.values():
            ring.trim(before_s)
        old = bisect_left(self._changed_at, before_s)
        del self._changed_at[:old], self._baselines[:old]
