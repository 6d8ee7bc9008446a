"""Skin and heart against the recording's own past or a baseline, for a lab's own stress models.

Each feature rises with sympathetic arousal, and none depends on the level of EDA or the size of
the pulse wave. Changes count only upwards, so a model cannot learn "recovering" as rest.
"""

from collections.abc import Mapping

import numpy as np

from monitor.contract.streams import Floats
from monitor.sensors.eda.baseline import activity, responding
from monitor.sensors.eda.conductance import RATE_HZ, SLOWEST_RISE_US_S
from monitor.sensors.heart.sources import by_source, mean_rate, rate_sources
from monitor.sensors.sensor import Features, Group
from monitor.sensors.wrist.sensor import Wrist

NOW_S, MINUTE_S, SUSTAINED_S = 20.0, 60.0, 120.0
MIN_SPREAD_US = 0.03  # keeps the drift of a dry wrist from looking like a rise
SETTLING_S = 600.0  # after fitting, the level climbs by itself as skin under electrodes moistens


def _rise(change: Floats) -> Floats:
    return np.maximum(change, 0.0)


def _skin(features: Features[Wrist]) -> Mapping[str, Floats]:
    windows, eda = features.windows, features.sensor.rings["eda"]
    usual = windows.last(features.sensor.rings["usual_skin"], NOW_S)
    minute, sustained = windows.last(eda, MINUTE_S), windows.last(eda, SUSTAINED_S)
    level = usual.median(lambda r: r["above_usual_us"] / (r["spread_us"] + MIN_SPREAD_US))
    active = sustained.mean(lambda r: activity(r["phasic_us"]))
    travel_us = sustained.mean(lambda r: np.abs(r["step_us"])) + SLOWEST_RISE_US_S / RATE_HZ
    settled = np.minimum(usual.latest("seen_s") / SETTLING_S, 1.0)
    return {
        "eda_level_rise": settled * _rise(np.arcsinh(level)),
        "eda_climb": settled * _rise(sustained.mean("step_us") / travel_us),
        "eda_responding": minute.mean(lambda r: responding(r["phasic_us"])),
        "eda_activity": active,
        "eda_activity_rise": _rise(active - usual.latest("usual_activity")),
    }


def _skin_against_rest(features: Features[Wrist]) -> Mapping[str, Floats]:
    at_rest = features.baseline.get("eda_activity", np.nan)
    return {"eda_activity_over_rest": _rise(features["eda_activity"] - at_rest)}


def _heart(features: Features[Wrist]) -> Mapping[str, Floats]:
    windows, rings = features.windows, features.sensor.rings

    def read(name: str) -> tuple[Floats, ...]:
        now, minute, sustained = (
            windows.last(rings[name], length_s) for length_s in (NOW_S, MINUTE_S, SUSTAINED_S)
        )
        return mean_rate(now), mean_rate(minute), mean_rate(sustained), now.latest("usual_bpm")

    sources = rate_sources(rings, windows)
    rates = np.broadcast_to(by_source(sources, len(windows), read), (4, len(windows)))
    now, minute, sustained, usual = rates
    return {
        "hr_minute_bpm": minute,
        "hr_rise": _rise(np.where(np.isnan(now), minute, now) / usual - 1),
        "hr_sustained_rise": _rise(sustained / usual - 1),
    }


def _heart_against_rest(features: Features[Wrist]) -> Mapping[str, Floats]:
    at_rest = features.baseline.get("hr_bpm", np.nan)
    return {"hr_over_rest": _rise(features["hr_minute_bpm"] / at_rest - 1)}


GROUPS = (
    Group(
        {
            "eda_level_rise": "asinh of SDs",
            "eda_climb": "share",
            "eda_responding": "share",
            "eda_activity": "ln µS",
            "eda_activity_rise": "ln ratio",
        },
        ("eda",),
        _skin,
    ),
    Group({"eda_activity_over_rest": "ln ratio"}, ("eda",), _skin_against_rest, calibrated=True),
    Group(
        {"hr_minute_bpm": "1/min", "hr_rise": "share", "hr_sustained_rise": "share"},
        ("pulse",),
        _heart,
    ),
    Group({"hr_over_rest": "share"}, ("pulse",), _heart_against_rest, calibrated=True),
)
