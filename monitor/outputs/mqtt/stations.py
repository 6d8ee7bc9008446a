"""The latest messages of every station on the broker. They are fetched only while someone looks."""

import asyncio
import time
from math import inf

import orjson

from monitor.contract.kinds import KINDS
from monitor.contract.messages import Message, topic
from monitor.contract.roles import SIGNALS

TILE_KINDS = ("status", "stress", "felt", "perceived")
WANTED_FOR_S = 30.0
RETAINED_WITHIN_S = 0.5  # of subscribing, the broker has handed over every status
UNHEARD_S = 4 * KINDS["stress"].step_s  # a station with sensors says more than its status
MAX_STATIONS = 200
MAX_MESSAGE_BYTES = 4096


class Stations:
    TOPICS = tuple(topic("+", kind) for kind in TILE_KINDS)

    def __init__(self) -> None:
        self._latest: dict[str, dict[str, tuple[float, Message]]] = {}
        self._heard_at: dict[str, float] = {}
        self._asked_at, self._listening_from = -inf, inf
        self.asked = asyncio.Event()

    @property
    def wanted(self) -> bool:
        return time.monotonic() - self._asked_at < WANTED_FOR_S

    def listen(self) -> None:
        """Note that the broker has taken our subscription."""
        self._listening_from = time.monotonic() + RETAINED_WITHIN_S

    def forget(self) -> None:
        """Keep only the names: while we do not listen, a station may die unheard."""
        self._latest, self._listening_from = {station: {} for station in self._latest}, inf

    def latest(self) -> dict[str, dict[str, Message]]:
        """The messages still valid, by station and kind. Their text is not to be trusted.

        A station has no status only while we cannot know it.
        """
        self._asked_at = now = time.monotonic()
        self.asked.set()
        return {station: self._of(station, now) for station in sorted(self._latest)}

    def _of(self, station: str, now: float) -> dict[str, Message]:
        kinds = self._latest[station]
        valid = {kind: message for kind, (until, message) in kinds.items() if now < until}
        status = valid.get("status", {})
        # A broker that restarts may keep a status whose sender it no longer watches.
        sensing = any(status.get(signal, "absent") != "absent" for signal in SIGNALS)
        unheard = sensing and now - self._heard_at[station] > UNHEARD_S
        if unheard or (not valid and now > self._listening_from):
            return {"status": {"online": False}}
        return valid

    def take(self, name: str, payload: bytes) -> None:
        station, _, kind = name.removeprefix("affect/v1/").partition("/")
        crowded = station not in self._latest and len(self._latest) >= MAX_STATIONS
        if kind not in TILE_KINDS or crowded or len(payload) > MAX_MESSAGE_BYTES:
            return
        try:
            message = orjson.loads(payload)
            until = time.monotonic() + (inf if kind == "status" else message["valid_for_s"])
        except (ValueError, TypeError, KeyError):
            return
        if isinstance(message, dict):
            self._latest.setdefault(station, {})[kind] = until, message
            self._heard_at[station] = time.monotonic()
