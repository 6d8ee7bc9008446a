"""When a live run must wake, and what it can do beforehand, so that messages leave promptly.

Nothing here changes a message, and a replay uses none of it.
"""

from collections.abc import Mapping, Sequence
from math import floor, inf

from monitor.engine.intake import Intake
from monitor.engine.schedule import KindSchedule
from monitor.engine.timeline import Timeline
from monitor.engine.view import View
from monitor.sensors.catalog import Catalog

PREPARE_S = 0.04  # before a whole second; more than a slow tracker's step and the work itself


class Deadlines:
    """Tells the live shell when the engine next needs samples or time."""

    def __init__(
        self,
        intakes: Mapping[str, Intake],
        schedules: Sequence[KindSchedule],
        timeline: Timeline,
        catalog: Catalog,
    ) -> None:
        self._catalog = catalog
        self._intakes, self._schedules, self._timeline = intakes, schedules, timeline
        self._lanes = {k: v for intake in intakes.values() for k, v in intake.lanes.items()}
        self._sensor_of = {role: name for name, v in intakes.items() for role in v.lanes}
        self._prepared_s = 0.0

    def next_due_s(self) -> float:
        """When `advance` next has something to do, if no more samples come before."""
        due_s = self._prepared_s + 1 - PREPARE_S
        for schedule in self._schedules:
            role, next_s = schedule.kind.starts_with, schedule.next_s
            if role is None or self._lanes[role].first_s < inf:
                intakes = (self._intakes[name] for name in schedule.sensors)
                waits = (intake.gives_up_at(next_s - schedule.lag_s(intake)) for intake in intakes)
                due_s = min(due_s, max([next_s, *waits]))
        return due_s

    def needed_at(self, role: str) -> float:
        """From when on a sample of this role may be the last that a coming message needs."""
        name, lane = self._sensor_of[role], self._lanes[role]
        times = (
            schedule.next_s - schedule.lag_s(self._intakes[name])
            for schedule in self._schedules
            if name in schedule.sensors
        )
        return min((t - lane.step_s for t in times if t > lane.complete_s), default=inf)

    def foreseen(self, now_s: float) -> float:
        """How far windows may close: on the eye's last sample, up to a step before their end."""
        return self._intakes["eye"].foreseen(now_s)

    def work_ahead(self, now_s: float, wrist_ready_s: float) -> None:
        """Run the stages that a waiting message will need, and prepare the coming second's."""
        wrist = self._intakes["wrist"]
        for schedule in self._schedules:
            if schedule.next_s <= now_s and not schedule.kind.lagged:
                wrist.drain_complete(now_s, schedule.next_s)
        if now_s + PREPARE_S < self._prepared_s + 1:
            return
        tick_s = self._prepared_s = float(floor(now_s + PREPARE_S))
        self._intakes["eye"].drain(now_s)  # leaves less to do, and the code in the CPU's cache
        if self._timeline.state.trial:  # it may end at any moment
            wrist.drain(now_s, tick_s + 1 - wrist.lag_s)
        for schedule in self._schedules if tick_s <= wrist_ready_s + wrist.lag_s else ():
            if (moment := schedule.coming(self._timeline)) and moment.t == tick_s:
                schedule.view = View(
                    self._intakes, [moment], schedule.kind.lagged, now_s, self._catalog
                )
                schedule.estimator.prepare(schedule.view)
