"""What a client has heard from the monitor. A link's thread fills it, and any thread reads it."""

from __future__ import annotations

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from math import inf
from typing import TYPE_CHECKING, NamedTuple, Self

if TYPE_CHECKING:
    from monitor.contract.messages import Message

log = logging.getLogger(__name__)
KEPT = 256  # estimates, for a reader that is busy; no more than these are valid at once
LATE_IN_A_ROW = 20  # so many that are stale on arrival point to a clock, not to a delay
LOOK_UP_S = 0.25  # a waiting stream looks at the time this often, and lets Ctrl+C in on Windows


class Heard(NamedTuple):
    number: int
    until_unix: float
    message: Message

    @property
    def valid(self) -> bool:
        return time.time() < self.until_unix


class Inbox:
    """The valid estimates of the recording that is running, and the monitor's status."""

    def __init__(self, on_new_recording: Callable[[], None]) -> None:
        self.status: Message | None = None  # None while the monitor is away
        self.problem = ""  # why it is away
        self.closed = False
        self._on_new_recording = on_new_recording
        self._away_since = time.monotonic()
        self._recent: deque[Heard] = deque(maxlen=KEPT)
        self._newest: dict[str, Heard] = {}
        self._numbers, self._late = count(1), 0
        self._wakers: list[Callable[[], None]] = []
        self._lock = threading.Lock()

    @property
    def away_s(self) -> float:
        return 0.0 if self.status else time.monotonic() - self._away_since

    def newest(self, kind: str) -> Heard | None:
        return self._newest.get(kind)

    def after(self, number: int) -> list[Heard]:
        with self._lock:
            return [heard for heard in self._recent if heard.number > number]

    def take(self, message: Message) -> None:
        if message["kind"] != "status":
            self._take_estimate(message)
        elif message["online"]:
            self._take_status(message)
        else:
            self.lose("It has stopped.")
        self._wake()

    def lose(self, problem: str) -> None:
        """Note that the monitor is away. What it last said is no longer vouched for."""
        if self.status:
            self._away_since = time.monotonic()
        self.status, self.problem = None, problem
        self._forget()

    def close(self) -> None:
        self.closed = True
        self.lose("This client is closed.")
        self._wake()

    @contextmanager
    def waking(self, wake: Callable[[], None]) -> Iterator[None]:
        """Call `wake` on any news, from the link's thread."""
        self._wakers.append(wake)
        try:
            yield
        finally:
            self._wakers.remove(wake)

    def _take_status(self, status: Message) -> None:
        # The sensors and `recording` are told only while a session shares its estimates.
        shared, shares = "recording" in (self.status or ()), "recording" in status
        self.status = status
        if shared and not shares:
            self._forget()
        elif shares and not shared:
            self._on_new_recording()

    def _take_estimate(self, message: Message) -> None:
        before = self._newest.get(message["kind"])
        if before and message["seq"] < before.message["seq"]:  # this may be the next person
            self._forget()
            self._on_new_recording()
        until_unix = min(message.get("unix", inf), time.time()) + message["valid_for_s"]
        heard = Heard(next(self._numbers), until_unix, message)
        with self._lock:
            self._recent.append(heard)
            self._newest[message["kind"]] = heard
        self._late = 0 if heard.valid else self._late + 1
        if self._late == LATE_IN_A_ROW:
            log.warning("Estimates arrive stale. Is this computer's clock ahead of the monitor's?")

    def _forget(self) -> None:
        with self._lock:
            self._recent.clear()
            self._newest.clear()

    def _wake(self) -> None:
        for wake in list(self._wakers):
            with suppress(RuntimeError):  # its event loop has closed
                wake()


class Estimates:
    """The estimates from now on, for `for` or `async for`. What went stale unread is skipped."""

    def __init__(self, inbox: Inbox, wanted: Callable[[Message], bool], give_up_s: float) -> None:
        self._inbox, self._wanted, self._give_up_s = inbox, wanted, give_up_s
        self._read = max((heard.number for heard in inbox.after(0)), default=0)

    def __iter__(self) -> Self:
        return self

    def __aiter__(self) -> Self:
        return self

    def __next__(self) -> Message:
        news = threading.Event()
        with self._inbox.waking(news.set):
            while not (message := self._take()):
                if self._ended():
                    raise StopIteration
                news.wait(LOOK_UP_S)
                news.clear()
        return message

    async def __anext__(self) -> Message:
        news, loop = asyncio.Event(), asyncio.get_running_loop()

        def wake() -> None:
            loop.call_soon_threadsafe(news.set)

        with self._inbox.waking(wake):
            while not (message := self._take()):
                if self._ended():
                    raise StopAsyncIteration
                with suppress(TimeoutError):
                    async with asyncio.timeout(LOOK_UP_S):
                        await news.wait()
                news.clear()
        return message

    def _take(self) -> Message | None:
        for heard in self._inbox.after(self._read):
            self._read = heard.number
            if heard.valid and self._wanted(heard.message):
                return dict(heard.message)
        return None

    def _ended(self) -> bool:
        return self._inbox.closed or self._inbox.away_s > self._give_up_s
