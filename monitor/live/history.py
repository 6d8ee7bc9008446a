"""What happened so far in one session or recording, kept compactly for the dashboard.

It stays in memory, since a participant may have refused to have anything stored.
"""

import zlib
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from dataclasses import dataclass
from math import inf, nan
from typing import NamedTuple

import numpy as np
import orjson

from monitor.contract.face import POINTS
from monitor.contract.markers import Marker
from monitor.contract.messages import Message
from monitor.contract.roles import SIGNALS
from monitor.contract.scenes import Scenes
from monitor.dsp.ring import Ring
from monitor.engine.engine import Engine
from monitor.engine.timeline import LONGEST_S

LIVE_REACH_S = 3 * 3600.0  # earlier than this, review the recording
LIVE_DETAIL_S = 600.0
PAGE_S = 60.0
SCENE_STEP_S = 0.1


class Copy(NamedTuple):
    """What is kept of one of the engine's rings."""

    columns: tuple[str, ...]
    step_s: float = 0.0  # at most one row for each
    detail: bool = False  # too large to keep for a whole live session


COPIES = {
    "eda": Copy(("eda_us", "tonic_us"), 0.2),
    "responses": Copy(("end_s",)),
    "pulse": Copy(("wave",), 0.03, detail=True),
    "motion": Copy(("movement_g",), 0.2),
    "pupil": Copy(("size",), 0.2),
    "gaze": Copy(("x", "y"), 0.05, detail=True),
    "tracker_gaze": Copy(("x", "y"), 0.05, detail=True),
    "face": Copy(POINTS, 0.5, detail=True),
    "stress_drivers": Copy(tuple(SIGNALS)),
}


@dataclass
class TimelineMark:
    t: float
    kind: str
    label: str
    until_s: float | None = None  # of a stretch; an instant has none
    completed: bool = True


class History:
    def __init__(self, *, live: bool) -> None:
        self._live = live
        self.traces = {name: Ring("", copy.columns) for name, copy in COPIES.items()}
        # `firm` repeats `p` where it is calibrated and its evidence is good.
        self.traces |= {"stress": Ring("", ("p", "firm")), "heart_rate": Ring("", ("hr_bpm",))}
        self.scenes = Scenes()
        self._events: list[TimelineMark] = []
        self._open: dict[str, TimelineMark] = {}
        self._pages: dict[int, list[bytes]] = defaultdict(list)  # of messages, compressed
        self._page = 0
        self._payloads: list[tuple[int, bytes]] = []
        self._copied = dict.fromkeys(COPIES, 0)
        self._collected_s = 0.0

    def add_message(self, message: Message, payload: bytes) -> None:
        page = int(message["t"] // PAGE_S)
        if page > self._page:
            self._pack()
            self._page = page
        self._payloads.append((page, payload))
        if message["kind"] == "stress":
            p = message.get("p_stress", nan)
            firm = message["calibrated"] and message["evidence"] == "good"
            self._add_row("stress", message["t"], p=p, firm=p if firm else nan)
        elif message["kind"] == "signals":
            self._add_row("heart_rate", message["t"], hr_bpm=message.get("hr_bpm", nan))

    def add_marker(self, t: float, marker: Marker) -> None:
        kind, _, edge = marker.event.partition("_")
        if marker.event == "context" and marker.brightness is not None:
            self._end_stretch("baseline", t, completed=False)
            self._end_stretch("light", t, completed=False)
        if marker.event == "phase_end":  # phases can nest, so each edge is an instant
            edge = ""
        elif edge in ("start", "end"):
            self._end_stretch(kind, t, completed=edge == "start" or marker.completed is not False)
        if edge == "end" or (kind == "light" and kind in self._open):
            return
        if label := _label(marker):
            event = TimelineMark(t, kind, label, t + LONGEST_S if edge else None)
            insort(self._events, event, key=_time)
            if edge:
                self._open[kind] = event

    def collect(self, engine: Engine) -> None:
        """Copy what is new in the engine's rings. Call it before they drop it."""
        for name, copy in COPIES.items():
            ring = engine.rings.get(name)
            if ring is not None and ring.total > self._copied[name]:
                self._copy(ring, self.traces[name], copy, self._copied[name])
                self._copied[name] = ring.total
        if engine.now_s > self._collected_s:
            self._copy_scenes(engine.timeline.scenes, engine.now_s)
        if self._live:
            self._trim(engine.now_s)

    def messages(self, from_s: float, to_s: float) -> list[Message]:
        """The messages with `from_s < t <= to_s`, in order of `t`."""
        pages = range(int(from_s // PAGE_S), int(to_s // PAGE_S) + 1)
        texts = [zlib.decompress(blob) for page in pages for blob in self._pages.get(page, ())]
        texts += [payload for page, payload in self._payloads if page in pages]
        messages = orjson.loads(b"[" + b",".join(texts) + b"]")
        return sorted((m for m in messages if from_s < m["t"] <= to_s), key=lambda m: m["t"])

    def events(self, from_s: float, to_s: float) -> list[TimelineMark]:
        first = bisect_left(self._events, from_s - LONGEST_S, key=_time)
        near = self._events[first : bisect_right(self._events, to_s, key=_time)]
        return [event for event in near if (event.until_s or event.t) >= from_s]

    def notes(self) -> list[TimelineMark]:
        return [event for event in self._events if event.kind == "note"]

    def _add_row(self, name: str, t: float, **values: float) -> None:
        self.traces[name].append(np.array([t]), t, **values)

    def _end_stretch(self, kind: str, t: float, *, completed: bool) -> None:
        if event := self._open.pop(kind, None):
            event.until_s, event.completed = min(t, event.t + LONGEST_S), completed

    def _pack(self) -> None:
        for page in {page for page, _ in self._payloads}:
            text = b",".join(payload for own, payload in self._payloads if own == page)
            self._pages[page].append(zlib.compress(text, 1))
        self._payloads = []

    def _copy(self, ring: Ring, trace: Ring, copy: Copy, copied: int) -> None:
        rows = np.arange(max(len(ring) - (ring.total - copied), 0), len(ring))
        if copy.step_s:
            last_s = trace["t"][-1] if len(trace) else -inf
            slots = np.floor(np.append(last_s, ring["t"][rows]) / copy.step_s)
            rows = rows[slots[1:] > slots[:-1]]
        t = ring["t"][rows]
        trace.append(t, t, **{column: ring[column][rows] for column in copy.columns})

    def _copy_scenes(self, scenes: Scenes, now_s: float) -> None:
        t = np.append(
            np.arange(max(self._collected_s, now_s - LONGEST_S), now_s, SCENE_STEP_S), now_s
        )
        self._collected_s = now_s
        for index, row in zip(*np.unique(scenes.index(t), return_index=True), strict=True):
            if scenes.shown[index] is not self.scenes.shown[-1]:
                self.scenes.show(t[row], scenes.shown[index])

    def _trim(self, now_s: float) -> None:
        before_s = now_s - LIVE_REACH_S
        for name, trace in self.traces.items():
            detail = name in COPIES and COPIES[name].detail
            trace.trim(now_s - LIVE_DETAIL_S if detail else before_s)
        self.scenes.trim(now_s - LIVE_DETAIL_S)
        del self._events[: bisect_left(self._events, before_s, key=_time)]
        for page in [page for page in self._pages if (page + 1) * PAGE_S < before_s]:
            del self._pages[page]


def _time(event: TimelineMark) -> float:
    return event.t


def _label(marker: Marker) -> str | None:
    match marker.event:
        case "trial_start":
            return " ".join(filter(None, (marker.trial or "Trial", marker.emotion)))
        case "baseline_start":
            return "Rest"
        case "light_step":
            return "Grey steps"
        case "rating" if marker.stress is not None:
            return f"Stress rated {marker.stress:g}"
        case "rating":
            return "NASA-TLX" if marker.tlx else "Rated"
        case "phase_end":
            return (
                f"{marker.name or 'Phase'} {'broken off' if marker.completed is False else 'ended'}"
            )
        case "context":
            return marker.emotion and f"{marker.emotion} face"
        case _:
            return marker.name or marker.text
