"""Write a recording as it happens, without ever making the caller wait for the disk."""

import os
import threading
import time
from collections import deque
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from monitor.contract.streams import ClockOffset, Floats, Samples, StreamInfo
from monitor.errors import MonitorError
from monitor.store.journal import Entry
from monitor.xdf import writer

FORMAT_KEY, FORMAT_VERSION = "affect_monitor_format", 1
FLUSH_S = 0.5
BOUNDARY_EVERY = 20  # flushes
SYNC_S = 5.0  # what a power cut can cost; a killed process loses only what was not flushed
MAX_UNWRITTEN_BYTES = 256 * 2**20  # kept in memory while the disk is full


def text_stream(id: int, name: str, type: str) -> StreamInfo:
    return StreamInfo(id, name, type, ("json",), ("",), format="string")


JOURNAL = text_stream(1, "Affect Monitor journal", "AffectMonitorJournal")
MESSAGES = text_stream(2, "Affect Monitor messages", "AffectMonitorMessages")
COMMANDS = text_stream(3, "Affect Monitor commands", "Markers")  # from the dashboard and MQTT
FIRST_FREE_ID = 4


def shortfall_mark(path: Path) -> Path:
    """An empty file that lies beside a recording while the disk has not taken all of it."""
    return path.with_name(f".{path.name}.incomplete")


class Recorder:
    """Writes a recording. Samples gather for `FLUSH_S`, since few chunks are quick to read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = _File(path)
        self._infos: dict[int, StreamInfo] = {}
        self._heads: list[bytes] = []
        self._waiting: dict[int, list[tuple[Floats, NDArray[Any]]]] = {}
        self._extent: dict[int, tuple[float, float, int]] = {}
        self._flushes = 0
        began = datetime.now().astimezone().strftime("%Y-%m-%dT%H:%M:%S%z")
        self._heads.append(writer.file_header({"datetime": began, FORMAT_KEY: str(FORMAT_VERSION)}))
        for info in (JOURNAL, MESSAGES, COMMANDS):
            self.add_stream(info)

    @property
    def failure(self) -> str | None:
        """Why the disk does not take the recording, while it does not."""
        return self._file.failure

    @property
    def writing(self) -> bool:
        """Whether the file is open. After `close` it is for as long as the disk stays full."""
        return self._file.writing

    def abandon(self) -> None:
        """Give up what still waits for the disk."""
        self._file.abandon()

    def add_stream(self, info: StreamInfo) -> None:
        self._infos[info.id] = info
        self._heads.append(writer.stream_header(info))

    def add_offset(self, offset: ClockOffset) -> None:
        self._heads.append(writer.clock_offset_chunk(offset))

    def add_samples(self, samples: Samples) -> None:
        self._waiting.setdefault(samples.stream, []).append((samples.stamps, samples.values))

    def add_text(self, stream: StreamInfo, stamp_s: float, text: str | bytes) -> None:
        self.add_samples(Samples(stream.id, np.array([stamp_s]), np.array([[text]], dtype=object)))

    def add_entry(self, stamp_s: float, entry: Entry) -> None:
        self.add_text(JOURNAL, stamp_s, entry.model_dump_json())

    def flush(self) -> None:
        """Write the journal first and messages last, so that any prefix of the file verifies."""
        chunks, self._heads = self._heads, []
        for id in sorted(self._waiting, key=lambda id: (id == MESSAGES.id, id)):
            stamps, values = (np.concatenate(x) for x in zip(*self._waiting.pop(id), strict=True))
            chunks.append(writer.samples_chunk(self._infos[id], stamps, values))
            first, _, total = self._extent.get(id, (stamps[0], 0.0, 0))
            self._extent[id] = first, stamps[-1], total + len(stamps)
        self._flushes += 1
        if self._flushes % BOUNDARY_EVERY == 0:
            chunks.append(writer.boundary_chunk())
        if chunks:
            self._file.write(b"".join(chunks))

    def close(self, *, keep: bool = True) -> None:
        self.flush()
        extents = ((id, *self._extent.get(id, (0.0, 0.0, 0))) for id in self._infos)
        self._file.write(b"".join(writer.stream_footer(*extent) for extent in extents))
        self._file.close()
        if not keep:
            self.discard()

    def discard(self) -> None:
        self.abandon()
        for file in (shortfall_mark(self.path), self.path):
            file.unlink(missing_ok=True)
        with suppress(OSError):
            self.path.parent.rmdir()


class _File:
    """A new, private file, written by its own thread. A full disk is tried again and again."""

    def __init__(self, path: Path) -> None:
        try:
            for folder in reversed(path.parents[:3]):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
            self._handle = os.open(path, flags, 0o600)
        except OSError as error:
            raise MonitorError(
                f"Cannot create the recording {path}: {error.strerror}. "
                "Name another folder with --data-dir."
            ) from None
        self.failure: str | None = None
        self._queue: deque[bytes] = deque()
        self._queued_bytes = self._written_bytes = 0
        self._given_up = self._closing = self._abandoned = False
        self._mark = shortfall_mark(path)
        self._wake, self._refused = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    def write(self, data: bytes) -> None:
        if self._queued_bytes - self._written_bytes > MAX_UNWRITTEN_BYTES:
            self._given_up = True  # for good: a hole would put the journal out of step
            self.failure = "more waited for the disk than memory may hold, so the recording ended"
        if not self._given_up:
            self._queued_bytes += len(data)
            self._queue.append(data)
        self._wake.set()

    @property
    def writing(self) -> bool:
        return self._thread.is_alive()

    def close(self) -> None:
        """Return once all is written, or the disk has refused it; the thread then keeps trying."""
        self._closing = True
        self._wake.set()
        while self.writing and not self._refused.is_set():
            self._thread.join(0.01)

    def abandon(self) -> None:
        self._abandoned = True
        self._wake.set()
        self._thread.join()
        self.failure = None

    def _run(self) -> None:
        synced_at, closing = time.monotonic(), False
        while not self._abandoned and (self._queue or not closing):
            self._wake.wait(FLUSH_S if self._queue else None)
            self._wake.clear()
            closing = self._closing
            try:
                self._write_queue()
                if closing or time.monotonic() - synced_at > SYNC_S:
                    os.fsync(self._handle)
                    synced_at = time.monotonic()
                if self.failure and not self._given_up:
                    self.failure = None
                    self._mark.unlink(missing_ok=True)
            except OSError as error:
                self.failure = self.failure or error.strerror
            if self.failure:
                with suppress(OSError):
                    self._mark.touch(mode=0o600)
                if closing:
                    self._refused.set()
        os.close(self._handle)

    def _write_queue(self) -> None:
        while self._queue:
            written = os.write(self._handle, self._queue[0])
            self._written_bytes += written
            if rest := self._queue.popleft()[written:]:
                self._queue.appendleft(rest)
