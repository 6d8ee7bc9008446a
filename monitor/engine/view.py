"""All sensors' features and conditions for a batch of moments, each computed on first use."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from monitor.engine.intake import Intake
from monitor.engine.timeline import Moment
from monitor.features.catalog import GROUP_OF, GROUPS, SENSOR_OF, SENSOR_OF_SIGNAL
from monitor.features.sensor import Condition, Features
from monitor.features.windows import Windows
from monitor.streams import Bools, Floats


class View:
    def __init__(
        self, intakes: Mapping[str, Intake], moments: Sequence[Moment], lagged: bool, now_s: float
    ) -> None:
        self.moments = moments
        self._intakes, self._lagged, self._now_s = intakes, lagged, now_s
        self._start = np.array([moment.start for moment in moments])
        self._end = np.array([moment.t for moment in moments])
        self._scenes = [moment.scene for moment in moments]
        self._features: dict[str, list[Features[Any]]] = {}
        self.conditions: dict[str, Condition] = {}  # those asked for so far

    def __len__(self) -> int:
        return len(self.moments)

    def windows(self, sensor: str, rows: slice = slice(None)) -> Windows:
        intake = self._intakes[sensor]
        lag_s = intake.lag_s if self._lagged else 0.0
        intake.drain(self._now_s, self._end.max() - lag_s)
        return intake.windows(
            self._start[rows] - lag_s, self._end[rows] - lag_s, self._scenes[rows]
        )

    def condition(self, signal: str) -> Condition:
        if signal not in self.conditions:
            sensor = SENSOR_OF_SIGNAL[signal]
            self.conditions.update(self._intakes[sensor].sensor.conditions(self.windows(sensor)))
        return self.conditions[signal]

    def usable(self, signals: Sequence[str]) -> Bools:
        usable = np.ones(len(self), dtype=np.bool_)
        for signal in signals:
            usable &= self.condition(signal).reason == ""
        return usable

    def feature(self, name: str) -> Floats:
        sensor = SENSOR_OF[name]
        if sensor not in self._features:
            intake = self._intakes[sensor]
            self._features[sensor] = [
                Features(intake.sensor, GROUPS[sensor], self.windows(sensor, rows), baseline)
                for rows, baseline in intake.baselines([moment.at for moment in self.moments])
            ]
        runs = self._features[sensor]
        return runs[0][name] if len(runs) == 1 else np.concatenate([run[name] for run in runs])

    def trusted(self, name: str) -> Floats:
        """A feature, with NaN wherever one of its signals cannot be used."""
        group = GROUP_OF[name]
        usable = self.usable(group.signals)
        if group.steps:
            usable = np.repeat(usable[:, None], group.steps, axis=1)
        if not usable.any():
            return np.full(usable.shape, np.nan)
        return np.where(usable, self.feature(name), np.nan)
