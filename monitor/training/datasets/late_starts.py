"""Recordings cut to begin inside a phase, as a visit does when nobody rests first."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from monitor.config.study import Study
from monitor.contract.streams import Recording, Samples, Track
from monitor.replays.opening import OpenedVisit, open_visit
from monitor.training.visits import LabelledVisit

SHORTEST_PHASE_S = 90.0
LABELLED_S = (20.0, 300.0)  # of each cut, so the first window with a label ends at 40 s

Reader = Callable[[], Recording]


def late_starts(visits: Sequence[LabelledVisit]) -> Iterator[LabelledVisit]:
    """The beginning of each long enough phase, as a visit of its own without a baseline."""
    for visit in visits:
        for phase in () if callable(visit.phases) else visit.phases:
            start_s = max(phase.start_s, 0.0)
            length_s = min(phase.end_s - start_s, LABELLED_S[1])
            if length_s >= SHORTEST_PHASE_S:
                read = partial(_cut, visit.paths, visit.read, start_s, start_s + length_s)
                labelled = replace(phase, start_s=LABELLED_S[0], end_s=length_s)
                yield LabelledVisit(visit.person, visit.paths, [labelled], read=read)


@lru_cache(maxsize=1)  # a visit's cuts follow each other
def _whole(paths: tuple[Path, ...], read: Reader | None) -> OpenedVisit:
    return open_visit(read() if read else paths, Study())


def _cut(paths: Sequence[Path], read: Reader | None, start_s: float, end_s: float) -> Recording:
    whole = _whole(tuple(paths), read)
    span = whole.origin_s + start_s, whole.origin_s + end_s
    parts = (_part(track, *span) for track in whole.recording.tracks)
    return replace(whole.recording, tracks=[part for part in parts if part])


def _part(track: Track, start_s: float, end_s: float) -> Track | None:
    blocks = [
        Samples(stream, stamps[inside], values[inside])
        for stream, stamps, values in track.blocks()
        if (inside := (stamps >= start_s) & (stamps <= end_s)).any()
    ]
    if not blocks:
        return None
    stamps = np.concatenate([block.stamps for block in blocks])
    first_s, last_s = float(stamps.min()), float(stamps.max())
    return replace(
        track, count=len(stamps), start_s=first_s, end_s=last_s, blocks=partial(iter, blocks)
    )
