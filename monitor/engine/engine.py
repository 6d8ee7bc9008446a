"""The engine: samples and markers go in, time advances, messages come out.

The messages depend on the samples, the markers with their `at`, and the holds, and on nothing
else: not on how samples were chunked, nor on when `advance` was called. A live run records those
three things, so its replay gives the same messages.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import inf, nextafter
from typing import NamedTuple

import numpy as np

from monitor.config.study import Study
from monitor.contract.cards import Model
from monitor.contract.markers import Clip, Marker
from monitor.contract.messages import Message, Source
from monitor.contract.streams import Floats
from monitor.dsp.ring import HISTORY_S
from monitor.dsp.windows import Windows
from monitor.engine.deadlines import Deadlines
from monitor.engine.estimators import AffectEstimator, StressEstimator
from monitor.engine.intake import Calibrate, Intake
from monitor.engine.lanes import Hold
from monitor.engine.person import Person
from monitor.engine.readings import ExpressionReader, SignalsReader
from monitor.engine.schedule import KindSchedule
from monitor.engine.timeline import CalibrationRequest, Moment, Timeline
from monitor.engine.view import View
from monitor.sensors.catalog import BUILT_IN, Catalog
from monitor.sensors.context.sensor import Context
from monitor.sensors.eye.sensor import Eye
from monitor.sensors.face.sensor import Face
from monitor.sensors.sensor import Baseline, Sensor
from monitor.sensors.wrist.sensor import Wrist

# A baseline's own windows reach back too, hence twice what one window may.
KEPT_S = 2 * HISTORY_S
TRIM_EVERY_S = 60.0


class Observed(NamedTuple):
    """Features as the models saw them, for training and export."""

    moments: Sequence[Moment]
    features: dict[str, Floats]


class Engine:
    """Turns samples and markers into messages. Times are seconds since the first sample."""

    def __init__(
        self,
        models: Sequence[Model],
        study: Study,
        *,
        person: Person | None = None,
        clips: Mapping[str, Clip] | None = None,
        source: Source = "replay",
        unix_at_zero: float | None = None,
        observe: Mapping[str, Sequence[str]] | None = None,
        explain: bool = False,
        ratings_apart: bool = False,
        catalog: Catalog = BUILT_IN,
    ) -> None:
        self.unix_at_zero, self._catalog = unix_at_zero, catalog
        self.wall_clock: list[tuple[float, float]] = []  # after each time, a new `unix_at_zero`
        self._station, self._source = study.station, source
        self._person = person or Person()
        self.timeline = Timeline(study, self._person, {} if clips is None else clips)
        self._eye = Eye(study.screen, self.timeline.scenes)
        sensors: dict[str, Sensor] = {
            "wrist": Wrist(),
            "eye": self._eye,
            "face": Face(),
            "context": Context(self._person.traits),
        }
        self._intakes = {
            name: Intake(name, sensor, self._person.baselines.get(name, {}))
            for name, sensor in sensors.items()
        }
        self.lanes = {k: v for intake in self._intakes.values() for k, v in intake.lanes.items()}
        stress = StressEstimator(models, explain, catalog)
        self._schedules = [
            KindSchedule(AffectEstimator("perceived", models, ratings_apart, catalog)),
            KindSchedule(AffectEstimator("felt", models, ratings_apart, catalog)),
            KindSchedule(SignalsReader(study.screen)),
            KindSchedule(stress),
            KindSchedule(ExpressionReader(models)),
        ]
        self.rings = {k: v for sensor in sensors.values() for k, v in sensor.rings.items()}
        self.rings["stress_drivers"] = stress.drivers
        self._observe = observe or {}
        self.observed: dict[str, list[Observed]] = {kind: [] for kind in self._observe}
        for schedule in self._schedules:
            names = self._observe.get(schedule.estimator.kind, ())
            schedule.sensors |= {catalog.sensor_of[name] for name in names}
        self.conditions: dict[str, tuple[float, str]] = {}  # by signal: latest quality and reason
        self.now_s = self.marked_s = self._trimmed_s = -inf
        self.deadlines = Deadlines(self._intakes, self._schedules, self.timeline, catalog)

    @property
    def person(self) -> Person:
        """The person, with the baselines and ratings so far."""
        baselines = {k: dict(v.baseline) for k, v in self._intakes.items() if v.baseline}
        update = {"baselines": baselines, "ratings": self.timeline.state.ratings}
        return self._person.model_copy(update=update)

    def push(self, role: str, t: Floats, values: Floats) -> Hold | None:
        """Take samples in the role's columns. A `Hold` says that some came late: record it."""
        return self.lanes[role].push(t, values)

    def restore(self, holds: Iterable[Hold]) -> None:
        """Hide from windows the samples that a live run had not received in time."""
        holds = list(holds)
        for role, lane in self.lanes.items():
            lane.hold([hold for hold in holds if hold.role == role])

    def mark(self, marker: Marker, t: float, at: float | None = None) -> float:
        """Take a marker stamped `t`, and give the time from which it takes effect."""
        at = max(t if at is None else at, nextafter(max(self.now_s, self.marked_s), inf))
        self.marked_s = at
        if calibration := self.timeline.mark(marker, t, at):
            self._request(calibration, at)
        for schedule in self._schedules:
            if schedule.kind.follows_trials:
                schedule.trials.extend(self.timeline.ended)
        self.timeline.ended.clear()
        return at

    def advance(self, now_s: float, *, complete: bool = False) -> Iterator[Message]:
        """Give the messages that are due by `now_s`.

        `complete` promises that every sample before `now_s` has been pushed. Without it, windows
        wait a short while for sensors that are behind.
        """
        if not complete:
            now_s = self.deadlines.foreseen(now_s)
        self.now_s = now_s = max(now_s, self.now_s)
        if now_s - self._trimmed_s > TRIM_EVERY_S:
            self._trim(min(now_s, *(schedule.next_s for schedule in self._schedules)) - KEPT_S)
        ready_s = {}
        for name, intake in self._intakes.items():
            ready_s[name] = now_s if complete else intake.ready_until(now_s)
            intake.settle(now_s, ready_s[name])
        for schedule in self._schedules:
            until_s = now_s
            for name in schedule.sensors:
                until_s = min(until_s, ready_s[name] + schedule.lag_s(self._intakes[name]))
            if schedule.next_s <= until_s:
                yield from self._estimate(schedule, until_s)
        if not complete:
            self.deadlines.work_ahead(now_s, ready_s["wrist"])

    def skip(self, until_s: float) -> None:
        """Give no messages on the grid up to `until_s`: for a long stretch without any input."""
        for schedule in self._schedules:
            schedule.skip(until_s)

    def drain(self, until_s: float | None = None) -> None:
        """Bring the rings up to date. Otherwise stages run only when a message needs them."""
        for intake in self._intakes.values():
            intake.drain(self.now_s if until_s is None else until_s)

    def _request(self, calibration: CalibrationRequest, at: float) -> None:
        edges_s = np.array(calibration.edges_s)
        span = at, edges_s[:-1], edges_s[1:]
        if calibration.kind == "rest":
            for name, intake in self._intakes.items():
                if calibration.sensors is None or name in calibration.sensors:
                    intake.request(*span, self._dated(intake.sensor.rest_baseline, calibration))
        elif calibration.kind == "neutral":
            self._intakes["eye"].request(*span, self._eye.neutral_baseline)
        else:
            levels = np.array(calibration.brightness)

            def fit(steps: Windows, before: Baseline) -> Baseline:
                return self._eye.light_baseline(steps, levels, before)

            self._intakes["eye"].request(*span, self._dated(fit, calibration))

    def _dated(self, calibrate: Calibrate, request: CalibrationRequest) -> Calibrate:
        """Have a new baseline say when it was taken and over how long, as in `taken_rest_unix`."""
        start_s, *_, end_s = request.edges_s
        stamp = {f"taken_{request.kind}_s": end_s - start_s}
        if self.unix_at_zero is not None:
            stamp[f"taken_{request.kind}_unix"] = self.unix_at_zero + end_s

        def dated(windows: Windows, before: Baseline) -> Baseline:
            found = calibrate(windows, before)
            return {**found, **stamp} if found and found != before else found

        return dated

    def _estimate(self, schedule: KindSchedule, until_s: float) -> Iterator[Message]:
        estimator = schedule.estimator
        if role := schedule.kind.starts_with:
            schedule.skip_until_first(self.lanes[role], until_s)
        if not (moments := schedule.take(until_s, self.timeline)):
            return
        view, schedule.view = schedule.view, None
        # A marker since the view was made ready may have changed a baseline.
        if not view or view.moments != moments or self.marked_s > view.now_s:
            view = View(self._intakes, moments, schedule.kind.lagged, self.now_s, self._catalog)
        view.now_s = self.now_s
        for row, fields in enumerate(estimator.estimate(view)):
            t = moments[row].t
            message = {
                "kind": estimator.kind,
                "station": self._station,
                "seq": schedule.seq,
                "source": self._source,
                "t": round(t, 3),
            }
            if self.unix_at_zero is not None:
                changes = bisect_left(self.wall_clock, (t,))
                zero = self.wall_clock[changes - 1][1] if changes else self.unix_at_zero
                message["unix"] = round(zero + t, 3)
            message["valid_for_s"] = schedule.kind.valid_for_s
            schedule.seq += 1
            yield message | fields
        if (names := self._observe.get(estimator.kind)) is not None:
            features = {name: view.trusted(name) for name in names}
            self.observed[estimator.kind].append(Observed(moments, features))
        if schedule.kind.reports_quality:
            for signal, (quality, reason) in view.conditions.items():
                self.conditions[signal] = float(quality[-1]), reason[-1]

    def _trim(self, before_s: float) -> None:
        self._trimmed_s = self.now_s
        self.timeline.trim(before_s)
        self.wall_clock = self.wall_clock[max(bisect_left(self.wall_clock, (before_s,)) - 1, 0) :]
        self.rings["stress_drivers"].trim(before_s)
        for intake in self._intakes.values():
            intake.trim(before_s)
