"""What the shipped stress models read: skin and heart against a reference. All rise with arousal.

The reference starts at what is usual for people at rest, or at this person's baseline, and moves to
the recording's own mean over its first minutes. It has a ceiling, so that stress which is there
from the start never becomes normal. No feature depends on the level of EDA.
"""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from monitor.contract.streams import Floats
from monitor.dsp.ring import HISTORY_S, Ring
from monitor.dsp.windows import Windows
from monitor.sensors.eda.baseline import QUIET_US, responding
from monitor.sensors.eda.conductance import RATE_HZ, SLOWEST_RISE_US_S
from monitor.sensors.heart.sources import by_source, mean_rate, rate_sources
from monitor.sensors.sensor import Features, Group
from monitor.sensors.wrist.sensor import Wrist
from monitor.sensors.wrist.stress_features import (
    MIN_SPREAD_US,
    MINUTE_S,
    NOW_S,
    SETTLING_S,
    SUSTAINED_S,
)

HANDOVER_S = (60.0, 420.0)  # of signal, over which the reference moves to the recording's mean
TREND_S = 180.0
PROOF_RESPONSES = 4  # in two minutes: so many show that a climb is no drift of fresh electrodes
CALM_STEP_S, MIN_CALM_S = 60.0, 15.0


class Resting(NamedTuple):
    """What is known of a measure at rest before a recording begins."""

    usual: float  # about the median of the public sets' rests
    highest: float  # that passes for rest in a stranger
    drift: float  # how far above a person's own baseline their rest may lie


HEART_BPM = Resting(usual=74.0, highest=95.0, drift=10.0)
RESPONDING = Resting(usual=0.2, highest=0.5, drift=0.25)


def _reference(resting: Resting, baseline: float | None, mean: Floats, seen_s: Floats) -> Floats:
    start = resting.usual if baseline is None else baseline
    ceiling = resting.highest if baseline is None else baseline + resting.drift
    own = np.interp(np.nan_to_num(seen_s), HANDOVER_S, (0.0, 1.0))
    return start + own * np.nan_to_num(np.minimum(mean, ceiling) - start)


def _responding_excess(features: Features[Wrist], baseline: float | None) -> Floats:
    usual = features.windows.last(features.sensor.rings["usual_skin"], NOW_S)
    mean, seen_s = usual.latest("usual_responding"), usual.latest("seen_s")
    minute = features.windows.last(features.sensor.rings["eda"], MINUTE_S)
    share = minute.mean(lambda rows: responding(rows["phasic_us"]))
    return share - _reference(RESPONDING, baseline, mean, seen_s)


def _skin(features: Features[Wrist]) -> Mapping[str, Floats]:
    windows, rings = features.windows, features.sensor.rings
    usual, lately = windows.last(rings["usual_skin"], NOW_S), windows.last(rings["eda"], TREND_S)
    height = usual.median(lambda r: r["above_usual_us"] / (r["spread_us"] + MIN_SPREAD_US))
    travel_us = lately.mean(lambda r: np.abs(r["step_us"])) + SLOWEST_RISE_US_S / RATE_HZ
    proof = windows.last(rings["responses"], SUSTAINED_S).rows / PROOF_RESPONSES
    believed = np.minimum(np.maximum(usual.latest("seen_s") / SETTLING_S, proof), 1.0)
    changes = {"eda_height": np.arcsinh(height), "eda_trend": lately.mean("step_us") / travel_us}
    return {
        "eda_responding_excess": _responding_excess(features, None),
        **{name: np.minimum(change, believed * change) for name, change in changes.items()},
    }


def _skin_against_rest(features: Features[Wrist]) -> Mapping[str, Floats]:
    # Profiles store the resting `activity`. This line gives the resting share with r = .98.
    phasic_us = np.exp(features.baseline.get("eda_activity", np.nan)) - QUIET_US
    at_rest = 0.02 + 0.775 * float(responding(np.maximum(phasic_us, 0.0)))
    return {"eda_responding_rest_excess": _responding_excess(features, at_rest)}


def _sustained_bpm(windows: Windows, ring: Ring) -> Floats:
    """Means over two minutes, windows x steps, from the newest to as far back as windows reach."""
    stop = windows.end[:, None] - np.arange(0, HISTORY_S - SUSTAINED_S + 1, CALM_STEP_S)
    spans = windows.between(ring, stop - SUSTAINED_S, stop)
    return np.where(spans.sum("clean_s") >= MIN_CALM_S, mean_rate(spans), np.nan)


def _rates(windows: Windows, rings: Mapping[str, Ring], name: str) -> tuple[Floats, ...]:
    """One source's rates, in the order that `_heart` names them, and for how long it has run."""
    now, minute, past = (windows.last(rings[name], s) for s in (NOW_S, MINUTE_S, HISTORY_S))
    first_s = past.min(lambda rows: np.where(np.isnan(rows["usual_bpm"]), np.nan, rows["t"]))
    sustained = _sustained_bpm(windows, rings[name])
    rates = mean_rate(now), mean_rate(minute), sustained[:, 0], np.fmin.reduce(sustained, axis=1)
    return *rates, now.latest("usual_bpm"), windows.end - first_s


def _heart(features: Features[Wrist], baseline: float | None = None) -> Mapping[str, Floats]:
    windows, rings = features.windows, features.sensor.rings
    rates = by_source(rate_sources(rings, windows), len(windows), partial(_rates, windows, rings))
    now, minute, sustained, calmest, mean, seen_s = np.broadcast_to(rates, (6, len(windows)))
    return {
        "hr_excess": minute / _reference(HEART_BPM, baseline, mean, seen_s) - 1,
        "hr_over_calmest": np.where(np.isnan(now), minute, now) / calmest - 1,
        "hr_over_mean": np.fmax(sustained / mean - 1, 0.0),
    }


def _heart_against_rest(features: Features[Wrist]) -> Mapping[str, Floats]:
    if "hr_bpm" not in features.baseline:
        return {"hr_rest_excess": np.full(len(features.windows), np.nan)}
    return {"hr_rest_excess": _heart(features, features.baseline["hr_bpm"])["hr_excess"]}


GROUPS = (
    Group(
        {"eda_responding_excess": "share", "eda_height": "asinh of SDs", "eda_trend": "share"},
        ("eda",),
        _skin,
    ),
    Group({"eda_responding_rest_excess": "share"}, ("eda",), _skin_against_rest, calibrated=True),
    Group(
        dict.fromkeys(("hr_excess", "hr_over_calmest", "hr_over_mean"), "share"), ("pulse",), _heart
    ),
    Group({"hr_rest_excess": "share"}, ("pulse",), _heart_against_rest, calibrated=True),
)
