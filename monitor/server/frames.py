"""A frame: all that the live view draws for one moment. Its size does not grow with the history."""

from dataclasses import replace
from typing import Any

import numpy as np

from monitor.config.study import Screen
from monitor.contract.face import POINTS
from monitor.contract.messages import Message
from monitor.contract.roles import SIGNALS
from monitor.contract.streams import Floats
from monitor.dsp.ring import Ring
from monitor.live.history import History, TimelineMark
from monitor.sensors.eye.regions import screen_hulls

BUCKETS = 600  # each gives a trace its lowest and highest value, so no peak is lost
MAX_EVENTS = 400
MAX_LABEL_CHARS = 300
MIN_SPAN_S = 5.0
PULSE_WAVE_SPAN_S = 45.0  # in a longer view single beats blur, so the heart rate is drawn
RECENT_S = 60.0  # an older estimate is not shown, even as stale
TRAIL_S = 30.0
COURSE_S = 300.0
GAZE_PATH_S = 2.5
FRESH_S = 3.0  # rings can be this far behind the clock
# A longer step between two rows is drawn as a gap.
GAP_S = {"stress": 7.5, "heart_rate": 1.5, "eda": 1.5, "pulse": 0.5, "pupil": 1.5, "motion": 2.5}


def frame(
    history: History, screen: Screen, t: float, end_s: float, span_s: float | None
) -> dict[str, Any]:
    """The frame centred on `t`, as far as the history's ends allow."""
    t = min(max(t, 0.0), end_s)
    span_s = max(span_s or end_s, MIN_SPAN_S)
    from_s = max(min(t + span_s / 2, end_s) - span_s, 0.0)
    view = from_s, from_s + span_s
    traces = history.traces
    recent = history.messages(t - RECENT_S, t)
    latest = _latest(recent)
    peaks_s = _between(traces["responses"], *view)[1]
    return {
        "t": t,
        "end_s": end_s,
        "from_s": view[0],
        "to_s": view[1],
        "latest": latest,
        "trails": {kind: _trail(recent, kind, t) for kind in ("felt", "perceived")},
        "drivers": _drivers(traces["stress_drivers"], latest.get("stress")),
        "stress_course": _line(history, "stress", t - COURSE_S, t),
        "traces": _lines(history, *view),
        "responses": peaks_s[:: len(peaks_s) // MAX_EVENTS + 1].tolist(),
        "events": _events(history.events(*view), end_s),
        "movement_g": next(iter(_newest(traces["motion"], t)), None),
        "gaze": _gaze(history, screen, t),
        "face": _face(traces["face"], t),
    }


def _latest(recent: list[Message]) -> dict[str, Message]:
    """Each kind's newest message, but a trial's stays, or it would show for under a second."""
    latest: dict[str, Message] = {}
    for message in recent:
        after_trial = "trial" in latest.get(message["kind"], ()) and "trial" not in message
        if not (after_trial and message.get("reason") == "no_stimulus"):
            latest[message["kind"]] = message
    return latest


def _between(trace: Ring, from_s: float, to_s: float) -> Floats:
    """A ring's stretch, as columns by rows; the first is `t`."""
    rows = slice(*trace["t"].searchsorted([from_s, to_s], side="right"))
    return np.array([trace[column][rows] for column in trace.columns if column != "at"])


def _newest(trace: Ring, t: float) -> list[float]:
    rows = _between(trace, t - FRESH_S, t)
    return rows[1:, -1].round(4).tolist() if rows.size else []


def _lines(history: History, from_s: float, to_s: float) -> dict[str, list[list[float]]]:
    """The traces, each a little past the view, so that it runs to the edges."""
    return {
        name: _line(history, name, from_s - gap_s, to_s + gap_s)
        for name, gap_s in GAP_S.items()
        if name != "pulse" or to_s - from_s <= PULSE_WAVE_SPAN_S
    }


def _line(history: History, name: str, from_s: float, to_s: float) -> list[list[float]]:
    rows = _between(history.traces[name], from_s, to_s)
    return thinned(rows, round((to_s - from_s) / BUCKETS, 6), GAP_S[name]).round(4).tolist()


def thinned(rows: Floats, bucket_s: float, gap_s: float) -> Floats:
    """At most two rows a bucket, and a row of NaN in each gap, so that no line bridges one."""
    if rows.shape[1] > 2 * BUCKETS:
        # Buckets lie on a fixed grid, or a scrolling trace would shimmer.
        starts = np.flatnonzero(np.diff(rows[0] // bucket_s, prepend=-np.inf))
        low, high = (how.reduceat(rows, starts, axis=1) for how in (np.fmin, np.fmax))
        rows = np.stack((low, high), axis=-1).reshape(len(rows), -1)
    after = np.flatnonzero(np.diff(rows[0]) > max(gap_s, bucket_s)) + 1
    holes = np.full((len(rows), len(after)), np.nan)
    holes[0] = (rows[0, after - 1] + rows[0, after]) / 2
    return np.insert(rows, after, holes, axis=1)


def _trail(recent: list[Message], kind: str, t: float) -> list[tuple[float, float]]:
    """The recent points on the plane. A message with an unknown axis is no point."""
    of_kind = (m for m in recent if m["kind"] == kind)
    known = (m for m in of_kind if "unknown" not in (m["valence_label"], m["arousal_label"]))
    return [(m["valence"], m["arousal"]) for m in known if m["t"] > t - TRAIL_S]


def _drivers(trace: Ring, stress: Message | None) -> dict[str, float]:
    changes = zip(SIGNALS, _newest(trace, stress["t"]) if stress else (), strict=False)
    return {signal: change for signal, change in changes if np.isfinite(change)}


def _events(events: list[TimelineMark], end_s: float) -> list[TimelineMark]:
    """The events to draw. Of too many, trials and ratings are thinned before notes are."""
    kept: list[TimelineMark] = []
    for rare in (True, False):
        group = [event for event in events if (event.kind in ("trial", "rating")) != rare]
        kept += group[:: len(group) // MAX_EVENTS + 1]
    return [
        replace(event, label=_cut(event.label), until_s=event.until_s and min(event.until_s, end_s))
        for event in sorted(kept, key=lambda event: event.t)
    ]


def _cut(label: str) -> str:
    return label if len(label) <= MAX_LABEL_CHARS else f"{label[:MAX_LABEL_CHARS]}…"


def _gaze(history: History, screen: Screen, t: float) -> dict[str, Any]:
    trace = history.traces["gaze"] or history.traces["tracker_gaze"]
    points = _between(trace, t - GAZE_PATH_S, t)[1:].T
    scene = history.scenes.shown[history.scenes.index(np.array([t]))[0]]
    regions = screen_hulls(scene, t)
    return {
        "path": points[((points >= 0) & (points <= 1)).all(axis=1)].round(4).tolist(),
        "regions": regions,
        "rect": scene.rect if regions else None,
        "aspect": screen.width_cm / screen.height_cm,
        "emotion": scene.emotion,
    }


def _face(trace: Ring, t: float) -> list[list[float]]:
    points = np.array(_newest(trace, t))
    known = len(points) == len(POINTS) and np.isfinite(points).all()
    return points.reshape(-1, 2).tolist() if known else []
