"""All of the wrist's features, and here those that the `signals` message reports."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from monitor.contract.streams import Floats
from monitor.sensors.eda.conductance import RATE_HZ
from monitor.sensors.heart.features import GROUPS as HEART_GROUPS
from monitor.sensors.sensor import FRESH_S, Features, Group
from monitor.sensors.wrist import paper_features, reference_features, stress_features
from monitor.sensors.wrist.paper_features import PAPER_FEATURES as PAPER_FEATURES
from monitor.sensors.wrist.paper_features import absolute_us
from monitor.sensors.wrist.sensor import Wrist

RESPONSES_S, MIN_RESPONSES_S = 60.0, 15.0
LEVEL_S = 2.0


def _skin(features: Features[Wrist]) -> Mapping[str, Floats]:
    windows, rings = features.windows, features.sensor.rings
    seen_s = windows.last(rings["eda"], RESPONSES_S).count("eda_us") / RATE_HZ
    responses = windows.last(rings["responses"], RESPONSES_S).rows
    return {
        "eda_us": windows.last(rings["eda"], LEVEL_S).mean(absolute_us),
        "scr_per_min": 60 * responses / np.where(seen_s >= MIN_RESPONSES_S, seen_s, np.nan),
    }


def _temperature(features: Features[Wrist]) -> Mapping[str, Floats]:
    recent = features.windows.last(features.sensor.rings["temperature"], FRESH_S)
    return {"skin_temp_c": recent.latest("skin_temp_c")}


GROUPS: tuple[Group[Any], ...] = (
    *HEART_GROUPS,
    Group({"eda_us": "µS", "scr_per_min": "1/min"}, ("eda",), _skin),
    Group({"skin_temp_c": "°C"}, ("temperature",), _temperature),
    *reference_features.GROUPS,
    *stress_features.GROUPS,
    *paper_features.GROUPS,
)
