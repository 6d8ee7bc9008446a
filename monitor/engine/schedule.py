"""When one kind of message is due: on its grid, and at the ends of trials."""

from collections import deque
from collections.abc import Iterator
from math import floor
from typing import Protocol

import numpy as np

from monitor.contract.kinds import KINDS
from monitor.contract.messages import Message
from monitor.engine.intake import Intake
from monitor.engine.lanes import Lane
from monitor.engine.timeline import LONGEST_S, Moment, Timeline
from monitor.engine.view import View


class Estimator(Protocol):
    sensors: set[str]  # those that it reads, and so waits for

    @property
    def kind(self) -> str: ...

    def prepare(self, view: View) -> None:
        """Do what can be done before the view's time."""

    def estimate(self, view: View) -> Iterator[Message]:
        """For each moment, the fields that follow `valid_for_s`."""


class KindSchedule:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator, self.kind = estimator, KINDS[estimator.kind]
        self.sensors = set(estimator.sensors)
        self.trials: deque[Moment] = deque()
        self.seq = 0
        self.view: View | None = None  # made ready for the next tick
        self._tick = 1

    @property
    def next_s(self) -> float:
        tick_s = self._tick * self.kind.step_s
        return min(tick_s, self.trials[0].at) if self.trials else tick_s

    def lag_s(self, intake: Intake) -> float:
        return intake.lag_s if self.kind.lagged else 0.0

    def skip(self, until_s: float) -> range:
        """Pass the ticks up to `until_s`, and say which they were."""
        ticks = range(self._tick, floor(until_s / self.kind.step_s) + 1)
        self._tick = max(self._tick, ticks.stop)
        return ticks

    def skip_until_first(self, lane: Lane, until_s: float) -> None:
        """Pass the ticks up to `until_s` whose windows closed before the lane's first sample."""
        if lane.first_s >= until_s:
            lane.read(np.array([self.skip(until_s)[-1] * self.kind.step_s]))
            return
        self.skip(lane.first_s)
        while self.next_s <= until_s and lane.read(np.array([self.next_s])) <= lane.first_s:
            self.skip(self.next_s)

    def take(self, until_s: float, timeline: Timeline) -> list[Moment]:
        on_grid = (self._moment(tick, timeline) for tick in self.skip(until_s))
        moments = [moment for moment in on_grid if moment]
        while self.trials and self.trials[0].at <= until_s:
            moments.append(self.trials.popleft())
        return sorted(moments, key=lambda moment: moment.at)

    def coming(self, timeline: Timeline) -> Moment | None:
        """The next tick's moment, unless a marker comes first."""
        return self._moment(self._tick, timeline)

    def _moment(self, tick: int, timeline: Timeline) -> Moment | None:
        t = tick * self.kind.step_s
        state = timeline.state_before(t)
        # A trial whose end was lost must not silence the estimates for good.
        if self.kind.follows_trials and state.trial and t < state.trial.start + LONGEST_S:
            return None
        return Moment(t, t - self.kind.window_s, t, state.scene, state.ratings)
