"""When one kind of message is due: on its grid, and at the ends of trials."""

from collections import deque
from collections.abc import Iterator
from math import floor
from typing import Protocol

from monitor.contract.messages import Message
from monitor.engine.timeline import LONGEST_S, Moment, Timeline
from monitor.engine.view import View


class Estimator(Protocol):
    step_s: float
    window_s: float
    valid_for_s: float
    sensors: set[str]  # those that it reads, and so waits for

    @property
    def kind(self) -> str: ...

    def prepare(self, view: View) -> None:
        """Do what can be done before the view's time."""

    def estimate(self, view: View) -> Iterator[Message]:
        """For each moment, the fields that follow `valid_for_s`."""


class Schedule:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator
        self.sensors = set(estimator.sensors)
        self.lagged = estimator.kind != "stress"
        self.follows_trials = estimator.kind in ("felt", "perceived")
        self.trials: deque[Moment] = deque()
        self.seq = 0
        self.view: View | None = None  # made ready for the next tick
        self._tick = 1

    @property
    def next_s(self) -> float:
        tick_s = self._tick * self.estimator.step_s
        return min(tick_s, self.trials[0].at) if self.trials else tick_s

    def skip(self, until_s: float) -> range:
        """Pass the ticks up to `until_s`, and say which they were."""
        ticks = range(self._tick, floor(until_s / self.estimator.step_s) + 1)
        self._tick = max(self._tick, ticks.stop)
        return ticks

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
        t = tick * self.estimator.step_s
        state = timeline.state_before(t)
        # A trial whose end was lost must not silence the estimates for good.
        if self.follows_trials and state.trial and t < state.trial.start + LONGEST_S:
            return None
        return Moment(t, t - self.estimator.window_s, t, state.scene, state.ratings)
