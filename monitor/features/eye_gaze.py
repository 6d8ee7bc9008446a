"""Window features of gaze: fixations, saccades, and the parts of the face that were looked at."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from monitor.features.eye_sensor import Eye
from monitor.features.eye_steps import STEPS, filled
from monitor.features.sensor import Features, Group
from monitor.features.windows import Span, Windows, ratio, row_mean, row_quantile, centred
from monitor.markers import REGIONS
from monitor.streams import Floats

Rows = Mapping[str, Floats]
Reduction = Callable[[Windows, Mapping[str, "Ring"]], Rows]


def _duration_s(rows: Rows) -> Floats:
    return rows["end_s"] - rows["start_s"]


def _position(windows, rings):
    span = windows.whole(rings["gaze"])
    return {"gaze_x_deg": span.median("x_deg"), "gaze_y_deg": span.median("y_deg")}


def _shares(span: Span) -> Floats:
    """Regions along a new last axis."""
    counts = (span.padded("region")[..., None] == np.arange(len(REGIONS))).sum(axis=-2)
    return ratio(counts, counts.sum(axis=-1, keepdims=True))


def _region(windows, rings):
    shares = _shares(windows.whole(rings["gaze"]))
    return {"gaze_region": shares.argmax(axis=-1) + 0 * shares[:, 0]}


def _fixations(windows, rings):
    span = windows.whole(rings["fixations"])
    found = {"fixations_per_s": span.rows / (windows.end - windows.start)}
    for name, values in (("duration", _duration_s), ("dispersion", "dispersion_deg")):
        padded = span.padded(values)
        found[f"fixation_{name}_mean"] = np.nan_to_num(row_mean(padded))
        found[f"fixation_{name}_median"] = np.nan_to_num(row_quantile(padded, 0.5))
        found[f"fixation_{name}_variance"] = np.nan_to_num(row_mean(centred(padded) ** 2))
    return found


SACCADE_MEASURES = {
    "saccade_amplitude": ("amplitude_deg", "deg"),
    "saccade_duration": (_duration_s, "s"),
    "saccade_peak_velocity": ("peak_velocity_deg_s", "deg/s"),
    "saccade_acceleration": ("peak_acceleration_deg_s2", "deg/s²"),
}


def _saccade_means(span, prefix):
    return {
        prefix + name: np.where(span.rows > 0, span.mean(values), 0.0)
        for name, (values, _) in SACCADE_MEASURES.items()
    }


def _saccades(windows, rings):
    return _saccade_means(windows.whole(rings["saccades"]), "")


def _saccade_steps(windows, rings):
    return _saccade_means(windows.steps(rings["saccades"], STEPS), "step_")


def _region_shares(windows, rings):
    shares = _shares(windows.whole(rings["fixations"]))
    shares = np.where(np.isnan(shares), _shares(windows.whole(rings["gaze"])), shares)
    return {f"share_{region}": shares[:, i] for i, region in enumerate(REGIONS)}


def _region_steps(windows, rings):
    shares = _shares(windows.steps(rings["gaze"], STEPS))
    return {f"step_share_{region}": filled(shares[..., i]) for i, region in enumerate(REGIONS)}


def _group(units, reduction, steps=None):
    return Group(units, ("gaze",), lambda f: reduction(f.windows, f.sensor.rings), steps=steps)


GROUPS = (
    _group({"gaze_x_deg": "deg", "gaze_y_deg": "deg"}, _position),
    _group({"gaze_region": "index"}, _region),
    _group(
        {"fixations_per_s": "1/s"}
        | {
            f"fixation_{name}_{how}": unit + "²" * (how == "variance")
            for name, unit in (("duration", "s"), ("dispersion", "deg"))
            for how in ("mean", "median", "variance")
        },
        _fixations,
    ),
    _group({name: unit for name, (_, unit) in SACCADE_MEASURES.items()}, _saccades),
    _group(
        {"step_" + name: unit for name, (_, unit) in SACCADE_MEASURES.items()},
        _saccade_steps,
        STEPS,
    ),
    _group({f"share_{region}": "share" for region in REGIONS}, _region_shares),
    _group({f"step_share_{region}": "share" for region in REGIONS}, _region_steps, STEPS),
)
