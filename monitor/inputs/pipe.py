"""A bridge or the camera as a child process that sends XDF down a pipe, and is kept running."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

from monitor.contract.streams import Samples, StreamInfo
from monitor.errors import MonitorError
from monitor.inputs.events import Arrived, Deliver, Ended, new_stream_id
from monitor.inputs.liblsl import load_pylsl
from monitor.inputs.watchdog import PING, Watchdog
from monitor.xdf.decoder import XdfDecoder

log = logging.getLogger(__name__)
RESTART_AFTER_S = (1.0, 2.0, 5.0, 10.0)  # for failures in a row
SETTLED_S = 30.0  # a bridge gives up on its device sooner
STUCK_AFTER_PINGS = 60  # with no sample from a child that answers, and had been sending
TROUBLE, MENDED = "Problem: ", "Working: "  # how a child begins a line for the operator


def start_child(command: Sequence[str]) -> "subprocess.Popen[bytes]":
    """Start a child, which must end when its stdin closes, as it does even if we die suddenly.

    It has a session or a hidden console of its own, so that Ctrl+C and the closing of the window
    reach only us, and we choose the order of ending.
    """
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NO_WINDOW}
    pipe = subprocess.PIPE
    # Without the safe path, `-m` would run a lab's own monitor.py.
    env = os.environ | {"PYTHONSAFEPATH": "1", "PYTHONIOENCODING": "utf-8"}
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=env, **apart)


def end_child(child: "subprocess.Popen[bytes]", within_s: float) -> None:
    assert child.stdin
    with suppress(OSError):  # a ping may still wait in the buffer of a broken pipe
        child.stdin.close()
    with suppress(subprocess.TimeoutExpired):
        child.wait(within_s)
    child.kill()


class PipeSource:
    def __init__(self, name: str, command: Sequence[str], deliver: Deliver) -> None:
        self.name, self._command, self._deliver = name, command, deliver
        self._complaint, self._started_at = "", 0.0
        self.last_line = self.trouble = ""
        self._watchdog: Watchdog | None = None
        self._idle_pings: int | None = None  # since its last sample, if it has sent any
        self._child: subprocess.Popen[bytes] | None = None
        self._stop = threading.Event()
        self._starting = threading.Lock()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    @property
    def complaint(self) -> str:
        """What is wrong with it. Last words count until it sends a stream or has stayed up."""
        if self._watchdog and self._watchdog.late:
            return f"The {self.name} does not answer, and will be started again."
        fresh = time.monotonic() - self._started_at < SETTLED_S
        return self.trouble or (self._complaint if fresh else "")

    def stop(self, within_s: float) -> None:
        with self._starting:
            self._stop.set()
        if self._child:
            end_child(self._child, within_s)
        self._thread.join(0.1)

    def _run(self) -> None:
        failures = 0
        while True:
            with self._starting:
                if self._stop.is_set():
                    return
                self._child = child = start_child(self._command)
            self._started_at = time.monotonic()
            self._watchdog, self._idle_pings, self.trouble = Watchdog(child), None, ""
            relay = threading.Thread(
                target=self._relay, args=(child.stderr, self._watchdog), daemon=True
            )
            relay.start()
            failures = 0 if self._read(child) else failures + 1
            end_child(child, 1.0)
            relay.join(1.0)
            if not self._stop.is_set():
                self._started_at = time.monotonic()
                how = "froze" if self._watchdog.killed else "stopped"
                self._complaint = f"The {self.name} {how} and is started again. {self.last_line}"
                if failures <= 1:
                    log.warning("The %s %s and is started again.", self.name, how)
            self._stop.wait(RESTART_AFTER_S[min(failures, len(RESTART_AFTER_S) - 1)])

    def _read(self, child: "subprocess.Popen[bytes]") -> bool:
        """Deliver what comes until the pipe closes, and say whether any stream came."""
        assert child.stdout
        decoder, clock = XdfDecoder(), load_pylsl().local_clock
        ids: dict[int, int] = {}
        try:
            while data := os.read(child.stdout.fileno(), 65_536):
                for event in decoder.feed(data):
                    if isinstance(event, StreamInfo):
                        ids[event.id], self._complaint = new_stream_id(), ""
                        self._deliver(replace(event, id=ids[event.id]))
                    elif isinstance(event, Samples):
                        self._idle_pings = 0
                        self._deliver(Arrived(event._replace(stream=ids[event.stream]), clock()))
        except MonitorError as error:
            log.warning("The %s sent damaged data: %s", self.name, error)
        child.stdout.close()
        for id in ids.values():
            self._deliver(Ended(id))
        return bool(ids)

    def _relay(self, lines: IO[bytes], watchdog: Watchdog) -> None:
        with lines:
            for line in lines:
                if PING[0] in line:
                    self._answered(watchdog)
                text = line.replace(PING[:1], b"").decode(errors="replace").strip()
                if text.startswith((TROUBLE, MENDED)):
                    self.trouble = text.removeprefix(TROUBLE) if text.startswith(TROUBLE) else ""
                if text and text != self.last_line:
                    self.last_line = text
                    log.info("%s: %s", self.name, text)

    def _answered(self, watchdog: Watchdog) -> None:
        """Count an answer. One thread can still answer while another is stuck in a driver."""
        watchdog.answered()
        if self._idle_pings is not None:
            self._idle_pings += 1
            if self._idle_pings > STUCK_AFTER_PINGS:
                watchdog.kill()
