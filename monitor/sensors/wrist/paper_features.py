"""The 21 wrist features of the EmpathicSchool paper, each over the window itself.

A peak's amplitude and duration are those of its rise, summed over the window.
"""

from collections.abc import Mapping

import numpy as np

from monitor.contract.streams import Floats
from monitor.dsp.windows import Span, Values, row_mean, row_sum
from monitor.sensors.heart.sources import by_source, rate_sources
from monitor.sensors.sensor import Features, Group
from monitor.sensors.wrist.sensor import Wrist


def absolute_us(rows: Mapping[str, Floats]) -> Floats:
    """The level of EDA, where it has no unknown offset."""
    return np.where(rows["relative"] == 1, np.nan, rows["eda_us"])


def _summary(span: Span, values: Values) -> tuple[Floats, ...]:
    return span.mean(values), span.min(values), span.max(values), span.sd(values)


def _summary_units(pattern: str, unit: str) -> dict[str, str]:
    return {pattern.format(part): unit for part in ("mean", "min", "max", "sd")}


_EDA = _summary_units("eda_{}_us", "µS") | {
    "eda_skewness": "1",
    "eda_kurtosis": "1",
    "eda_peaks": "count",
    "eda_peak_amplitude_us": "µS",
    "eda_peak_duration_s": "s",
}
_HEART = _summary_units("hr_{}_bpm", "1/min") | {
    "hr_rms_bpm": "1/min",
    "hr_peaks": "count",
    "hr_peak_amplitude_bpm": "1/min",
    "hr_peak_duration_s": "s",
}
_TEMPERATURE = _summary_units("skin_temp_{}_c", "°C")


def _eda(features: Features[Wrist]) -> Mapping[str, Floats]:
    eda, peaks = (features.windows.whole(features.sensor.rings[n]) for n in ("eda", "responses"))
    values = (
        *_summary(eda, absolute_us),
        *eda.skewness_and_kurtosis("eda_us"),
        peaks.count("amplitude_us"),
        peaks.sum("amplitude_us"),
        peaks.sum(lambda rows: rows["end_s"] - rows["start_s"]),
    )
    return dict(zip(_EDA, values, strict=True))


def _heart(features: Features[Wrist]) -> Mapping[str, Floats]:
    windows, rings = features.windows, features.sensor.rings

    def read(name: str) -> tuple[Floats, ...]:
        span = windows.whole(rings[name])
        change, step_s = (np.diff(span.padded(c), append=np.nan) for c in ("hr_bpm", "t"))
        rising = change > 0
        return (
            *_summary(span, "hr_bpm"),
            np.sqrt(row_mean(change * change)),
            1.0 * (rising[:, :-1] & (change[:, 1:] <= 0)).sum(axis=1),
            row_sum(change * rising),
            row_sum(step_s * rising),
        )

    values = by_source(rate_sources(rings, windows), len(windows), read)
    return dict(zip(_HEART, np.broadcast_to(values, (len(_HEART), len(windows))), strict=True))


def _temperature(features: Features[Wrist]) -> Mapping[str, Floats]:
    span = features.windows.whole(features.sensor.rings["temperature"])
    return dict(zip(_TEMPERATURE, _summary(span, "skin_temp_c"), strict=True))


GROUPS = (
    Group(_EDA, ("eda",), _eda),
    Group(_HEART, ("pulse",), _heart),
    Group(_TEMPERATURE, ("temperature",), _temperature),
)
PAPER_FEATURES = tuple(name for group in GROUPS for name in group.units)
