"""Areas of interest: which of them each fixation fell on, and how each was looked at in a trial."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from monitor.contract.markers import REGIONS, Marker, Point, Rect, clip_key
from monitor.contract.streams import Bools, Floats
from monitor.dataset.frames import from_columns, from_rows
from monitor.dataset.observation import Facts
from monitor.dataset.signals import MIN_SHARE, column_of
from monitor.dataset.traces import Traces
from monitor.sensors.eye.gaze.stage import Geometry

WHOLE_SCREEN: Rect = (0.0, 0.0, 1.0, 1.0)
COLUMNS = ("row", "area", "dwell_s", "first_fixation_s", "fixation_count", "gaze_coverage")
_FACE = REGIONS[:-1]


class Looks(NamedTuple):
    fixations: pd.DataFrame  # `row` is the place of its trial, or -1
    areas: pd.DataFrame  # a row for each area in each trial, whose place is `row`
    outlines: Sequence[Mapping[str, Floats]]  # for each trial, its areas' corners as x + iy


def looks(traces: Traces, trials: pd.DataFrame, facts: Facts) -> Looks:
    """The fixations with their trials and areas, and each area's dwell time in each trial."""
    fixations = _on_screen(traces, facts)
    start_s, end_s, face = (fixations[name] for name in ("start_s", "end_s", "region"))
    region = np.array([*REGIONS, ""], dtype=object)[np.nan_to_num(face, nan=-1).astype(np.int64)]
    points, place = fixations["x"] + 1j * fixations["y"], np.full(len(face), -1)
    coverage = column_of(traces, "gaze", "x").coverage(*trials[["start_s", "end_s"]].to_numpy().T)
    starts = {round(t, 3): m for t, m in facts.markers if m.event == "trial_start"}
    rows, outlines = [], []
    for row, trial in enumerate(trials[["start_s", "end_s", "stimulus"]].fillna("").to_numpy()):
        from_s, to_s, stimulus = trial
        own = slice(end_s.searchsorted(from_s, "right"), start_s.searchsorted(to_s))
        place[own] = row
        outlines.append(hulls := _hulls(stimulus, starts.get(from_s), facts))
        hits = {name: _inside(points[own], corners) for name, corners in hulls.items()}
        if np.isfinite(face[own]).any() and hits.keys().isdisjoint(_FACE):  # a clip's moving face
            hits |= {name: face[own] == index for index, name in enumerate(_FACE)}
        if hulls:
            region[own] = _smallest(hits, hulls, np.isfinite(points[own]))
        spans_s = np.clip([start_s[own], end_s[own]], from_s, to_s) - from_s
        for name, hit in hits.items():
            dwelt = _dwell(*spans_s[:, hit]) if coverage[row] >= MIN_SHARE else {}
            rows.append({"row": row, "area": name, **dwelt, "gaze_coverage": coverage[row]})
    named = from_columns(fixations | {"region": region.tolist()})
    return Looks(named.assign(row=place), from_rows(rows, COLUMNS), outlines)


def _on_screen(traces: Traces, facts: Facts) -> dict[str, Floats]:
    """The fixations, with `x` and `y` in screen fractions unless the tracker was head-mounted."""
    names = ("start_s", "end_s", "x_deg", "y_deg", "dispersion_deg", "region")
    found = traces.get("fixations") or dict.fromkeys(names, np.empty(0))
    x, y = Geometry(facts.screen).fractions(np.array([found["x_deg"], found["y_deg"]]))
    if np.isnan(column_of(traces, "gaze", "x").values).all():
        x, y = x * np.nan, y * np.nan
    return {"start_s": found["start_s"], "end_s": found["end_s"], "x": x, "y": y} | found


def _hulls(stimulus: str, start: Marker | None, facts: Facts) -> dict[str, Floats]:
    """A trial's areas, as corners x + iy on the screen. The study file overrules the marker."""
    found: dict[str, Floats] = {}
    for named in (start.regions, start.areas) if start else ():
        found |= _placed(named or {}, (start and start.rect) or WHOLE_SCREEN)
    for shown, outlines in facts.analysis.areas.items():
        if shown == "*" or (stimulus and clip_key(shown) == clip_key(stimulus)):
            found |= _placed(outlines, WHOLE_SCREEN)
    return found


def _placed(outlines: Mapping[Any, Sequence[Point]], rect: Rect) -> dict[str, Floats]:
    left, top, width, height = rect
    found = {}
    for name, points in outlines.items():
        x, y = np.array(points).T
        if len(points) == 2:
            x, y = x[[0, 1, 1, 0]], y[[0, 0, 1, 1]]
        found[name] = left + x * width + 1j * (top + y * height)
    return found


def _inside(points: Floats, corners: Floats) -> Bools:
    """Whether each point lies in the convex hull: its corners then leave no half turn empty."""
    angles = np.sort(np.angle(corners - points[:, None]), axis=1)
    return np.diff(angles, append=angles[:, :1] + 2 * np.pi).max(axis=1) <= np.pi


def _smallest(hits: Mapping[str, Bools], hulls: Mapping[str, Floats], known: Bools) -> Floats:
    """The name of the smallest area that holds each fixation, since areas may lie in others."""
    sizes = {name: np.ptp(hull.real) * np.ptp(hull.imag) for name, hull in hulls.items()}
    names = np.where(known, REGIONS[-1], "").astype(object)
    for name in sorted(hits, key=lambda name: -sizes.get(name, 0.0)):
        names[hits[name]] = name
    return names


def _dwell(start_s: Floats, end_s: Floats) -> dict[str, float]:
    return {
        "dwell_s": round((end_s - start_s).sum(), 3),
        "first_fixation_s": round(start_s[0], 3) if len(start_s) else np.nan,
        "fixation_count": len(start_s),
    }
