"""One LSL inlet, read by its own thread. Every call into liblsl has a timeout."""

import ctypes
import logging
import socket
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

import numpy as np

from monitor.contract.streams import ClockOffset, Samples, StreamInfo
from monitor.errors import MonitorError
from monitor.inputs.events import Arrived, Deliver, Ended, new_stream_id
from monitor.inputs.liblsl import load_pylsl
from monitor.xdf.header import parse_header

log = logging.getLogger(__name__)
OPEN_TIMEOUT_S = 3.0
PULL_TIMEOUT_S = 0.5
MAX_SAMPLES = 1024
NAP_S = 0.4  # waking costs far more than copying, so samples gather while no message needs them
OFFSET_EVERY_S = 5.0
MAX_TEXT_BYTES = 65_536  # of one value of a string stream; the rest is not recorded


def open_inlet(found: Any, id: int) -> tuple[Any, StreamInfo]:
    """An inlet that never joins another source, and its full header.

    The header is fetched now, since the first pull would otherwise wait for it with no timeout.
    """
    if found.hostname() == socket.gethostname():
        with suppress(RuntimeError):  # another computer can have our name
            return _with_header(_keeping_its_buffer(found), id)
    return _with_header(load_pylsl().StreamInlet(found, recover=False, as_numpy=True), id)


def _with_header(inlet: Any, id: int) -> tuple[Any, StreamInfo]:
    return inlet, parse_header(id, inlet.info(OPEN_TIMEOUT_S).as_xml())


def _keeping_its_buffer(found: Any) -> Any:
    """An inlet on this machine whose last samples can be read after their source has died.

    Without recovery liblsl throws them away. With it, it silently joins any stream of the same
    source id, whatever its layout. So recovery is on, for an id that nobody has.
    """
    pylsl, header = load_pylsl(), ElementTree.fromstring(found.as_xml())
    for tag, text in (("source_id", uuid.uuid4().hex), ("v4address", "127.0.0.1")):
        next(header.iter(tag)).text = text
    from_xml = pylsl.lib.lib.lsl_streaminfo_from_xml
    from_xml.restype, from_xml.argtypes = ctypes.c_void_p, [ctypes.c_char_p]
    info = pylsl.StreamInfo(handle=from_xml(ElementTree.tostring(header, encoding="utf-8")))
    return pylsl.StreamInlet(info, as_numpy=True)


class Inlet:
    """Reads one stream. `due_s(stream)` is the LSL time when the engine next needs it."""

    def __init__(self, found: Any, deliver: Deliver, due_s: Callable[[int], float]) -> None:
        self._found, self._deliver, self._due_s = found, deliver, due_s
        self._pylsl = load_pylsl()
        self.regular = found.nominal_srate() > 0 and found.channel_format() != self._pylsl.cf_string
        self.local = found.hostname() == socket.gethostname()
        self.last_arrival_s: float | None = None
        self.id, self.refused = new_stream_id(), False
        self._stopping = False
        self._wake = threading.Event()
        self.thread = threading.Thread(target=self._run, name="inlet", daemon=True)
        self.thread.start()

    def wake(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        self._stopping = True
        self.wake()

    def _run(self) -> None:
        try:
            inlet, info = open_inlet(self._found, self.id)
            inlet.open_stream(OPEN_TIMEOUT_S)
            self._deliver(info)
            self._read(inlet, info)
        except (MonitorError, UnicodeError, NotImplementedError) as error:  # int64 on Windows
            self.refused = True
            log.warning('The stream "%s" cannot be used: %s', self._found.name(), error)
        except RuntimeError:  # pylsl's timeout and loss: the stream is opened anew if it lives
            pass
        finally:
            self._deliver(Ended(self.id))

    def _read(self, inlet: Any, info: StreamInfo) -> None:
        clock = self._pylsl.local_clock
        # A source that has pushed and gone never answers, and here its offset is 0 anyway.
        self._measure(inlet, info, PULL_TIMEOUT_S if self.local else OPEN_TIMEOUT_S)
        measured_s = clock()
        while True:
            stopping = self._stopping
            values, stamps = inlet.pull_chunk(0.0, MAX_SAMPLES)
            if not len(stamps) and not stopping:
                values, stamps = inlet.pull_chunk(PULL_TIMEOUT_S, MAX_SAMPLES, min_samples=1)
            now_s = clock()
            if len(stamps):
                self.last_arrival_s = now_s
                values = _text(values) if info.format == "string" else values.copy()
                self._deliver(Arrived(Samples(info.id, stamps.copy(), values), now_s))
            if now_s - measured_s >= OFFSET_EVERY_S:
                measured_s = now_s
                self._measure(inlet, info, 0.0)
            if len(stamps) < MAX_SAMPLES and stopping:
                return
            if 0 < len(stamps) < MAX_SAMPLES and (spare_s := self._due_s(info.id) - now_s) > 0:
                self._wake.wait(min(spare_s, NAP_S))
                self._wake.clear()

    def _measure(self, inlet: Any, info: StreamInfo, timeout_s: float) -> None:
        with suppress(self._pylsl.util.TimeoutError):
            offset_s = inlet.time_correction(timeout_s)
            self._deliver(ClockOffset(info.id, self._pylsl.local_clock() - offset_s, offset_s))


def _text(values: Any) -> Any:
    texts = [value[:MAX_TEXT_BYTES].decode(errors="replace") for value in values.ravel()]
    return np.array(texts, dtype=object).reshape(values.shape)
