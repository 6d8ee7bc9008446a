"""Finding the chunks in a stretch of an XDF file."""

import struct
from array import array
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from monitor.contract.streams import Ints
from monitor.xdf.format import BOUNDARY_BYTES, Buffer
from monitor.xdf.samples import Chunks, gather

_SEARCH_BYTES = 250_000
_HEAD_BYTES = 24  # length, tag, stream and count, at their longest
_UINT32, _UINT64 = struct.Struct("<I").unpack_from, struct.Struct("<Q").unpack_from


class Heads(NamedTuple):
    """The first fields of some chunks. The last three mean something only for some tags."""

    starts: Ints
    bodies: Ints
    ends: Ints
    tags: Ints
    ids: Ints
    counts: Ints
    first_samples: Ints

    def cut(self, rows: Any) -> "Heads":
        return Heads(*(column[rows] for column in self))

    @property
    def samples(self) -> Chunks:
        return Chunks(self.first_samples, self.ends, self.counts)


def walk(data: Buffer, at: int) -> tuple[Ints, int]:
    """Where the whole chunks that follow each other from `at` start, and where the last ends.

    This loop is the only work done in Python for each chunk.
    """
    starts = array("q")
    size = len(data)
    try:
        while True:
            width = data[at]
            if width == 1:
                end = at + 2 + data[at + 1]
            elif width == 4:
                end = at + 5 + _UINT32(data, at + 1)[0]
            elif width == 8:
                end = at + 9 + _UINT64(data, at + 1)[0]
            else:
                break
            if end > size or end - at - width < 3:
                break
            starts.append(at)
            at = end
    except (IndexError, struct.error):
        pass
    return np.array(starts, dtype=np.int64), at


def read_heads(data: Buffer, starts: Ints) -> Heads:
    lengths, tags_at = _varlens(data, starts)
    counts, first_samples = _varlens(data, tags_at + 6)
    tags, ids = _numbers(data, tags_at, "<u2"), _numbers(data, tags_at + 2, "<u4")
    return Heads(starts, tags_at + 2, tags_at + lengths, tags, ids, counts, first_samples)


def read_head(file: BinaryIO, at: int) -> Heads:
    """The head of the one chunk at `at`, with places counted from there."""
    file.seek(at)
    return read_heads(file.read(_HEAD_BYTES).ljust(_HEAD_BYTES, b"\0"), np.zeros(1, np.int64))


def cut_chunk(
    file: BinaryIO, at: int, end: int, count: int, width: int, piece_bytes: int
) -> Iterator[tuple[int, int, int]]:
    """Start, stop and count of each piece of a run of samples with `width` bytes of values."""
    step, uneven = divmod(end - at, count)
    while count:
        size = min(count, max(piece_bytes // (9 + width), 1))
        length = size * step
        if uneven or step not in (1 + width, 9 + width):
            file.seek(at)
            data, length = file.read(size * (9 + width)).ljust(size * (9 + width)), 0
            for _ in range(size):
                length += 9 + width if data[length] else 1 + width
        if at + length > end:
            return
        yield at, at + length, size
        at, count = at + length, count - size


def find_boundary(file: BinaryIO, at: int) -> int | None:
    """Where the chunk after the next boundary mark starts."""
    while True:
        file.seek(at)
        data = file.read(_SEARCH_BYTES + len(BOUNDARY_BYTES))
        if (found := data.find(BOUNDARY_BYTES)) >= 0:
            return at + found + len(BOUNDARY_BYTES)
        if len(data) <= _SEARCH_BYTES:
            return None
        at += _SEARCH_BYTES


def _varlens(data: Buffer, at: Ints) -> tuple[Ints, Ints]:
    """The numbers at `at`, or -1 where there is none, and where they end."""
    widths = _numbers(data, at, "u1")
    numbers = np.full(len(at), -1)
    for width in (1, 4, 8):
        if (rows := widths == width).any():
            numbers[rows] = _numbers(data, at[rows] + 1, f"<u{width}")
    return numbers, at + 1 + widths


def _numbers(data: Buffer, at: Ints, dtype: str) -> Ints:
    """Read a field of each chunk. One past the end gives junk, and fails the check on size."""
    last = len(data) - np.dtype(dtype).itemsize
    return gather(data, np.minimum(at, last), dtype).astype(np.int64)
