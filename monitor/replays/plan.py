"""What a replay hands the engine: which samples fill which role, and the markers, in time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

import numpy as np

from monitor.config.study import Study
from monitor.contract.markers import Marker, parse_marker
from monitor.contract.streams import MARKERS, Floats, Recording, Track
from monitor.engine.lanes import Hold
from monitor.errors import MonitorError
from monitor.inputs.matching.assignment import Offer, assign, offers, why_unused
from monitor.store.journal import Use
from monitor.store.recordings import OwnRecording


class TimedMarker(NamedTuple):
    at: float
    t: float
    marker: Marker


@dataclass
class RoleSpan:
    """The samples `first:stop` of a track that are later than `after_t` fill a role."""

    role: str
    offer: Offer
    first: int = 0
    stop: float = inf
    after_t: float = -inf
    turn: int = 0  # streams that took turns in a role must reach it in that order


class TrackReader:
    """One track, handed out up to a time, so that memory does not grow with its length."""

    def __init__(self, track: Track, origin_s: float, spans: list[RoleSpan]) -> None:
        self.spans = spans
        self._blocks = ((b.stamps - origin_s, b.values) for b in track.blocks() if len(b.stamps))
        self._block = next(self._blocks, None)
        self._count = 0

    @property
    def next_t(self) -> float:
        """Of a reel that has been read up to some time."""
        return inf if self._block is None else float(self._block[0][0])

    def read(self, until_t: float) -> Iterator[tuple[RoleSpan, Floats, Floats]]:
        while self._block is not None:
            t, values = self._block
            later = np.isfinite(t) & (t >= until_t)
            count = int(later.argmax()) if later.any() else len(t)
            for span in self.spans:
                rows = slice(
                    max(span.first - self._count, 0), int(min(span.stop - self._count, count))
                )
                if rows.start < rows.stop:
                    times = np.where(t[rows] > span.after_t, t[rows], np.nan)
                    yield span, times, span.offer.convert(values[rows])
            self._count += count
            if count < len(t):
                self._block = t[count:], values[count:]
                return
            self._block = next(self._blocks, None)


@dataclass
class Plan:
    origin_s: float
    end_t: float
    readers: list[TrackReader]
    markers: list[TimedMarker]
    holds: list[Hold] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    as_live: bool = False  # follows a live run's journal


def match_streams(recording: Recording, study: Study) -> Plan:
    """For other people's files, and for ours when the study file maps the streams anew."""
    assignment = assign(recording.tracks, study)
    used = [
        t for t in recording.tracks if assignment.roles.get(t.info.id) and t.start_s is not None
    ]
    if not used:
        found = "".join(
            f"\n  {t.info.name}: {_why_unused(t, study)}" for t in recording.tracks[:20]
        )
        found += "".join(f"\n{note}" for note in (*recording.notes, *assignment.notes))
        raise MonitorError(
            f"No stream in {recording.name} fills a role.{found}\n"
            "Name a stream under [streams.ROLE] in the study file."
        )
    used.sort(key=lambda track: track.start_s or 0.0)
    origin_s = used[0].start_s or 0.0
    end_t = max(track.end_s or 0.0 for track in used) - origin_s
    plan = Plan(origin_s, end_t, [], [], notes=list(assignment.notes))
    for track in used:
        roles = assignment.roles[track.info.id]
        if spans := [RoleSpan(role, offer) for role, offer in roles.items() if role != MARKERS]:
            plan.readers.append(TrackReader(track, origin_s, spans))
        if MARKERS in roles:
            _read_markers(track, roles[MARKERS], study, plan)
    plan.markers.sort(key=lambda timed: timed.at)
    return plan


def _why_unused(track: Track, study: Study) -> str:
    return why_unused(track.info, study) if track.count else "it has no samples"


def _read_markers(track: Track, offer: Offer, study: Study, plan: Plan) -> None:
    faults = []
    for block in track.blocks():
        times = (block.stamps - plan.origin_s).tolist()
        for t, text in zip(times, offer.convert(block.values), strict=True):
            try:
                if np.isfinite(t) and text.strip():
                    plan.markers.append(TimedMarker(t, t, parse_marker(text, study.markers)))
            except MonitorError as error:
                faults.append(f"The first is at {t:.1f} s. {error}")
    if faults:
        plan.notes.append(
            f"Markers of {track.info.name} that were not used: {len(faults)}. {faults[0]}"
        )


def follow_journal(recording: OwnRecording, study: Study) -> Plan:
    journal, tracks = recording.journal, {track.info.id: track for track in recording.tracks}
    if journal.origin_s is None:
        return match_streams(recording, study)
    spans: dict[int, list[RoleSpan]] = {}
    current: dict[str, RoleSpan] = {}
    newest_t: dict[str, float] = {}
    for turn, entry in enumerate(journal.roles):
        if isinstance(entry, Use):
            offer = entry.stream in tracks and offers(tracks[entry.stream].info, study).get(
                entry.role
            )
            if not offer:
                raise MonitorError(f"{recording.name} is damaged: its {entry.role} stream is lost.")
            after_t = newest_t.get(entry.role, -inf)
            current[entry.role] = RoleSpan(
                entry.role, offer, entry.first, after_t=after_t, turn=turn
            )
            spans.setdefault(entry.stream, []).append(current[entry.role])
        elif entry.role in current:
            current[entry.role].stop = entry.first
            newest_t[entry.role] = -inf if entry.newest_t is None else entry.newest_t
    known = journal.start.settings.get("markers", {})
    codes = {code: marker for code, marker in study.markers.items() if code not in known}
    markers = [TimedMarker(m.at, m.t, _mapped(m.marker, codes)) for m in journal.markers]
    end_t = journal.end_t
    if end_t is None:
        ends = [t.end_s for t in (*map(tracks.get, spans), recording.messages) if t and t.end_s]
        # A message's stamp is rounded, so go a little past it.
        end_t = (
            max([*(end - journal.origin_s for end in ends), *(c.at for c in markers), 0.0]) + 0.001
        )
    readers = [TrackReader(tracks[id], journal.origin_s, used) for id, used in spans.items()]
    return Plan(journal.origin_s, end_t, readers, markers, journal.holds, as_live=True)


def _mapped(marker: Marker, codes: Mapping[str, Marker]) -> Marker:
    """A code that had no meaning in the live run may have been given one since."""
    if codes and marker.event == "note" and marker.text and marker.text.lstrip()[:1] != "{":
        return parse_marker(marker.text, codes)
    return marker
