"""The wrist as the engine sees it: its signal stages, and whether each signal can be used."""

from collections.abc import Mapping

import numpy as np

from monitor.features.sensor import Baseline, Condition, Features, Group
from monitor.features.windows import Windows, ratio
from monitor.signals.beats import HeartRate, Intervals
from monitor.signals.eda import Eda
from monitor.signals.motion import Motion
from monitor.signals.pulse import Pulse
from monitor.signals.skin_activity import SkinActivity
from monitor.signals.temperature import Temperature
from monitor.streams import Floats


class Wrist:
    def __init__(self) -> None:
        eda, pulse, ibi, rate, warmth = Eda(), Pulse(), Intervals("ibi"), HeartRate(), Temperature()
        axes = {role: Motion(role) for role in ("motion", "motion_y", "motion_z")}
        self._activity = SkinActivity(eda.ring)
        self._push = {
            "eda": eda.push,
            "bvp": pulse.push,
            "ibi": ibi.push,
            "heart_rate": rate.push,
            "temperature": warmth.push,
            **{role: stage.push for role, stage in axes.items()},
        }
        self.roles = tuple(self._push)
        self.rings = {
            "eda": eda.ring,
            "responses": eda.responses,
            "skin_activity": self._activity.ring,
            "pulse": pulse.ring,
            "beats": pulse.intervals.ring,
            "rhythm": pulse.rhythm.ring,
            "device_beats": ibi.ring,
            "heart_rate": rate.ring,
            "temperature": warmth.ring,
            **{role: stage.ring for role, stage in axes.items()},
        }

    def push(self, role: str, t: Floats, values: Floats) -> None:
        self._push[role](t, values)
        if role == "eda":
            self._activity.update()

    def conditions(self, windows: Windows) -> Mapping[str, Condition]:
        shares = {
            "eda": windows.last(self.rings["eda"], 10).count("eda_us") / 40,
            "pulse": windows.last(self.rings["beats"], 20).sum("interval_s") / 20,
            "temperature": windows.last(self.rings["temperature"], 10).count("skin_temp_c") / 10,
            "motion": windows.last(self.rings["motion"], 10).count("movement_g") / 10,
        }
        return {
            name: Condition(
                np.minimum(share, 1), np.where(share > 0.3, "", "no_signal").astype(object)
            )
            for name, share in shares.items()
        }

    def rest_baseline(self, rest: Windows, before: Baseline) -> Baseline:
        return before


def _signals(features: Features[Wrist]) -> Mapping[str, Floats]:
    windows, rings = features.windows, features.sensor.rings
    return {
        "hr_bpm": ratio(np.array(60.0), windows.last(rings["beats"], 20).mean("interval_s")),
        "rmssd_ms": 1000
        * np.sqrt(windows.last(rings["beats"], 60).mean(lambda r: r["change_s"] ** 2)),
        "eda_us": windows.last(rings["eda"], 3).mean("eda_us"),
        "scr_per_min": windows.last(rings["responses"], 60).count("amplitude_us"),
        "skin_temp_c": windows.last(rings["temperature"], 5).mean("skin_temp_c"),
    }


GROUPS = (
    Group({"hr_bpm": "1/min", "rmssd_ms": "ms"}, ("pulse",), _signals),
    Group({"eda_us": "µS", "scr_per_min": "1/min"}, ("eda",), _signals),
    Group({"skin_temp_c": "°C"}, ("temperature",), _signals),
)
