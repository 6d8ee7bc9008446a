"""How each sensor and stream of a live session is doing, for `status` and for the operator."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from monitor.messages import SENSORS, SensorState
from monitor.runtime.feeds import Feed
from monitor.runtime.session import Session
from monitor.signals.clock import ARRIVAL
from monitor.streams import MARKERS

GOOD_QUALITY = 0.6
LATE_BY_S = 0.5  # beyond a window's wait: half of a `signals` window is then empty
_ROLES = {"pulse": ("bvp", "ibi", "heart_rate"), "gaze": ("gaze", "tracker_fixations")}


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
    for sensor in SENSORS:
        lanes = [engine.lanes[role] for role in _ROLES.get(sensor, (sensor,))]
        quality, reason = engine.conditions.get(sensor, (0.0, "no_signal"))
        if all(lane.first_s == inf for lane in lanes):
            states[sensor] = "absent"
        elif all(lane.silent(now_s) for lane in lanes):
            states[sensor] = "silent"
        else:
            states[sensor] = "good" if quality >= GOOD_QUALITY and not reason else "poor"
    return states


def roles_of(feed: Feed, session: Session) -> list[str]:
    return [role for role in feed.offers if role == MARKERS or session.holders.get(role) is feed]


def stream_states(session: Session, clock_s: float) -> list[StreamState]:
    return [
        StreamState(
            feed.info.name,
            feed.info.type,
            feed.info.host,
            roles_of(feed, session),
            feed.info.rate_hz,
            feed.corrections.count,
            round(clock_s - feed.last_arrival_s, 1) if feed.corrections.count else None,
            feed.clock.domain,
        )
        for feed in session.feeds.values()
    ]


def problems(session: Session) -> Iterator[str]:
    if session.recorder and (failure := session.recorder.failure):
        yield (
            f"The recording cannot be written: {failure}. Estimates go on. Free some space for "
            f"{session.path}, and what waits in memory will be written."
        )
    for feed in session.feeds.values():
        name = feed.info.name
        if feed.flooding:
            yield (
                f'The stream "{name}" sends over {feed.limit_hz:.0f} samples a second, far above '
                "its declared rate. It is recorded but not used. Restart its program."
            )
        elif feed.offers and feed.clock.domain == ARRIVAL:
            yield (
                f'The stamps of "{name}" fit neither LSL\'s clock nor Unix time, so its samples '
                "are placed by when they arrive."
            )
        elif any(
            role != MARKERS and feed.clock.late_s > session.engine.lanes[role].wait_s + LATE_BY_S
            for role in roles_of(feed, session)
        ):
            yield (
                f'The samples of "{name}" come too long after their stamps for the newest to '
                "count in live estimates. Check the clock and the buffering of its program."
            )
        for twin in feed.twins:
            if roles := set(roles_of(twin, session)) & feed.offers.keys():
                yield (
                    f'Both "{twin.info.name}" and "{name}" fit the role {min(roles)}. Only the '
                    "first is used. To use the second, stop the first and restart the second, or "
                    f"choose under [streams.{min(roles)}] in the study file."
                )
