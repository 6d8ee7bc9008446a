"""XDF as it arrives through a pipe: bytes in, in pieces of any size; headers and samples out."""

import struct

import numpy as np

from monitor.contract.streams import ClockOffset, Samples, StreamInfo
from monitor.errors import MonitorError
from monitor.xdf import format as xdf
from monitor.xdf.header import parse_header
from monitor.xdf.samples import Chunks, decode, plausible

XdfItem = StreamInfo | Samples | ClockOffset


class XdfDecoder:
    """Decodes a pipe. None loses bytes, so damage is a broken writer, and a `MonitorError`."""

    def __init__(self) -> None:
        self._pending = bytearray()
        self._begun = False
        self._streams: dict[int, StreamInfo] = {}
        self._last_stamps: dict[int, float] = {}

    def feed(self, data: bytes) -> list[XdfItem]:
        self._pending += data
        if not self._begun:
            if not xdf.MAGIC.startswith(self._pending[:4]):
                raise MonitorError("The data does not begin like XDF.")
            if len(self._pending) < 4:
                return []
            del self._pending[:4]
            self._begun = True
        events = []
        try:
            while (chunk := self._next_chunk()) is not None:
                if (event := self._event(chunk)) is not None:
                    events.append(event)
        except (xdf.DamageError, struct.error) as error:
            raise MonitorError(f"An XDF chunk is damaged: {error}.") from None
        return events

    def _next_chunk(self) -> bytes | None:
        length, start = xdf.read_varlen(self._pending, 0)
        if length > xdf.MAX_CHUNK_BYTES:
            raise xdf.DamageError(f"is longer than the limit of {xdf.MAX_CHUNK_BYTES} bytes")
        if start + length > len(self._pending):
            return None
        chunk = bytes(self._pending[start : start + length])
        del self._pending[: start + length]
        return chunk

    def _event(self, chunk: bytes) -> XdfItem | None:
        (tag,) = struct.unpack_from("<H", chunk)
        if tag not in (xdf.STREAM_HEADER, xdf.SAMPLES, xdf.CLOCK_OFFSET):
            return None
        (id,) = struct.unpack_from("<I", chunk, 2)
        if tag == xdf.CLOCK_OFFSET:
            return ClockOffset(id, *struct.unpack_from("<dd", chunk, 6))
        if tag == xdf.STREAM_HEADER:
            self._streams[id] = parse_header(id, chunk[6:].decode(errors="replace"))
            return self._streams[id]
        if id not in self._streams:
            raise xdf.DamageError("has samples of a stream with no header")
        return self._samples(self._streams[id], chunk)

    def _samples(self, info: StreamInfo, chunk: bytes) -> Samples | None:
        count, start = xdf.read_varlen(chunk, 6)
        chunks = Chunks(*np.array([[start], [len(chunk)], [min(count, len(chunk))]]))
        if plausible(chunks, info)[0]:
            stamps, values, sound = decode(chunk, chunks, info, self._last_stamps.get(info.id, 0.0))
            if count == 0:
                return None
            if sound[0]:
                self._last_stamps[info.id] = stamps[-1]
                return Samples(info.id, stamps, values)
        raise xdf.DamageError("does not hold the samples it claims")
