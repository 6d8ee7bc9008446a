"""Give a session a recording's samples as if they were arriving, without waiting for them."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil

from monitor.contract.streams import Recording, Samples, Track
from monitor.inputs.events import Arrived, Ended, SourceEvent, new_stream_id


def _pieces(track: Track, id: int, step_s: float, zero_s: float) -> Iterator[list[Samples]]:
    """For each step in turn, the samples in it."""
    pieces: list[Samples] = []
    step = 1
    for _, stamps, values in track.blocks():
        while (count := stamps.searchsorted(step * step_s)) < len(stamps):
            yield [*pieces, Samples(id, stamps[:count] + zero_s, values[:count])]
            stamps, values, pieces, step = stamps[count:], values[count:], [], step + 1
        pieces.append(Samples(id, stamps + zero_s, values))
    yield pieces


def arrivals(
    recording: Recording, until_s: float, step_s: float, zero_s: float
) -> Iterator[tuple[float, list[SourceEvent]]]:
    """Step by step, the time and what a source would deliver then. Stamp 0 falls on `zero_s`."""
    infos = [replace(track.info, id=new_stream_id()) for track in recording.tracks]
    yield zero_s, list(infos)
    streams = [
        _pieces(track, info.id, step_s, zero_s)
        for track, info in zip(recording.tracks, infos, strict=True)
    ]
    now_s = zero_s
    for step in range(1, ceil(until_s / step_s) + 1):
        now_s = zero_s + step * step_s
        pieces = (piece for stream in streams for piece in next(stream, []))
        yield now_s, [Arrived(piece, now_s) for piece in pieces if len(piece.stamps)]
    yield now_s, [Ended(info.id) for info in infos]
