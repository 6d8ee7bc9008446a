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
from monitor.xdf.decoder import XdfDecoder

log = logging.getLogger(__name__)
RESTART_AFTER_S = (1.0, 2.0, 5.0, 10.0)  # for failures in a row
SETTLED_S = 30.0  # a bridge gives up on its device sooner


def start_child(command: Sequence[str]) -> "subprocess.Popen[bytes]":
    """Start a child, which must end when its stdin closes, as it does even if we die suddenly.

    It is in a group of its own, so that Ctrl+C reaches only us and we choose the order of ending.
    """
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    pipe = subprocess.PIPE
    env = os.environ | {"PYTHONSAFEPATH": "1"}  # or `-m` would run a lab's own monitor.py
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=env, **apart)


def end_child(child: "subprocess.Popen[bytes]", within_s: float) -> None:
    assert child.stdin
    child.stdin.close()
    with suppress(subprocess.TimeoutExpired):
        child.wait(within_s)
    child.kill()


class PipeSource:
    def __init__(self, name: str, command: Sequence[str], deliver: Deliver) -> None:
        self.name, self._command, self._deliver = name, command, deliver
        self._complaint, self._started_at = "", 0.0
        self.last_line = ""
        self._child: subprocess.Popen[bytes] | None = None
        self._stop = threading.Event()
        self._starting = threading.Lock()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    @property
    def complaint(self) -> str:
        """Its last words, until it sends a stream or has stayed up for a while."""
        return self._complaint if time.monotonic() - self._started_at < SETTLED_S else ""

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
            relay = threading.Thread(target=self._relay, args=(child.stderr,), daemon=True)
            relay.start()
            failures = 0 if self._read(child) else failures + 1
            end_child(child, 1.0)
            relay.join(1.0)
            if not self._stop.is_set():
                self._started_at = time.monotonic()
                self._complaint = f"The {self.name} stopped and is started again. {self.last_line}"
                if failures <= 1:
                    log.warning("The %s stopped and is started again.", self.name)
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
                        self._deliver(Arrived(event._replace(stream=ids[event.stream]), clock()))
        except MonitorError as error:
            log.warning("The %s sent damaged data: %s", self.name, error)
        child.stdout.close()
        for id in ids.values():
            self._deliver(Ended(id))
        return bool(ids)

    def _relay(self, lines: IO[bytes]) -> None:
        with lines:
            for line in lines:
                text = line.decode(errors="replace").strip()
                if text and text != self.last_line:
                    self.last_line = text
                    log.info("%s: %s", self.name, text)
