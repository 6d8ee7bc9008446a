"""Which of a recording's streams fills each role."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from monitor.config.study import Study
from monitor.contract.roles import MARKERS, ROLES
from monitor.contract.streams import Floats, Track
from monitor.inputs.matching.offers import Offer, doubts, names, offers

# A restarted source can overlap its former self by what was still in its buffers.
RESTART_OVERLAP_S = 5.0
_COMPARED_SAMPLES = 200


@dataclass
class Assignment:
    roles: dict[int, dict[str, Offer]] = field(default_factory=dict)  # by stream id
    notes: list[str] = field(default_factory=list)


class _Candidate(NamedTuple):
    track: Track
    offer: Offer

    def __str__(self) -> str:
        return f'"{self.track.info.name}" (id {self.track.info.id})'


def assign(tracks: Sequence[Track], study: Study) -> Assignment:
    result = Assignment()
    candidates = defaultdict(list)
    for track in tracks:
        if track.count and track.start_s is not None:
            for role, offer in offers(track.info, study).items():
                candidates[role].append(_Candidate(track, offer))
            result.notes += [f'"{track.info.name}": {d}' for d in doubts(track.info, study)]
    chosen = {
        role: found if role == MARKERS else _choose(role, found, result.notes)
        for role, found in candidates.items()
    }
    if chosen.get("gaze") and "tracker_fixations" not in study.streams:
        chosen.pop("tracker_fixations", None)
    motion_sources = {track.info.source_id for track, _ in chosen.get("motion", ())}
    for role, taken in chosen.items():
        for track, offer in taken:
            # One device's axes do not complete another's.
            if not ROLES[role].completes or track.info.source_id in motion_sources:
                result.roles.setdefault(track.info.id, {})[role] = offer
    for role, setting in study.streams.items():
        if not any(names(setting, track.info) for track in tracks):
            result.notes.append(f"No stream is the one named under [streams.{role}].")
    return result


def _choose(role: str, candidates: list[_Candidate], notes: list[str]) -> list[_Candidate]:
    """The best streams that do not overlap in time. Of two equal rivals neither is taken."""
    if len(candidates) > 1:
        candidates = [c for c in candidates if _is_alive(c)] or candidates[:1]
    taken: list[_Candidate] = []
    contested: list[_Candidate] = []
    for candidate in sorted(candidates, key=lambda c: (-c.offer.rank, -_span_s(c.track))):
        rival = next((other for other in taken if _overlap(other.track, candidate.track)), None)
        if rival is None:
            taken.append(candidate)
        elif rival.offer.rank > candidate.offer.rank or _is_part_of(candidate, rival):
            if candidate.track.info.source_id != rival.track.info.source_id or (
                rival.offer.rank == candidate.offer.rank
            ):
                notes.append(f"Both {rival} and {candidate} fit the role {role}; {rival} is used.")
        else:
            contested.append(rival)
            notes.append(
                f"Both {rival} and {candidate} fit the role {role}. That is ambiguous, since they"
                " may be two people's, so neither is used. Choose one by its name or id under"
                f" [streams.{role}] in the study file."
            )
    return [candidate for candidate in taken if not any(candidate is c for c in contested)]


def _span_s(track: Track) -> float:
    return (track.end_s or 0.0) - (track.start_s or 0.0)


def _overlap(one: Track, other: Track) -> bool:
    shared_s = min(one.end_s or 0, other.end_s or 0) - max(one.start_s or 0, other.start_s or 0)
    return shared_s >= min(RESTART_OVERLAP_S, _span_s(one) / 2, _span_s(other) / 2)


def _is_alive(candidate: _Candidate) -> bool:
    """Whether it ever measures anything: an unplugged sensor sends NaN or one value."""
    for block in candidate.track.blocks():
        rows = candidate.offer.convert(block.values)
        if (np.fmax.reduce(rows, axis=0) > np.fmin.reduce(rows, axis=0)).any():
            return True
    return False


def _is_part_of(shorter: _Candidate, longer: _Candidate) -> bool:
    """Whether it is a stub of the same source, or the same samples recorded twice."""
    one, other = shorter.track.info, longer.track.info
    same_source = (one.name, one.source_id, one.host) == (other.name, other.source_id, other.host)
    if same_source and _span_s(shorter.track) < _span_s(longer.track) / 2:
        return True
    start_s = max(shorter.track.start_s or 0.0, longer.track.start_s or 0.0)
    probe = _rows_from(shorter, start_s + 1, _COMPARED_SAMPLES)
    around = _rows_from(longer, start_s, 100 * _COMPARED_SAMPLES)
    return len(probe) > 0 and probe.tobytes() in around.tobytes()


def _rows_from(candidate: _Candidate, start_s: float, count: int) -> Floats:
    pieces = [np.empty(0)]
    for block in candidate.track.blocks():
        rows = candidate.offer.convert(block.values[block.stamps >= start_s][:count])
        pieces.append(rows.ravel())
        count -= len(rows)
        if count == 0:
            break
    return np.concatenate(pieces)
