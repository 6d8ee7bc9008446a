"""Keeping a device connected: what all bridges do when a link fails."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Protocol

from monitor.errors import MonitorError

log = logging.getLogger(__name__)

RETRY_S = 1.0


class LinkError(MonitorError):
    """The device is out of reach for now. The text names the cause and the fix."""


class Bridge(Protocol):
    async def stream(self, connected: Callable[[str], None]) -> None:
        """Connect, call `connected` with the device's name, and send samples until a LinkError."""


async def keep_connected(bridge: Bridge, wait_s: float) -> None:
    """Stream until cancelled. A device that never answers within `wait_s` is an error.

    One that has answered once is waited for as long as it takes.
    """
    give_up_at = time.monotonic() + wait_s
    told = ""

    def connected(device: str) -> None:
        nonlocal give_up_at, told
        give_up_at, told = float("inf"), ""
        log.info("Connected to %s.", device)

    while True:
        try:
            await bridge.stream(connected)
        except LinkError as error:
            if time.monotonic() >= give_up_at:
                raise
            if str(error) != told:
                told = str(error)
                log.warning("%s Trying again.", told)
        await asyncio.sleep(RETRY_S)
