"""Reading an XDF file in bounded memory, whatever state it is in.

XDF has no index, so opening a file walks its chunks once and keeps four bytes for each. The file
is only ever mapped a *page* at a time: a run of whole chunks, a few megabytes long. Each length is
checked before it is believed, and after damage the walk goes on from the next boundary mark.
"""

import mmap
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.contract.streams import Floats, Ints, Samples, StreamInfo
from monitor.errors import MonitorError, reading
from monitor.xdf import format as xdf
from monitor.xdf.header import parse_fields, parse_header
from monitor.xdf.pages import Heads, cut_chunk, find_boundary, read_head, read_heads, walk
from monitor.xdf.samples import Chunks, decode, gather, plausible, value_bytes

PAGE_BYTES = 4_000_000
THIN_SHARE, KEPT_BYTES = 0.1, 12_000_000
MAX_DAMAGED_PLACES = 1000
MAX_LISTED_DAMAGE = 10
MAX_HEADERS = 3 * xdf.MAX_STREAMS
MAX_FILE_CHANNELS = 4 * xdf.MAX_CHANNELS


class StampBlock(NamedTuple):
    """Raw stamps, and for each of their chunks its place in the file and its last sample."""

    stream: int
    stamps: Floats
    chunk_bytes: Ints
    chunk_lasts: Ints


class _Page(NamedTuple):
    base: int
    size: int
    chunks: dict[int, NDArray[np.uint32]]  # by stream, where its sample chunks lie from `base`
    kept: dict[int, Samples]
    piece: Chunks | None = None  # where the page is only a part of one long chunk


class XdfFile:
    """An indexed XDF file. `damage` can grow as samples are read: only then are chunks checked."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.header: dict[str, str] = {}
        self.damage: list[str] = []
        self._infos: dict[int, StreamInfo] = {}
        self._current: dict[int, StreamInfo] = {}  # by the id in the file, which can be reused
        self._counts: Counter[int] = Counter()
        self._offsets: dict[int, list[Floats]] = defaultdict(list)
        self._pages: list[_Page] = []
        self._header_count = 0
        self._spare_bytes = KEPT_BYTES
        with reading(path), path.open("rb") as file:
            magic, self._size = file.read(4), file.seek(0, 2)
        if magic != xdf.MAGIC:
            fault = "is empty" if not magic else 'is not an XDF file: it does not begin "XDF:"'
            raise MonitorError(f"{path} {fault}.")
        self._index()

    @property
    def streams(self) -> list[StreamInfo]:
        return list(self._infos.values())

    def count(self, id: int) -> int:
        return self._counts[id]

    def offset_table(self, id: int) -> Floats:
        """A row for each clock offset: its place in the file, when it was measured, its value."""
        return np.concatenate([np.empty((0, 3)), *self._offsets[id]])

    def blocks(self, id: int) -> Iterator[Samples]:
        previous_s = 0.0
        for page in self._pages:
            if id in page.kept:
                block = page.kept[id]
            elif id in page.chunks:
                with self._mapped(page.base, page.size) as data:
                    block, _ = self._decode(data, page, id, previous_s, thin_only=False)
            else:
                continue
            if len(block.stamps):
                previous_s = block.stamps[-1]
                yield block

    def stamp_blocks(self) -> Iterator[StampBlock]:
        """The stamps of every stream, in one pass."""
        previous_s: dict[int, float] = defaultdict(float)
        for page in self._pages:
            with self._mapped(page.base, page.size) as data:
                for id in page.chunks:
                    block, chunks = self._decode(data, page, id, previous_s[id], thin_only=True)
                    if len(block.stamps):
                        previous_s[id] = block.stamps[-1]
                        lasts = np.cumsum(chunks.counts) - 1
                        yield StampBlock(id, block.stamps, page.base + chunks.starts, lasts)

    def _decode(
        self, data: mmap.mmap, page: _Page, id: int, previous_s: float, thin_only: bool
    ) -> tuple[Samples, Chunks]:
        """The samples and their chunks. With `thin_only`, values are decoded only to be kept."""
        chunks = page.piece or read_heads(data, page.chunks[id].astype(np.int64)).samples
        size = int((chunks.ends - chunks.starts).sum())
        # Mapping a page costs more than decoding a stream that fills little of it.
        keep = size < min(page.size * THIN_SHARE, self._spare_bytes)
        stamps, values, sound = decode(
            data, chunks, self._infos[id], previous_s, with_values=keep or not thin_only
        )
        for start in page.chunks[id][~sound][:MAX_LISTED_DAMAGE].tolist():
            self._report(f"A damaged chunk at byte {page.base + start:,} was skipped.")
        if keep:
            stamps.flags.writeable = values.flags.writeable = False
            page.kept[id] = Samples(id, stamps, values)
            self._spare_bytes -= stamps.nbytes + size
        return Samples(id, stamps, values), Chunks(*(column[sound] for column in chunks))

    @contextmanager
    def _mapped(self, base: int, size: int) -> Iterator[mmap.mmap]:
        with self.path.open("rb") as file:
            if file.seek(0, 2) < base + size:
                raise MonitorError(f"{self.path} became shorter while it was being read.")
            with mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ, offset=base) as data:
                yield data

    def _index(self) -> None:
        at, damaged_places = len(xdf.MAGIC), 0
        while at < self._size:
            end = self._index_long_chunk(at)
            if end is None:
                base = _mappable(at)
                with self._mapped(base, self._page_end(at) - base) as data:
                    end = base + self._index_page(data, base, at - base)
            if end == at:
                damaged_places += 1
                end = self._skip_damage(at, damaged_places < MAX_DAMAGED_PLACES)
            at = end

    def _index_long_chunk(self, at: int) -> int | None:
        """Cut a long chunk into pages: converters may write a whole stream as one."""
        with self.path.open("rb") as file:
            head = read_head(file, at)
            info = self._current.get(int(head.ids[0]))
            end, count = at + int(head.ends[0]), int(head.counts[0])
            if not at + PAGE_BYTES < end <= self._size or head.tags[0] != xdf.SAMPLES:
                return None
            if info is None or info.format == xdf.STRING or not plausible(head.samples, info)[0]:
                return None
            first, width = at + int(head.first_samples[0]), value_bytes(info)
            for start, stop, size in cut_chunk(file, first, end, count, width, PAGE_BYTES):
                base = _mappable(start)
                piece = Chunks(*np.array([[start - base], [stop - base], [size]]))
                places = {info.id: piece.starts.astype(np.uint32)}
                self._pages.append(_Page(base, stop - base, places, {}, piece))
                self._counts[info.id] += size
                count -= size
        if count:
            self._report(f"The end of the chunk at byte {at:,} is damaged and was skipped.")
        return end

    def _claimed_end(self, at: int) -> int | None:
        with self.path.open("rb") as file:
            head = read_head(file, at)
        length = head.ends[0] - head.bodies[0] + 2
        return at + int(head.ends[0]) if length >= 0 else None

    def _page_end(self, at: int) -> int:
        """Where a page ends. It stretches to hold a first chunk that is larger than it."""
        end = self._claimed_end(at) or at
        first_end = end if end <= min(self._size, at + xdf.MAX_CHUNK_BYTES) else at
        return min(first_end + PAGE_BYTES, self._size)

    def _index_page(self, data: mmap.mmap, base: int, at: int) -> int:
        """Take in the chunks from `at` that can be trusted, and say where they end."""
        starts, end = walk(data, at)
        heads = read_heads(data, starts)
        good = heads.tags == xdf.STREAM_FOOTER
        good |= (heads.tags == xdf.BOUNDARY) & (heads.ends - heads.bodies == 16)
        page = _Page(base, len(data), {}, {})
        first = 0
        for index in np.flatnonzero(heads.tags <= xdf.STREAM_HEADER).tolist():
            good[first:index] |= self._take(data, page, heads.cut(slice(first, index)))
            good[index] = self._take_header(data, base, heads.cut(index))
            first = index + 1
        good[first:] |= self._take(data, page, heads.cut(slice(first, None)))
        if page.chunks:
            self._pages.append(page)
        # A chunk that is not understood has its length right only if a good one follows it.
        trusted = len(starts) if base + end == self._size else len(np.trim_zeros(good, "b"))
        lost = ~good[:trusted] & (heads.tags[:trusted] == xdf.SAMPLES)
        for start in starts[:trusted][lost][:MAX_LISTED_DAMAGE].tolist():
            self._report(f"A damaged chunk at byte {base + start:,} was skipped.")
        return int(heads.ends[trusted - 1]) if trusted else at

    def _take(self, data: mmap.mmap, page: _Page, heads: Heads) -> NDArray[np.bool_]:
        """Note the sample and clock chunks among `heads`, and say which those were."""
        good = (heads.tags == xdf.CLOCK_OFFSET) & (heads.ends - heads.bodies == 20)
        for id in set(heads.ids[good].tolist()):
            at = heads.bodies[good & (heads.ids == id)]
            table = [page.base + at, gather(data, at + 4, "<f8"), gather(data, at + 12, "<f8")]
            own_id = self._current[id].id if id in self._current else id
            self._offsets[own_id].append(np.column_stack(table))
        is_samples = heads.tags == xdf.SAMPLES
        for id in self._current.keys() & heads.ids[is_samples].tolist():
            info = self._current[id]
            rows = np.flatnonzero(is_samples & (heads.ids == id))
            rows = rows[plausible(heads.cut(rows).samples, info)]
            good[rows] = True
            rows = rows[heads.counts[rows] > 0]
            if len(rows):
                self._counts[info.id] += int(heads.counts[rows].sum())
                before = page.chunks.get(info.id, np.empty(0, np.uint32))
                page.chunks[info.id] = np.append(before, heads.starts[rows].astype(np.uint32))
        return good

    def _take_header(self, data: mmap.mmap, base: int, head: Heads) -> bool:
        self._header_count += 1
        if self._header_count > MAX_HEADERS:
            raise MonitorError(f"{self.path} has more than the limit of {MAX_HEADERS} headers.")
        start, end = int(head.bodies), min(int(head.ends), int(head.bodies) + xdf.MAX_HEADER_BYTES)
        try:
            if head.tags == xdf.FILE_HEADER:
                self.header = self.header or parse_fields(data[start:end].decode(errors="replace"))
                return True
            if head.tags != xdf.STREAM_HEADER:
                return False
            info = parse_header(int(head.ids), data[start + 4 : end].decode(errors="replace"))
        except MonitorError as error:
            self._report(f"The header at byte {base + int(head.starts):,} was skipped. {error}")
            return False
        self._add_stream(info)
        return True

    def _add_stream(self, info: StreamInfo) -> None:
        """Take a header. One that repeats an id continues that stream, unless it differs."""
        known = self._current.get(info.id)
        if known and replace(info, id=known.id, xml=known.xml, meta=known.meta) == known:
            return
        channels = sum(len(other.labels) for other in self._infos.values())
        if len(self._infos) >= xdf.MAX_STREAMS or channels > MAX_FILE_CHANNELS:
            raise MonitorError(
                f"{self.path} has more than the limit of {xdf.MAX_STREAMS} streams"
                f" or {MAX_FILE_CHANNELS} channels."
            )
        own = replace(info, id=max(self._infos) + 1) if info.id in self._infos else info
        self._current[info.id] = self._infos[own.id] = own

    def _skip_damage(self, at: int, search: bool) -> int:
        with self.path.open("rb") as file:
            resume = find_boundary(file, at + 1) if search else None
        end = self._claimed_end(at)
        if resume is not None:
            self._report(f"Bytes {at:,} to {resume:,} are damaged and were skipped.")
        elif end is not None and end > self._size:
            self.damage.append(
                f"The file is cut short at byte {self._size:,}: the chunk at byte {at:,} claims"
                " more. What comes before that chunk was read."
            )
        else:
            too_long = end is not None and end - at > xdf.MAX_CHUNK_BYTES
            limit = f" (a chunk may have {xdf.MAX_CHUNK_BYTES:,} bytes)" if too_long else ""
            self.damage.append(
                f"The file is damaged from byte {at:,} of {self._size:,}{limit}, so it ends there."
            )
        return resume or self._size

    def _report(self, text: str) -> None:
        if len(self.damage) >= MAX_LISTED_DAMAGE:
            text = "There is more damage than is listed here."
        if text not in self.damage:
            self.damage.append(text)


def _mappable(at: int) -> int:
    return at - at % mmap.ALLOCATIONGRANULARITY
