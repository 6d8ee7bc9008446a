"""The demo: a simulated participant who sends real LSL streams to a live run."""

import asyncio
import threading
import uuid
from math import exp

from monitor.contract.streams import Samples, StreamInfo
from monitor.inputs.lsl.watcher import DEMO_SOURCE
from monitor.inputs.sinks import LslSink
from monitor.live.demo.rehearsal import arrivals
from monitor.live.demo.simulated import EYE_LABELS, simulate
from monitor.live.lifetime import Work
from monitor.live.shell import Live
from monitor.outputs.player import Player

PRE_ROLL_S = 180.0  # with a rest in it, so that every estimate is there at once
LONGEST_S = 12 * 3600.0
_PUPILS = [EYE_LABELS.index("LPMM"), EYE_LABELS.index("RPMM")]
PUPIL_LAG_S = 0.5


def new_demo_id() -> str:
    return DEMO_SOURCE + uuid.uuid4().hex[:8]


class _Participant:
    """A sink that makes the simulation react to what the operator or an agent does."""

    def __init__(self, live: Live) -> None:
        self._live, self._first_session = live, live.session
        self._sink = LslSink()
        self._infos: dict[int, StreamInfo] = {}
        self._pupil_factor = 1.0

    @property
    def heard(self) -> bool:
        return all(map(self._sink.has_consumer, self._infos))

    def open(self, info: StreamInfo) -> None:
        self._infos[info.id] = info
        self._sink.open(info)

    def push(self, samples: Samples) -> None:
        info, session = self._infos[samples.stream], self._live.session
        state = session.engine.timeline.state
        if info.labels == EYE_LABELS:
            brightness = 0.5 if state.scene.brightness is None else state.scene.brightness
            caught_up = 1 - exp(-len(samples.stamps) / info.rate_hz / PUPIL_LAG_S)
            self._pupil_factor += (exp(0.6 * (0.5 - brightness)) - self._pupil_factor) * caught_up
            samples.values[:, _PUPILS] *= self._pupil_factor
        elif info.format == "string" and (session.commanded or session is not self._first_session):
            # Someone else has taken charge of the markers: the script only ends its open trial.
            scripted = state.trial and (state.trial.trial or "").startswith("demo-")
            if not (scripted and "trial_end" in samples.values[0, 0]):
                return
        self._sink.push(samples)

    def close(self) -> None:
        pass  # the outlets end with the process, and nobody needs their last samples


def start_participant(live: Live, demo_id: str, duration_s: float | None) -> Work:
    """Give the monitor the pre-roll now; what is returned plays on from there until cancelled."""
    seconds = PRE_ROLL_S + min((duration_s or LONGEST_S) + 60, LONGEST_S)
    recording = simulate(seconds, source_id=demo_id)
    participant = _Participant(live)
    player = Player([recording], participant, PRE_ROLL_S)
    zero_at = live.clock()
    for _, events in arrivals(recording, PRE_ROLL_S, 10.0, zero_at - PRE_ROLL_S):
        for event in events:
            live.session.take(event)
    return _play(player, participant, zero_at)


async def _play(player: Player, participant: _Participant, zero_at: float) -> None:
    # LSL delivers nothing from before a consumer came, so wait, and then catch up.
    while not participant.heard:
        await asyncio.sleep(0.05)
    stop = threading.Event()
    try:
        await asyncio.to_thread(player.run, stop, zero_at)
    finally:
        stop.set()
