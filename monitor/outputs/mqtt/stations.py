"""The latest messages of every station on the broker. They are fetched only while someone looks."""

import time
from math import inf

import orjson

from monitor.contract.messages import Message, topic

TILE_KINDS = ("status", "stress", "felt", "perceived")
WANTED_FOR_S = 30.0
MAX_STATIONS = 200
MAX_MESSAGE_BYTES = 4096


class Stations:
    TOPICS = tuple(topic("+", kind) for kind in TILE_KINDS)

    def __init__(self) -> None:
        self._latest: dict[str, dict[str, tuple[float, Message]]] = {}
        self._asked_at = -inf

    @property
    def wanted(self) -> bool:
        return time.monotonic() - self._asked_at < WANTED_FOR_S

    def latest(self) -> dict[str, dict[str, Message]]:
        """The messages still valid, by station and kind. Their text is not to be trusted."""
        self._asked_at = now = time.monotonic()
        return {
            station: {kind: message for kind, (until, message) in kinds.items() if now < until}
            for station, kinds in sorted(self._latest.items())
        }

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
