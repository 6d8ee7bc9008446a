"""A few seconds of every stream that `run` would take, by the same means. Nothing is recorded."""

import queue
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from monitor.config.study import Study
from monitor.contract.roles import MARKERS, ROLES
from monitor.contract.streams import ClockOffset, StreamInfo
from monitor.errors import MonitorError
from monitor.inputs.events import Arrived, Deliver, SourceEvent
from monitor.inputs.lsl.watcher import Refusal, Watcher, discover
from monitor.inputs.matching.offers import offers
from monitor.inputs.pipe import PipeSource

ENOUGH_S = 2.0  # of samples, to measure a rate
PATIENCE_S = 7.0  # for a stream's samples: the E4 sends its pulse 4 s after it starts
CHILD_PATIENCE_S = 25.0  # for a bridge or the camera to open a stream
FIRST_ANSWER_S = 2.0
END_S = 1.5


@dataclass
class ProbedStream:
    info: StreamInfo
    opened_s: float
    chunks: list[Arrived] = field(default_factory=list)
    offset_s: float = 0.0  # as LSL measured it


class Probe(NamedTuple):
    streams: list[ProbedStream]
    refused: list[tuple[StreamInfo, Refusal]]
    children: dict[str, MonitorError | None]  # what is wrong with each bridge and the camera


def is_sparse(info: StreamInfo, study: Study) -> bool:
    """Whether a few seconds of silence are nothing to worry about."""
    return all(ROLES[role].sparse or role == "heart_rate" for role in offers(info, study))


def bridge_commands(study: Study) -> dict[str, list[str]]:
    """The bridges' commands, always piped: a check must not put signals on the network."""
    commands = {}
    for number, bridge in enumerate(study.bridges, 1):
        name = f"{bridge.kind} bridge"
        arguments = bridge.model_copy(update={"lsl": False, "lan": False}).arguments()
        command = [sys.executable, "-m", "monitor", *arguments, f"--wait={FIRST_ANSWER_S}"]
        commands[f"{name} {number}" if name in commands else name] = command
    return commands


class _Listener:
    def __init__(self, study: Study) -> None:
        self._study = study
        self.events: queue.SimpleQueue[tuple[str, SourceEvent]] = queue.SimpleQueue()
        self.streams: dict[int, ProbedStream] = {}
        self.answered: set[str] = set()
        self._awaited: set[int] = set()

    def take_all(self) -> None:
        with suppress(queue.Empty):
            while True:
                self._take(*self.events.get_nowait())

    def _take(self, source: str, event: SourceEvent) -> None:
        if isinstance(event, StreamInfo):
            self.streams[event.id] = ProbedStream(event, time.monotonic())
            self.answered.add(source)
            if offers(event, self._study).keys() - {MARKERS}:
                self._awaited.add(event.id)
        elif isinstance(event, ClockOffset):
            self.streams[event.stream].offset_s = event.offset_s
        elif isinstance(event, Arrived):
            probed = self.streams[event.samples.stream]
            probed.chunks.append(event)
            if event.arrival_s - probed.chunks[0].arrival_s >= ENOUGH_S:
                self._awaited.discard(probed.info.id)

    def satisfied(self) -> bool:
        now_s = time.monotonic()
        return all(
            now_s - probed.opened_s > (PATIENCE_S if id in self._awaited else ENOUGH_S)
            for id, probed in self.streams.items()
        )


def _trouble(source: PipeSource, answered: bool) -> MonitorError | None:
    if source.complaint:
        return MonitorError(f"The {source.name} stopped. {source.last_line}")
    silent = f"The {source.name} gave no stream in {CHILD_PATIENCE_S:.0f} s."
    return None if answered else MonitorError(silent, "Check the device and its cable.")


def listen_in(study: Study, children: Mapping[str, Sequence[str]], lan: bool) -> Probe:
    listener = _Listener(study)

    def deliver_from(source: str) -> Deliver:
        return lambda event: listener.events.put((source, event))

    watcher = Watcher(study, deliver_from(""), lambda _: 0.0, None)
    sources = [PipeSource(name, command, deliver_from(name)) for name, command in children.items()]
    try:
        deadline = time.monotonic() + CHILD_PATIENCE_S
        found = discover(study, lan=lan)
        expected = sum(not stream.refusal for stream in found)
        opened_by = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            listener.take_all()
            opening = len(listener.streams) < expected and time.monotonic() < opened_by
            starting = any(s.name not in listener.answered and not s.complaint for s in sources)
            if not opening and not starting and listener.satisfied():
                break
            time.sleep(0.1)
        troubles = {s.name: _trouble(s, s.name in listener.answered) for s in sources}
    finally:
        for source in sources:
            source.stop(END_S)
        watcher.stop(END_S)
    refused = [(info, refusal) for info, refusal in found if refusal]
    return Probe(list(listener.streams.values()), refused, troubles)
