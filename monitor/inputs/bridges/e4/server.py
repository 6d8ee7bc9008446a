"""`bridge e4-server`: an E4 through Empatica's retired streaming server, where one still runs."""

import asyncio
import logging
from collections.abc import Callable

from monitor.errors import MonitorError
from monitor.inputs.bridges import tcp
from monitor.inputs.bridges.e4.lines import STREAMS, E4LineDecoder
from monitor.inputs.bridges.link import LinkError
from monitor.inputs.bridges.outlets import Outlets

log = logging.getLogger(__name__)

PROGRAM = "the E4 streaming server"
PORT = 28000
SUBSCRIPTIONS = ("bvp", "gsr", "tmp", "acc", "ibi", "tag", "bat")
REPLY_S = 10.0


def listed_devices(reply: str) -> list[str]:
    """The ids in `R device_list 2 | 9ff167 Empatica_E4 | 7a3166 Empatica_E4`."""
    return [words[0] for entry in reply.split("|")[1:] if (words := entry.split())]


class E4ServerBridge:
    def __init__(self, host: str, port: int | None, device: str | None, outlets: Outlets) -> None:
        self._host, self._port, self._device, self._outlets = host, port or PORT, device, outlets
        self._decoder = E4LineDecoder()

    async def stream(self, connected: Callable[[str], None]) -> None:
        async with tcp.connect(PROGRAM, self._host, self._port) as link:
            self._device = device = await self._choose(link)
            self._decoder = E4LineDecoder()
            if "ERR" in (reply := await self._ask(link, f"device_connect {device}")):
                raise LinkError(f"The server would not connect to band {device}: {reply}.")
            self._outlets.announce(device, STREAMS)
            await self._ask(link, "pause ON")
            for name in SUBSCRIPTIONS:
                if "ERR" in (reply := await self._ask(link, f"device_subscribe {name} ON")):
                    log.warning("The server will not send %s: %s.", name, reply)
            await self._ask(link, "pause OFF")
            connected(f"band {device} through {link.name}")
            while True:
                for notice in await self._replies(link):
                    log.warning("The server says: %s.", notice)

    async def _choose(self, link: tcp.LineLink) -> str:
        devices = listed_devices(await self._ask(link, "device_list"))
        if self._device is None and len(devices) > 1:
            raise MonitorError(
                f"The server has the bands {', '.join(devices)}. Choose one with --device, "
                "or with `device` under [[bridges]]."
            )
        for device in devices:
            if self._device is None or self._device.lower() == device.lower():
                return device
        raise LinkError(
            f"The server has no band{f' {self._device}' if self._device else ''}. "
            "Turn the band on, and connect it in the server's window."
        )

    async def _ask(self, link: tcp.LineLink, command: str) -> str:
        link.send(command)
        try:
            async with asyncio.timeout(REPLY_S):
                while True:
                    for reply in await self._replies(link):
                        if reply.split()[:1] == command.split()[:1]:
                            return reply
        except TimeoutError:
            raise LinkError(f"No reply to {command} came from {link.name}.") from None

    async def _replies(self, link: tcp.LineLink) -> list[str]:
        """Read on, sending whatever data comes between the replies."""
        lines, arrival = await link.receive()
        self._outlets.send(self._decoder.feed(lines, arrival))
        return [line[2:].strip() for line in lines if line.startswith("R ")]
