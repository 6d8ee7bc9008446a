"""Window features of gaze: fixations, saccades, and the parts of the face that were looked at.

An event counts in the window or step where it ends. With no event, its measures are zero.
"""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from monitor.contract.markers import REGIONS
from monitor.contract.streams import Floats
from monitor.dsp.windows import Columns, Span, Values, Windows, ratio
from monitor.sensors.eye.gaze.stage import GazeRings
from monitor.sensors.eye.sensor import Eye, GazeReduction
from monitor.sensors.sensor import Group
from monitor.sensors.steps import STEPS, filled

Named = TypeVar("Named")


def _duration_s(rows: Columns) -> Floats:
    return rows["end_s"] - rows["start_s"]


FIXATION_MEASURES: Mapping[str, tuple[Values, str]] = {
    "fixation_duration": (_duration_s, "s"),
    "fixation_dispersion": ("dispersion_deg", "deg"),
}
FIXATION_UNITS = {
    f"{name}_{statistic}": unit + power
    for name, (_, unit) in FIXATION_MEASURES.items()
    for statistic, power in (("mean", ""), ("median", ""), ("variance", "²"))
}
SACCADE_MEASURES: Mapping[str, tuple[Values, str]] = {
    "saccade_amplitude": ("amplitude_deg", "deg"),
    "saccade_duration": (_duration_s, "s"),
    "saccade_peak_velocity": ("peak_velocity_deg_s", "deg/s"),
    "saccade_acceleration": ("peak_acceleration_deg_s2", "deg/s²"),
}
SACCADE_UNITS = {name: unit for name, (_, unit) in SACCADE_MEASURES.items()}
REGION_UNITS = {f"share_{region}": "share" for region in REGIONS}


def _position(windows: Windows, rings: GazeRings) -> Columns:
    span = windows.whole(rings.gaze)
    return {"gaze_x_deg": span.mean("x_deg"), "gaze_y_deg": span.mean("y_deg")}


def _shares(span: Span) -> Floats:
    """Each region's share, along a new last axis; NaN where no row had one."""
    counts = (span.padded("region")[..., None] == np.arange(len(REGIONS))).sum(axis=-2)
    return ratio(counts, counts.sum(axis=-1, keepdims=True))


def _region(windows: Windows, rings: GazeRings) -> Columns:
    shares = _shares(windows.whole(rings.gaze))
    return {"gaze_region": np.where(np.isnan(shares[:, 0]), np.nan, shares.argmax(axis=-1))}


def _fixations(windows: Windows, rings: GazeRings) -> Columns:
    span = windows.whole(rings.fixations)
    found = {"fixations_per_s": ratio(span.rows * 1.0, windows.end - windows.start)}
    for name, (values, _) in FIXATION_MEASURES.items():
        for statistic in (span.mean, span.median, span.variance):
            found[f"{name}_{statistic.__name__}"] = np.where(span.rows > 0, statistic(values), 0.0)
    return found


def _saccade_means(span: Span) -> dict[str, Floats]:
    return {
        name: np.where(span.rows > 0, span.mean(values), 0.0)
        for name, (values, _) in SACCADE_MEASURES.items()
    }


def _saccades(windows: Windows, rings: GazeRings) -> Columns:
    return _saccade_means(windows.whole(rings.saccades))


def _saccade_steps(windows: Windows, rings: GazeRings) -> Columns:
    return _stepped(_saccade_means(windows.steps(rings.saccades, STEPS)))


def _region_shares(windows: Windows, rings: GazeRings) -> Columns:
    """Shares of fixations; of time, if one fixation outlasts the window."""
    shares = _shares(windows.whole(rings.fixations))
    shares = np.where(np.isnan(shares), _shares(windows.whole(rings.gaze)), shares)
    return dict(zip(REGION_UNITS, shares.T, strict=True))


def _region_steps(windows: Windows, rings: GazeRings) -> Columns:
    """Shares of time, since a step is shorter than a fixation."""
    shares = _shares(windows.steps(rings.gaze, STEPS))
    return _stepped({name: filled(shares[..., i]) for i, name in enumerate(REGION_UNITS)})


def _stepped(named: Mapping[str, Named]) -> dict[str, Named]:
    return {f"step_{name}": value for name, value in named.items()}


def _group(units: Mapping[str, str], reduce: GazeReduction, steps: int | None = None) -> Group[Eye]:
    return Group(units, ("gaze",), lambda f: f.sensor.from_gaze(f.windows, reduce), steps=steps)


GROUPS = (
    _group({"gaze_x_deg": "deg", "gaze_y_deg": "deg"}, _position),
    _group({"gaze_region": "index"}, _region),
    _group({"fixations_per_s": "1/s", **FIXATION_UNITS}, _fixations),
    _group(SACCADE_UNITS, _saccades),
    _group(REGION_UNITS, _region_shares),
    _group(_stepped(SACCADE_UNITS), _saccade_steps, STEPS),
    _group(_stepped(REGION_UNITS), _region_steps, STEPS),
)
