"""Hands each message to every subscriber through a bounded queue, so that none holds up another."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf

from monitor.contract.messages import Message

QUEUE_LENGTH = 256


class Subscription:
    """One subscriber's queue of `(message, payload)`, for `async for`. What expired is skipped."""

    def __init__(self, length: int) -> None:
        self._queue: deque[tuple[float, Message, bytes]] = deque(maxlen=length)
        self._filled = asyncio.Event()

    def __len__(self) -> int:
        return len(self._queue)

    def put(self, expires_at: float, message: Message, payload: bytes) -> None:
        self._queue.append((expires_at, message, payload))
        self._filled.set()

    def drop_estimates(self) -> None:
        statuses = [entry for entry in self._queue if entry[1]["kind"] == "status"]
        self._queue.clear()
        self._queue.extend(statuses)

    def __aiter__(self) -> "Subscription":
        return self

    async def __anext__(self) -> tuple[Message, bytes]:
        while True:
            while self._queue:
                expires_at, message, payload = self._queue.popleft()
                if time.monotonic() < expires_at:
                    return message, payload
            self._filled.clear()
            await self._filled.wait()


class Hub:
    """Hands messages to their subscribers. Use it from the event loop's thread only."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[str, str]] = Counter()  # by kind and state
        self.listeners: list[Callable[[Message, bytes], None]] = []  # called at once; be quick
        self._latest: dict[str, tuple[float, Message]] = {}
        self._subscriptions: set[Subscription] = set()

    @property
    def latest(self) -> dict[str, Message]:
        """By kind, the newest message, if it is still valid."""
        now = time.monotonic()
        return {kind: message for kind, (until, message) in self._latest.items() if now < until}

    def publish(self, message: Message, payload: bytes, age_s: float = 0.0) -> None:
        expires_at = time.monotonic() - age_s + message.get("valid_for_s", inf)
        self._latest[message["kind"]] = expires_at, message
        self.counts[message["kind"], message.get("state", "ok")] += 1
        for subscription in self._subscriptions:
            subscription.put(expires_at, message, payload)
        for listener in self.listeners:
            listener(message, payload)

    def forget(self, *, queued: bool = False) -> None:
        """Drop the latest messages: the next person must not be shown the last one's.

        After a refusal, the `queued` ones that slow subscribers have not taken go too.
        """
        for subscription in self._subscriptions if queued else ():
            subscription.drop_estimates()
        self._latest = {kind: kept for kind, kept in self._latest.items() if kind == "status"}

    @contextmanager
    def subscribe(self, length: int = QUEUE_LENGTH) -> Iterator[Subscription]:
        """Open a queue of messages. When it is full, its oldest goes."""
        subscription = Subscription(length)
        self._subscriptions.add(subscription)
        try:
            yield subscription
        finally:
            self._subscriptions.discard(subscription)
