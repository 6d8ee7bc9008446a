"""A program's handle on a running monitor, in a plain and an async form over one link."""

from __future__ import annotations

import asyncio
import json
import threading
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from math import inf
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, cast, get_args, overload
from urllib.parse import urlsplit

from monitor.errors import FieldLeftOut, MonitorError, Unreachable
from monitor.outputs.client.inbox import Estimates, Inbox
from monitor.outputs.client.link import Link

if TYPE_CHECKING:
    from monitor.contract.markers import Event
    from monitor.contract.messages import Affect, Expression, Signals, Status, Stress

Kind = Literal["stress", "felt", "perceived", "expression", "signals"]
File = str | PathLike[str]
SCHEMES = ("http", "https", "ws", "wss", "mqtt", "mqtts")
POLL_S = 0.01


class _Connection:
    """What the plain and the async client share: the link, and all that never waits."""

    def __init__(self, address: str | None, station: str | None, ca_file: File | None) -> None:
        self._context: dict[str, object] | None = None
        self._sending = threading.RLock()
        self._inbox = Inbox(self._on_new_recording)
        self._link = _open_link(address, station, ca_file, self._inbox)

    @property
    def status(self) -> Status | None:
        """The state of the sensors and of the recording, or None while the monitor is away."""
        return cast("Status | None", self._inbox.status)

    @overload
    def latest(self, kind: Literal["stress"]) -> Stress | None: ...
    @overload
    def latest(self, kind: Literal["felt", "perceived"]) -> Affect | None: ...
    @overload
    def latest(self, kind: Literal["expression"]) -> Expression | None: ...
    @overload
    def latest(self, kind: Literal["signals"]) -> Signals | None: ...
    def latest(self, kind: Kind) -> Any:
        """The newest estimate of a kind, or None if that is unknown or stale. It never waits."""
        _check_kinds(kind)
        heard = self._inbox.newest(kind)
        usable = heard and heard.valid and heard.message["state"] == "ok"
        return dict(heard.message) if heard and usable else None

    def estimates(self, *kinds: Kind, unknown: bool = False, give_up_s: float = inf) -> Estimates:
        """Each valid estimate from now on, of these kinds or of all.

        With `unknown`, also the messages that say why there is none. The stream goes on after a
        restart, and ends when the client is closed or the monitor has been away for `give_up_s`.
        """
        _check_kinds(*kinds)
        return Estimates(
            self._inbox,
            lambda m: (not kinds or m["kind"] in kinds) and (unknown or m["state"] == "ok"),
            give_up_s,
        )

    def close(self) -> None:
        self._link.close()
        self._inbox.close()

    def _is_ready(self, deadline: float) -> bool:
        if not self.status and (self._link.denied or time.monotonic() > deadline):
            raise self._unreachable()
        return bool(self.status)

    def _unreachable(self) -> Unreachable:
        return Unreachable(f"No monitor is reached at {self._link.address}.", self._inbox.problem)

    def _send(self, marker: dict[str, object]) -> None:
        marker = json.loads(json.dumps(marker, default=_plain))
        with self._sending:
            if marker["event"] == "context":
                self._context = marker
            # A marker is stamped as it arrives, so one that waited for the monitor would be wrong.
            if not self.status:
                raise self._unreachable()
            if left_out := self._link.send(marker):
                raise FieldLeftOut(left_out)

    def _on_new_recording(self) -> None:
        if self._context:  # the link's thread must stay free to hear the answer
            threading.Thread(target=self._repeat_context, daemon=True).start()

    def _repeat_context(self) -> None:
        """Say again what the agent is expressing: a new recording starts without it."""
        with self._sending, suppress(MonitorError):
            self._send(self._context or {})


class Client(_Connection):
    """A connection to a monitor, from `monitor.connect()`. Any thread may use it."""

    @classmethod
    def open(
        cls, address: str | None, station: str | None, ca_file: File | None, timeout_s: float
    ) -> Self:
        client, deadline = cls(address, station, ca_file), time.monotonic() + timeout_s
        try:
            while not client._is_ready(deadline):
                time.sleep(POLL_S)
        except BaseException:
            client.close()
            raise
        return client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def mark(self, event: Event, /, **fields: Any) -> None:
        """Send a marker, and wait until it is taken. Raises `MarkerRefused` or `Unreachable`."""
        self._send(fields | {"event": event})

    @contextmanager
    def trial(self, name: str | int | None = None, /, **fields: Any) -> Iterator[dict[str, Any]]:
        """Mark a block as a trial, not completed if it raises. The dict gives its end's fields."""
        results: dict[str, Any] = {}
        try:
            self.mark("trial_start", **{"trial": name} | fields)  # it may be taken in part
            yield results
        except BaseException:
            with suppress(MonitorError):  # the body's own error says more
                self.mark("trial_end", **results | {"completed": False})
            raise
        self.mark("trial_end", **results)


class AsyncClient(_Connection):
    """The same connection for asyncio, from `monitor.connect_async()`."""

    @classmethod
    @asynccontextmanager
    async def open(
        cls, address: str | None, station: str | None, ca_file: File | None, timeout_s: float
    ) -> AsyncIterator[Self]:
        client, deadline = cls(address, station, ca_file), time.monotonic() + timeout_s
        try:
            while not client._is_ready(deadline):
                await asyncio.sleep(POLL_S)
            yield client
        finally:
            await asyncio.to_thread(client.close)

    async def mark(self, event: Event, /, **fields: Any) -> None:
        """Send a marker, and wait until it is taken. Raises `MarkerRefused` or `Unreachable`."""
        await asyncio.to_thread(self._send, fields | {"event": event})

    @asynccontextmanager
    async def trial(
        self, name: str | int | None = None, /, **fields: Any
    ) -> AsyncIterator[dict[str, Any]]:
        """Mark a block as a trial, not completed if it raises or is cancelled."""
        results: dict[str, Any] = {}
        try:
            await self.mark("trial_start", **{"trial": name} | fields)
            yield results
        except BaseException:
            with suppress(MonitorError):
                await self.mark("trial_end", **results | {"completed": False})
            raise
        await self.mark("trial_end", **results)


def _open_link(
    address: str | None, station: str | None, ca_file: File | None, inbox: Inbox
) -> Link:
    if address is not None:
        address = _checked(address)
        if address.startswith("mqtt"):
            from monitor.outputs.client.broker import BrokerLink

            ca_path = Path(ca_file) if ca_file else None
            return BrokerLink(address, station or "default", ca_path, inbox)
    from monitor.outputs.client.web import WebLink

    return WebLink(address, station, inbox)


def _checked(address: str) -> str:
    """An address as it is copied from the terminal, or typed without its `http://`."""
    text = str(address).partition(",")[0].strip()
    with suppress(ValueError):
        url = urlsplit(text if "://" in text else f"http://{text}")
        if url.scheme in SCHEMES and url.hostname and url.port != 0 and not text.isdecimal():
            return url.geturl()
    raise MonitorError(
        "That is not a monitor's address.",
        "Give one that it prints, such as http://127.0.0.1:8000 or mqtt://127.0.0.1:1883.",
    )


def _check_kinds(*kinds: str) -> None:
    for kind in set(kinds) - set(get_args(Kind)):
        raise MonitorError(f'No estimate is called "{kind}".', f"Use {', '.join(get_args(Kind))}.")


def _plain(value: Any) -> Any:
    """A path or a numpy value as JSON holds it."""
    if isinstance(value, PathLike):
        return fspath(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)
