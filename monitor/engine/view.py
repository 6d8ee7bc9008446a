"""All sensors' features and conditions for a batch of moments, each computed on first use."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from monitor.contract.streams import Bools, Floats
from monitor.dsp.windows import Windows
from monitor.engine.intake import Intake
from monitor.engine.timeline import Moment
from monitor.sensors.catalog import SENSOR_OF_SIGNAL, Catalog
from monitor.sensors.sensor import Condition, Features

# A view that reads the wrist at a lag can be asked about these before its time has come.
KNOWN_AHEAD = frozenset({"wrist", "context"})


class View:
    def __init__(
        self,
        intakes: Mapping[str, Intake],
        moments: Sequence[Moment],
        lagged: bool,
        now_s: float,
        catalog: Catalog,
    ) -> None:
        self.moments = moments
        self.now_s = now_s  # samples up to here may be given to the stages
        self._intakes, self._lagged, self._catalog = intakes, lagged, catalog
        self._start = np.array([moment.start for moment in moments])
        self._end = np.array([moment.t for moment in moments])
        self._last_s = max(moment.t for moment in moments)
        self._scenes = [moment.scene for moment in moments]
        self._features: dict[str, list[Features[Any]]] = {}
        self._trusted: dict[str, Floats] = {}
        self._usable: dict[tuple[str, ...], Bools] = {}
        self.conditions: dict[str, Condition] = {}  # those asked for so far

    def __len__(self) -> int:
        return len(self.moments)

    def _drain(self, sensor: str, signals: Sequence[str]) -> None:
        # Gaze costs more than all else that `felt` needs, so what reads the pupil alone skips it.
        roles = signals if tuple(signals) == ("pupil",) else None
        self._intakes[sensor].drain(self.now_s, self._last_s - self._lag_s(sensor), roles)

    def _lag_s(self, sensor: str) -> float:
        return self._intakes[sensor].lag_s if self._lagged else 0.0

    def _windows(self, sensor: str, rows: slice = slice(None)) -> Windows:
        start, end = (times[rows] - self._lag_s(sensor) for times in (self._start, self._end))
        return self._intakes[sensor].windows(start, end, self._scenes[rows])

    def condition(self, signal: str) -> Condition:
        if signal not in self.conditions:
            sensor = SENSOR_OF_SIGNAL[signal]
            self._drain(sensor, [signal])
            found = self._intakes[sensor].sensor.conditions(self._windows(sensor))
            if signal == "pupil" and (found[signal].reason == "eyes_closed").any():
                self.condition("gaze")  # which may show that they are open
                return self.conditions[signal]
            self.conditions.update({signal: found[signal]} if signal == "pupil" else found)
        return self.conditions[signal]

    def usable(self, signals: Sequence[str]) -> Bools:
        key = tuple(signals)
        if key not in self._usable:
            self._usable[key] = np.ones(len(self), dtype=np.bool_)
            for signal in signals:
                self._usable[key] &= self.condition(signal).reason == ""
        return self._usable[key]

    def feature(self, name: str) -> Floats:
        sensor = self._catalog.sensor_of[name]
        self._drain(sensor, self._catalog.group_of[name].signals)
        if sensor not in self._features:
            intake, groups = self._intakes[sensor], self._catalog.groups[sensor]
            self._features[sensor] = [
                Features(intake.sensor, groups, self._windows(sensor, rows), baseline)
                for rows, baseline in intake.baselines([moment.at for moment in self.moments])
            ]
        runs = self._features[sensor]
        return runs[0][name] if len(runs) == 1 else np.concatenate([run[name] for run in runs])

    def trusted(self, name: str) -> Floats:
        """A feature, with NaN wherever one of its signals cannot be used."""
        if name not in self._trusted:
            self._trusted[name] = self._masked(name)
        return self._trusted[name]

    def _masked(self, name: str) -> Floats:
        group = self._catalog.group_of[name]
        usable = self.usable(group.signals)
        if group.steps:
            usable = np.repeat(usable[:, None], group.steps, axis=1)
        if not usable.any():
            return np.full(usable.shape, np.nan)
        return np.where(usable, self.feature(name), np.nan)
