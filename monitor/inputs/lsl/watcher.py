"""Find LSL streams, decide which are ours to take, and keep an inlet open on each."""

import ipaddress
import logging
import os
import re
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from monitor.config.study import Study
from monitor.contract.streams import StreamInfo
from monitor.errors import MonitorError
from monitor.inputs.events import Deliver
from monitor.inputs.liblsl import load_pylsl
from monitor.inputs.lsl.address import ask_network_for_address
from monitor.inputs.lsl.inlet import Inlet, open_inlet
from monitor.xdf.header import parse_header

log = logging.getLogger(__name__)
DEMO_SOURCE = "affect-monitor-demo-"  # how the source ids of the demo's streams begin
LOOK_EVERY_S = 0.4
FORGET_AFTER_S = 3.0  # a stream that has not answered for so long is no longer listed
REOPEN_AFTER_S = 5.0  # of silence from a stream that still answers: its connection may be broken
CLOSE_AFTER_S = 30.0  # of neither answering nor sending; a frozen source may thaw until then
MAX_STREAMS = 128
_PRIVATE_TYPES = {"audio", "video", "videoraw", "videocompressed"}


def named_hosts(study: Study) -> list[str]:
    hosts = [*study.hosts, *(stream.host for stream in study.streams.values() if stream.host)]
    for host in hosts:
        if not re.fullmatch(r"[\w.-]{1,253}", host):
            raise MonitorError(f'"{host}" is not a computer\'s name or IPv4 address.')
    return hosts


class Refusal(NamedTuple):
    why: str
    remedy: str = ""


def refusal(info: StreamInfo, study: Study, demo_id: str | None = None) -> Refusal | None:
    """Why a stream is not taken, or nothing if it is."""
    if demo_id or info.source_id.startswith(DEMO_SOURCE):
        ours = demo_id and info.source_id.startswith(demo_id)
        return None if ours else Refusal("it belongs to a demo")
    if info.type.startswith("AffectMonitor"):
        return Refusal("it is a monitor's own output")
    if info.type.lower() in _PRIVATE_TYPES:
        return Refusal("sound and pictures are never taken from LSL")
    hosts = named_hosts(study)
    # A stream names its computer, not its address; but by default only named ones are asked.
    by_address = any(map(_is_address, hosts)) and "LSLAPICFG" not in os.environ
    if by_address or _short(info.host) in map(_short, (socket.gethostname(), *hosts)):
        return None
    if _is_nameless(info.host):
        remedy = "To take it, add --host with that device's IPv4 address."
        return Refusal(f'it comes from a device that calls itself "{info.host}"', remedy)
    return _from_elsewhere(info.host)


def _from_elsewhere(host: str) -> Refusal:
    return Refusal(f"it comes from the computer {host}", f"To take it, add --host {host}.")


def _is_nameless(host: str) -> bool:
    """Whether it cannot be reached by its name. The Neon's phone calls itself localhost."""
    return _short(host) in ("", "localhost")


def _is_address(host: str) -> bool:
    with suppress(ValueError):
        return not ipaddress.ip_address(host).is_loopback
    return False


def _short(host: str) -> str:
    return host.lower().partition(".")[0]


class Found(NamedTuple):
    info: StreamInfo
    refusal: Refusal | None


def discover(study: Study, wait_s: float = 1.5, *, lan: bool = False) -> list[Found]:
    """The streams that answer now, with their full headers where they can be had."""

    def describe(id: int, found: Any) -> Found:
        info = parse_header(id, found.as_xml())
        with suppress(RuntimeError):
            info = open_inlet(found, id)[1]
        refused = refusal(info, study)
        for_its_host = refused and not refusal(replace(info, host=socket.gethostname()), study)
        if lan and for_its_host and _is_nameless(info.host):
            address = ask_network_for_address(found.uid())
            refused = _from_elsewhere(address) if address else refused
        return Found(info, refused)

    streams = load_pylsl(peers=named_hosts(study)).resolve_streams(wait_s)[:MAX_STREAMS]
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(describe, range(len(streams)), streams))


class Watcher:
    """Takes streams as they appear, for as long as it runs."""

    def __init__(
        self, study: Study, deliver: Deliver, due_s: Callable[[int], float], demo_id: str | None
    ) -> None:
        self._study, self._deliver, self._due_s, self._demo_id = study, deliver, due_s, demo_id
        self._pylsl = load_pylsl(peers=named_hosts(study))
        self._inlets: dict[str, Inlet] = {}  # by the stream's uid, which a restart changes
        self._listed_at: dict[str, float] = {}
        self._back_at: dict[str, float] = {}
        self._refused: set[str] = set()
        self._now_s: float = self._pylsl.local_clock()
        self._woke_s = self._now_s
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)
        self._thread.start()

    def wake(self, due_by_s: float) -> None:
        """Have the inlets whose samples are due by then hand over what they hold."""
        for inlet in list(self._inlets.values()):
            if self._due_s(inlet.id) <= due_by_s:
                inlet.wake()

    def stop(self, within_s: float) -> None:
        deadline = time.monotonic() + within_s
        self._stop.set()
        self._thread.join(within_s)
        inlets = list(self._inlets.values())
        for inlet in inlets:
            inlet.stop()
        for inlet in inlets:
            inlet.thread.join(max(deadline - time.monotonic(), 0.0))

    def _run(self) -> None:
        resolver = self._pylsl.ContinuousResolver(forget_after=FORGET_AFTER_S)
        while not self._stop.wait(LOOK_EVERY_S):
            for found in resolver.results():
                self._consider(found, self._look_at_clock())
            now_s = self._look_at_clock()
            for uid, inlet in list(self._inlets.items()):
                if now_s - max(self._listed_at[uid], inlet.last_arrival_s or 0.0) > CLOSE_AFTER_S:
                    self._inlets.pop(uid).stop()
                    del self._listed_at[uid]
                    self._back_at.pop(uid, None)

    def _look_at_clock(self) -> float:
        """The time. If this process was paused, no stream is blamed for the silence."""
        looked_s, self._now_s = self._now_s, self._pylsl.local_clock()
        if self._now_s - looked_s > FORGET_AFTER_S / 2:
            self._woke_s = self._now_s
            self._listed_at = dict.fromkeys(self._listed_at, self._now_s)
            self._back_at.clear()
        return self._now_s

    def _consider(self, found: Any, now_s: float) -> None:
        uid = found.uid()
        if uid in self._refused:
            return
        if inlet := self._inlets.get(uid):
            if now_s - self._listed_at[uid] > FORGET_AFTER_S and not inlet.local:
                self._back_at[uid] = now_s
            self._listed_at[uid] = now_s
            if inlet.refused or (inlet.thread.is_alive() and not self._broken(uid, now_s)):
                return
            inlet.stop()
            self._back_at.pop(uid, None)
        elif self._refuses(found):
            self._refused.add(uid)
            return
        self._listed_at[uid] = now_s
        self._inlets[uid] = Inlet(found, self._deliver, self._due_s)

    def _broken(self, uid: str, now_s: float) -> bool:
        """Whether it answers but has sent nothing since its last signal, or since it came back."""
        inlet = self._inlets[uid]
        sent_s, back_s = inlet.last_arrival_s, self._back_at.get(uid)
        if back_s is not None and (sent_s or 0.0) < back_s - FORGET_AFTER_S:
            return now_s - back_s > REOPEN_AFTER_S
        if not inlet.regular or sent_s is None:
            return False
        return now_s - max(sent_s, self._woke_s) > CLOSE_AFTER_S

    def _refuses(self, found: Any) -> bool:
        try:
            info = parse_header(0, found.as_xml())
        except (MonitorError, UnicodeError) as error:
            log.warning("A stream's header cannot be read: %s", error)
            return True
        refused = refusal(info, self._study, self._demo_id)
        if not refused and len(self._inlets) >= MAX_STREAMS:
            refused = Refusal(f"the limit of {MAX_STREAMS} streams is reached")
        if refused and not self._demo_id and not info.type.startswith("AffectMonitor"):
            log.info('Leaving the stream "%s" alone: %s. %s', info.name, *refused)
        return bool(refused)
