"""How each sensor and stream of a live session is doing, for `status` and for the operator."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from monitor.contract.messages import SensorState
from monitor.contract.roles import MARKERS, SIGNALS, roles_of
from monitor.dsp.clock import ARRIVAL
from monitor.live.session import Session
from monitor.live.streams import LiveStream

GOOD_QUALITY = 0.6
LATE_BY_S = 0.5  # beyond a window's wait: half of a `signals` window is then empty


class StreamState(NamedTuple):
    name: str
    type: str
    host: str
    roles: list[str]  # that it fills now; with none it is only recorded
    rate_hz: float  # as declared
    samples: int
    silent_s: float | None  # since its last sample
    clock: str


def sensor_states(session: Session) -> dict[str, SensorState]:
    engine, now_s = session.engine, session.now_s()
    states: dict[str, SensorState] = {}
    for signal in SIGNALS:
        lanes = [engine.lanes[role] for role in roles_of(signal)]
        quality, reason = engine.conditions.get(signal, (0.0, "no_signal"))
        if all(lane.first_s == inf for lane in lanes):
            states[signal] = "absent"
        elif all(lane.silent(now_s) for lane in lanes):
            states[signal] = "silent"
        else:
            states[signal] = "good" if quality >= GOOD_QUALITY and not reason else "poor"
    return states


def held_roles(stream: LiveStream, session: Session) -> list[str]:
    return [
        role for role in stream.offers if role == MARKERS or session.holders.get(role) is stream
    ]


def stream_states(session: Session, clock_s: float) -> list[StreamState]:
    return [
        StreamState(
            stream.info.name,
            stream.info.type,
            stream.info.host,
            held_roles(stream, session),
            stream.info.rate_hz,
            stream.corrections.count,
            round(clock_s - stream.last_arrival_s, 1) if stream.corrections.count else None,
            stream.clock.domain,
        )
        for stream in session.streams.values()
    ]


def problems(session: Session) -> Iterator[str]:
    if session.recorder and (failure := session.recorder.failure):
        yield (
            f"The recording cannot be written: {failure}. Estimates go on. Free some space for "
            f"{session.path}, and what waits in memory will be written."
        )
    for stream in session.streams.values():
        name = stream.info.name
        if stream.flooding:
            yield (
                f'The stream "{name}" sends over {stream.limit_hz:.0f} samples a second, far above '
                "its declared rate. It is recorded but not used. Restart its program."
            )
        elif stream.offers and stream.clock.domain == ARRIVAL:
            yield (
                f'The stamps of "{name}" fit neither LSL\'s clock nor Unix time, so its samples '
                "are placed by when they arrive."
            )
        elif any(
            role != MARKERS and stream.clock.late_s > session.engine.lanes[role].wait_s + LATE_BY_S
            for role in held_roles(stream, session)
        ):
            yield (
                f'The samples of "{name}" come too long after their stamps for the newest to '
                "count in live estimates. Check the clock and the buffering of its program."
            )
        for twin in stream.twins:
            if roles := set(held_roles(twin, session)) & stream.offers.keys():
                yield (
                    f'Both "{twin.info.name}" and "{name}" fit the role {min(roles)}. Only the '
                    "first is used. To use the second, stop the first and restart the second, or "
                    f"choose under [streams.{min(roles)}] in the study file."
                )
