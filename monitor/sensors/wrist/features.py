"""All of the wrist's features, and here those that the `signals` message reports."""

from collections.abc import Mapping

import numpy as np

from monitor.contract.streams import Floats
from monitor.dsp.windows import Span
from monitor.sensors.eda.conductance import RATE_HZ
from monitor.sensors.sensor import Features, Group
from monitor.sensors.wrist import paper_features, stress_features
from monitor.sensors.wrist.conditions import FRESH_S, by_source, mean_rate, rate_sources
from monitor.sensors.wrist.paper_features import PAPER_FEATURES, absolute_us
from monitor.sensors.wrist.sensor import Wrist

__all__ = ["GROUPS", "PAPER_FEATURES", "Wrist"]

RATE_S, MIN_BEATS_S = 15.0, 4.0
RMSSD_S, MIN_PAIRS = 60.0, 15
RESPONSES_S, MIN_RESPONSES_S = 60.0, 15.0
LEVEL_S = 2.0


def _rmssd_ms(beats: Span) -> Floats:
    pairs = beats.count("change_s")
    squares = beats.sum(lambda rows: rows["change_s"] ** 2)
    return 1000 * np.sqrt(squares / np.where(pairs >= MIN_PAIRS, pairs, np.nan))


def _heart(features: Features[Wrist]) -> Mapping[str, Floats]:
    windows, rings = features.windows, features.sensor.rings

    def read(name: str) -> tuple[Floats, Floats]:
        ring = rings["beats" if name == "rhythm" else name]
        recent = windows.last(ring, RATE_S)
        hr_bpm = np.where(recent.sum("clean_s") >= MIN_BEATS_S, mean_rate(recent), np.nan)
        if name == "heart_rate":
            return hr_bpm, np.full(len(windows), np.nan)
        if name == "rhythm" and (beatless := np.isnan(hr_bpm)).any():
            tracked = windows.last(rings[name], FRESH_S)
            hr_bpm = np.where(beatless & (tracked.min("clear") == 1), mean_rate(tracked), hr_bpm)
        return hr_bpm, _rmssd_ms(windows.last(ring, RMSSD_S))

    values = by_source(rate_sources(rings, windows), len(windows), read)
    hr_bpm, rmssd_ms = np.broadcast_to(values, (2, len(windows)))
    return {"hr_bpm": hr_bpm, "rmssd_ms": rmssd_ms}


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


GROUPS = (
    Group({"hr_bpm": "1/min", "rmssd_ms": "ms"}, ("pulse",), _heart),
    Group({"eda_us": "µS", "scr_per_min": "1/min"}, ("eda",), _skin),
    Group({"skin_temp_c": "°C"}, ("temperature",), _temperature),
    *stress_features.GROUPS,
    *paper_features.GROUPS,
)
