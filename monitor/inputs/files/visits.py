"""Which files belong to one visit, and putting them on one clock."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

from monitor.config.study import Study
from monitor.contract.roles import MARKERS
from monitor.contract.streams import Recording, Track
from monitor.inputs.files.tracks import renumbered
from monitor.inputs.matching.assignment import assign

# An EmbracePlus cuts its day into files that follow each other within seconds.
NEXT_FILE_S = 10.0
TIME_ZONES_S = 14 * 3600
_STANDBY_RANK = 50  # below it, a stream fills a role only for want of a better one


class Outline(NamedTuple):
    path: Path
    roles: frozenset[str]
    span: tuple[float, float] | None = None  # Unix times, if it has a wall clock
    serial: str = ""  # of a device that splits one recording into files
    alone: bool = False
    own: bool = False
    idle: bool = False  # it could be read, and no signal in it fills a role


def outline(path: Path, recording: Recording, study: Study) -> Outline:
    used = assign(recording.tracks, study).roles
    roles = frozenset(
        role
        for offers in used.values()
        for role, offer in offers.items()
        if role != MARKERS and offer.rank >= _STANDBY_RANK
    )
    span = _span([track for track in recording.tracks if track.info.id in used])
    own = any(track.info.type.startswith("AffectMonitor") for track in recording.tracks)
    idle = all(offers.keys() == {MARKERS} for offers in used.values())
    if span is None or recording.unix_offset_s is None:
        return Outline(path, roles, alone=span is None, own=own, idle=idle)
    source = recording.tracks[0].info.source_id
    span = (span[0] + recording.unix_offset_s, span[1] + recording.unix_offset_s)
    serial = source if source.startswith("EmbracePlus") else ""
    return Outline(path, roles, span, serial, own=own, idle=idle)


def group(files: Sequence[Outline]) -> tuple[list[list[Path]], list[str]]:
    """Visits in the order given, and notes on files that may belong together after all."""
    visits, notes = [], []
    for together in _clusters([file for file in files if file.span], _meet):
        # Two stations that ran at once are told apart by their folders, or not at all.
        parts = [together] if _agree(together) else _clusters(together, _in_one_folder)
        for part in parts:
            visits += [part] if _agree(part) else [[file] for file in part]
            if not _agree(part) and len({file.roles for file in part}) > 1:
                notes.append(
                    f"{part[0].path} and {len(part) - 1} more files overlap in time and compete for"
                    " a role, so each is read alone. Give each visit a folder of its own."
                )
    visits += [[file] for file in files if not file.span]
    if len(visits) == 2 and _could_be_one(*visits):
        one, other = visits
        if not (one[0].span and other[0].span):
            visits = [one + other]
        elif abs(one[0].span[0] - other[0].span[0]) < TIME_ZONES_S:
            notes.append(_apart(str(one[0].path), str(other[0].path)))
    visits = _paired_by_folder(visits)
    order = {file.path: index for index, file in enumerate(files)}
    paths = [sorted((file.path for file in visit), key=order.__getitem__) for visit in visits]
    return sorted(paths, key=lambda visit: order[visit[0]]), notes


def _paired_by_folder(visits: list[list[Outline]]) -> list[list[Outline]]:
    """Join a file with no wall clock, such as a video, to the only other visit below a folder."""
    by_folder: dict[Path, list[list[Outline]]] = {}
    for visit in visits:
        for folder in {home for file in visit for home in (file.path, *file.path.parents)}:
            by_folder.setdefault(folder, []).append(visit)
    for one, other in (pair for pair in by_folder.values() if len(pair) == 2):
        if one and other and not (one[0].span and other[0].span) and _could_be_one(one, other):
            one += other
            other.clear()
    return [visit for visit in visits if visit]


def merge(recordings: Sequence[Recording]) -> Recording:
    """Join recordings on the clock of the first with a wall clock. One with none starts with it."""
    base = next((r for r in recordings if r.unix_offset_s is not None), recordings[0])
    base_span = _span(base.tracks) or (0.0, 0.0)
    tracks: dict[int, Track] = {}
    notes, spans = [], []
    for recording in recordings:
        notes += [f"{recording.name}: {note}" for note in recording.notes]
        start_s, end_s = _span(recording.tracks) or (0.0, 0.0)
        if recording.unix_offset_s is not None and base.unix_offset_s is not None:
            shift_s = recording.unix_offset_s - base.unix_offset_s
        else:
            shift_s = base_span[0] - start_s
            if recording is not base:
                notes.append(
                    f"{recording.name} has no wall clock, so it is taken to start with {base.name}."
                )
        spans.append((start_s + shift_s, end_s + shift_s, recording.name))
        for track in recording.tracks:
            id = max(tracks) + 1 if track.info.id in tracks else track.info.id
            tracks[id] = renumbered(track, id, shift_s)
    notes += _holes(spans)
    return Recording(recordings[0].name, list(tracks.values()), base.unix_offset_s, notes)


def _span(tracks: Sequence[Track]) -> tuple[float, float] | None:
    edges = [edge for track in tracks for edge in (track.start_s, track.end_s) if edge is not None]
    return (min(edges), max(edges)) if edges else None


def _overlap_s(one: Outline, other: Outline) -> float:
    if one.span is None or other.span is None:
        return float("inf")
    return min(one.span[1], other.span[1]) - max(one.span[0], other.span[0])


def _follow(one: Outline, other: Outline) -> bool:
    return one.serial == other.serial != "" and abs(_overlap_s(one, other)) < NEXT_FILE_S


def _meet(one: Outline, other: Outline) -> bool:
    overlap_s = _overlap_s(one, other)  # zero for a file with a single marker
    return overlap_s > 0 or (overlap_s == 0 and (one.idle or other.idle)) or _follow(one, other)


def _in_one_folder(one: Outline, other: Outline) -> bool:
    homes = [{file.path.parent, file.path} for file in (one, other)]
    return _meet(one, other) and bool(homes[0] & homes[1])


def _agree(files: Sequence[Outline]) -> bool:
    """Whether no two of them fill one role at one time, or are both a run's own recording."""
    return not any(
        (one.own and other.own) or (one.roles & other.roles and _compete(one, other))
        for one, other in combinations(files, 2)
    )


def _compete(one: Outline, other: Outline) -> bool:
    return _overlap_s(one, other) > 0 and not _follow(one, other)


def _could_be_one(one: Sequence[Outline], other: Sequence[Outline]) -> bool:
    """Whether they are different kinds of file from different kinds of sensor."""
    return not any(
        a.alone or b.alone or a.roles & b.roles or a.path.suffix == b.path.suffix == ".xdf"
        for a, b in product(one, other)
    )


def _clusters(
    files: Sequence[Outline], linked: Callable[[Outline, Outline], bool]
) -> list[list[Outline]]:
    clusters: list[list[Outline]] = []
    for file in files:
        near = [cluster for cluster in clusters if any(linked(file, other) for other in cluster)]
        clusters = [cluster for cluster in clusters if cluster not in near]
        clusters.append([*(other for cluster in near for other in cluster), file])
    return clusters


def _holes(spans: list[tuple[float, float, str]]) -> Iterator[str]:
    (_, reach_s, last), *later = sorted(spans)
    for start_s, end_s, name in later:
        if start_s > reach_s + NEXT_FILE_S:
            yield _apart(last, name)
        reach_s, last = max((reach_s, last), (end_s, name))


def _apart(one: str, other: str) -> str:
    return (
        f"{one} and {other} do not overlap in time. If they should, check the devices' clocks;"
        " a start that names no time zone is read in this computer's."
    )
