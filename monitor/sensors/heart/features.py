"""Heart rate and its variability, as the `signals` message reports them."""

from collections.abc import Mapping

import numpy as np

from monitor.contract.streams import Floats
from monitor.dsp.windows import Span
from monitor.sensors.heart import pulse
from monitor.sensors.heart.camera import camera_bpm
from monitor.sensors.heart.sources import SOURCES, by_source, mean_rate, rate_sources
from monitor.sensors.sensor import FRESH_S, Features, Group, Sensor

RATE_S, MIN_BEATS_S = 15.0, 4.0
RMSSD_S, MIN_PAIRS = 60.0, 15
HR_SOURCES = [source.name for source in SOURCES.values()]  # by the feature `hr_source`


def _rmssd_ms(beats: Span) -> Floats:
    pairs = beats.count("change_s")
    squares = beats.sum(lambda rows: rows["change_s"] ** 2)
    return 1000 * np.sqrt(squares / np.where(pairs >= MIN_PAIRS, pairs, np.nan))


def _with_rhythm(beats: Span, rhythm: Span) -> Floats:
    """The mean rate of a pulse wave's beats, with the tracked rate for the time that they miss."""
    beats_s, tracked = beats.sum("clean_s"), rhythm.latest("hr_bpm")
    share = np.minimum(beats_s / (RATE_S - pulse.LAG / pulse.RATE_HZ), 1.0)
    hr_bpm = tracked + share * np.nan_to_num(mean_rate(beats) - tracked)
    return np.where((beats_s >= MIN_BEATS_S) | (rhythm.latest("clear") == 1), hr_bpm, np.nan)


def _heart(features: Features[Sensor]) -> Mapping[str, Floats]:
    windows, rings = features.windows, features.sensor.rings

    def read(name: str) -> tuple[Floats, Floats]:
        ring = rings[SOURCES[name].beats or name]
        if name == "camera":
            return camera_bpm(ring, windows), np.full(len(windows), np.nan)
        recent = windows.last(ring, RATE_S)
        hr_bpm = np.where(recent.sum("clean_s") >= MIN_BEATS_S, mean_rate(recent), np.nan)
        if SOURCES[name].beats is None:
            return hr_bpm, np.full(len(windows), np.nan)
        if name == "rhythm":
            hr_bpm = _with_rhythm(recent, windows.last(rings[name], FRESH_S))
        return hr_bpm, _rmssd_ms(windows.last(ring, RMSSD_S))

    sources, count = rate_sources(rings, windows), len(windows)
    hr_bpm, rmssd_ms = np.broadcast_to(by_source(sources, count, read), (2, count))
    source = by_source(sources, count, lambda name: np.full(count, list(SOURCES).index(name)))
    return {
        "hr_bpm": hr_bpm,
        "hr_source": np.where(np.isnan(hr_bpm), np.nan, source),
        "rmssd_ms": rmssd_ms,
    }


def _camera(features: Features[Sensor]) -> Mapping[str, Floats]:
    """The camera's rate also where a better source gives `hr_bpm`, for comparing the two."""
    return {"camera_hr_bpm": camera_bpm(features.sensor.rings["camera"], features.windows)}


GROUPS = (
    Group({"hr_bpm": "1/min", "hr_source": "index", "rmssd_ms": "ms"}, ("pulse",), _heart),
    Group({"camera_hr_bpm": "1/min"}, ("pulse",), _camera),
)
