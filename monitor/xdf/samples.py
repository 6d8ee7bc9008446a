"""Decoding the sample chunks of one stream, thousands of chunks in a few array operations.

A sample is a flag byte, a float64 stamp unless the flag is 0, and one value per channel.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from monitor.contract.streams import Bools, Floats, Ints, StreamInfo
from monitor.xdf.format import DTYPES, STRING, Buffer, DamageError, read_varlen

# One array step across chunks costs about as much as this many steps of plain Python.
_STEPS_PER_ARRAY_STEP = 40


class Chunks(NamedTuple):
    """Per chunk: where its first sample starts, where it ends, and how many samples it claims."""

    starts: Ints
    ends: Ints
    counts: Ints


class Decoded(NamedTuple):
    stamps: Floats
    values: NDArray[Any]
    sound: Bools  # per chunk; the others gave no samples


def decode(
    data: Buffer, chunks: Chunks, info: StreamInfo, previous_s: float, with_values: bool = True
) -> Decoded:
    """Decode the chunks that hold exactly the samples they claim.

    `previous_s` is the stamp before the first, from which omitted stamps are counted on.
    """
    if info.format == STRING:
        flags_at, values, sound = _strings(data, chunks, len(info.labels))
        stamped = gather(data, flags_at, "u1") != 0
    else:
        dtype, width = DTYPES[info.format], value_bytes(info)
        flags_at, stamped, sound = _numbers(data, chunks, width)
        values = np.empty((len(flags_at), 0), dtype)
        if with_values:
            rows = gather(data, flags_at + 1 + 8 * stamped, f"V{width}")
            values = rows.view(dtype).reshape(len(rows), len(info.labels))
    return Decoded(_stamps(data, flags_at, stamped, info.rate_hz, previous_s), values, sound)


def plausible(chunks: Chunks, info: StreamInfo) -> Bools:
    """Which chunks are of a size that their count allows. Nothing is allocated for the others."""
    sizes = chunks.ends - chunks.starts
    counts = np.clip(chunks.counts, 0, np.maximum(sizes, 0))
    if info.format == STRING:
        return (counts == chunks.counts) & (counts * (1 + 2 * len(info.labels)) <= sizes)
    stamp_bytes = sizes - counts * (1 + value_bytes(info))
    fitting = (stamp_bytes >= 0) & (stamp_bytes <= 8 * counts) & (stamp_bytes % 8 == 0)
    return (counts == chunks.counts) & fitting


def value_bytes(info: StreamInfo) -> int:
    """The size of the values in one sample of a numeric stream."""
    return DTYPES[info.format].itemsize * len(info.labels)


def gather(data: Buffer, positions: Ints, dtype: DTypeLike) -> NDArray[Any]:
    """Copy out one item from each byte position."""
    places = max(len(data) - np.dtype(dtype).itemsize + 1, 0)
    return np.ndarray((places,), dtype, data, strides=(1,))[positions]


def _numbers(data: Buffer, chunks: Chunks, width: int) -> tuple[Ints, Bools, Bools]:
    """Where each sample starts, whether it has a stamp, and which chunks are sound."""
    starts, ends, counts = chunks
    stamp_counts = (ends - starts - counts * (1 + width)) // 8
    firsts = np.cumsum(counts) - counts
    steps = np.where(stamp_counts > 0, 9 + width, 1 + width)
    flags_at = np.repeat(starts - firsts * steps, counts)
    flags_at += np.arange(len(flags_at)) * np.repeat(steps, counts)
    mixed = np.flatnonzero((stamp_counts > 0) & (stamp_counts < counts))
    if len(mixed):
        _walk(data, starts[mixed], counts[mixed], firsts[mixed], width, flags_at)
    stamped = gather(data, np.minimum(flags_at, len(data) - 1), "u1") != 0
    seen = np.concatenate(([0], np.cumsum(stamped)))
    sound = seen[firsts + counts] - seen[firsts] == stamp_counts
    if sound.all():
        return flags_at, stamped, sound
    kept = np.repeat(sound, counts)
    return flags_at[kept], stamped[kept], sound


def _walk(data: Buffer, at: Ints, counts: Ints, firsts: Ints, width: int, flags_at: Ints) -> None:
    """Fill in `flags_at` for chunks with only some stamps, where each flag locates the next."""
    last, taken = len(data) - 1, 0
    while len(at) >= _STEPS_PER_ARRAY_STEP:
        for index in range(taken, int(counts.min())):
            flags_at[firsts + index] = at
            at = at + 1 + width + 8 * (gather(data, np.minimum(at, last), "u1") != 0)
        taken = int(counts.min())
        longer = counts > taken
        at, counts, firsts = at[longer], counts[longer], firsts[longer]
    for position, count, first in zip(at.tolist(), counts.tolist(), firsts.tolist(), strict=True):
        positions = []
        for _ in range(taken, count):
            positions.append(position)
            position += 9 + width if position <= last and data[position] else 1 + width
        flags_at[first + taken : first + count] = positions


def _strings(data: Buffer, chunks: Chunks, channels: int) -> tuple[Ints, NDArray[Any], Bools]:
    flags_at: list[int] = []
    texts: list[str] = []
    sound = np.ones(len(chunks.starts), dtype=bool)
    for index, (start, end, count) in enumerate(np.transpose(chunks).tolist()):
        try:
            positions, found = _chunk_of_strings(data, start, end, count, channels)
        except DamageError:
            sound[index] = False
        else:
            flags_at += positions
            texts += found
    values = np.array(texts, dtype=object).reshape(len(flags_at), channels)
    return np.array(flags_at, dtype=np.int64), values, sound


def _chunk_of_strings(
    data: Buffer, at: int, end: int, count: int, channels: int
) -> tuple[list[int], list[str]]:
    flags_at, texts = [], []
    for _ in range(count):
        if at >= end:
            raise DamageError("holds fewer samples than it claims")
        flags_at.append(at)
        at += 9 if data[at] else 1
        for _ in range(channels):
            length, start = read_varlen(data, at)
            at = start + length
            if at > end:
                raise DamageError("holds a text that runs past its end")
            texts.append(data[start:at].decode(errors="replace"))
    if at != end:
        raise DamageError("holds more samples than it claims")
    return flags_at, texts


def _stamps(
    data: Buffer, flags_at: Ints, stamped: Bools, rate_hz: float, previous_s: float
) -> Floats:
    """The samples' stamps. An omitted one is one declared period after the one before it."""
    if stamped.all():
        return gather(data, flags_at + 1, "<f8")
    given = np.concatenate(([previous_s], gather(data, flags_at[stamped] + 1, "<f8")))
    given_at = np.concatenate(([-1], np.flatnonzero(stamped)))
    latest = np.cumsum(stamped)
    period_s = 1 / rate_hz if rate_hz else 0.0
    with np.errstate(all="ignore"):
        return given[latest] + (np.arange(len(stamped)) - given_at[latest]) * period_s
