"""Everything that messages leave by, but the web server: the broker, OSC and LSL."""

import asyncio
import errno
import socket
import sys
from collections.abc import Callable
from typing import IO, Any

from monitor.config.study import Study
from monitor.contract.messages import Message, Source
from monitor.errors import MonitorError
from monitor.inputs.pipe import end_child, start_child
from monitor.inputs.watchdog import Watchdog
from monitor.outputs.hub import Hub
from monitor.outputs.mqtt.address import broker_address
from monitor.outputs.mqtt.client import MqttOutput

BROKER_END_S = 0.2  # to pass on our goodbye
ANSWER_S = 0.1  # a listener on this machine accepts at once; Windows takes seconds to refuse
_LOOPBACK_FOR_ALL = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


def listen(host: str, port: int, what: str, remedy: str) -> socket.socket:
    """Take a port, or say who might have it and what to do."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        if port:
            socket.create_server((host, port), family=family).close()  # so `host` is this machine
            if _answers(host, port):
                raise OSError(errno.EADDRINUSE, "Address already in use")
        return socket.create_server((host, port), family=family)
    except OSError as error:
        why = (error.strerror or str(error)).partition(" (while")[0]
        raise MonitorError(f"{what} cannot use port {port} on {host}: {why}.", remedy) from None


def _answers(host: str, port: int) -> bool:
    """Whether a program listens there.

    Windows and macOS let us bind one address beside a listener on all, and give us its clients.
    """
    try:
        socket.create_connection((_LOOPBACK_FOR_ALL.get(host, host), port), ANSWER_S).close()
    except OSError:
        return False
    return True


def _hear(answers: IO[bytes], watchdog: Watchdog) -> None:
    """Pass on the broker's answers to pings, until it ends."""
    watchdog.answered()
    with answers:
        for _ in answers:
            watchdog.answered()


class Publisher:
    """Runs the outputs. Making one checks settings and ports; `run` serves until cancelled."""

    def __init__(
        self, study: Study, feed: Hub, source: Source, on_context: Callable[[str], None]
    ) -> None:
        self._embedded = study.mqtt.url is None
        settings = study.mqtt
        if self._embedded:
            # Whatever holds the port may be another lab's broker, so we never just publish to it.
            remedy = (
                f"If that is a broker that you want to use, add --mqtt mqtt://127.0.0.1:"
                f"{settings.embedded_port}; otherwise choose another port with --broker-port."
            )
            with listen("127.0.0.1", settings.embedded_port, "The embedded broker", remedy) as free:
                settings = settings.model_copy(update={"embedded_port": free.getsockname()[1]})
        self.offline: Message = {
            "kind": "status",
            "station": study.station,
            "source": source,
            "online": False,
        }
        self.mqtt = MqttOutput(broker_address(settings), feed, self.offline, on_context)
        if study.outputs.osc:
            from monitor.outputs.osc import OscOutput

            feed.listeners.append(OscOutput(study.outputs.osc))
        if study.outputs.lsl:
            from monitor.outputs.lsl_outlet import LslOutput

            feed.listeners.append(LslOutput(study.station))

    async def run(self) -> None:
        if not self._embedded:
            await self.mqtt.run()
        while True:
            await self._run_with_broker()
            await asyncio.sleep(1.0)
            while await asyncio.to_thread(_answers, "127.0.0.1", self.mqtt.address.port):
                await asyncio.sleep(1.0)  # another program took the port while ours was down

    async def _run_with_broker(self) -> None:
        """Run our own broker, and the client only while that holds the port."""
        command = [sys.executable, "-m", "monitor.outputs.mqtt.broker", str(self.mqtt.address.port)]
        broker = start_child(command)
        assert broker.stdout
        watchdog, client = Watchdog(broker), None
        try:
            if await asyncio.to_thread(broker.stdout.readline):
                client = asyncio.create_task(self.mqtt.run())
                stopped = asyncio.ensure_future(asyncio.to_thread(_hear, broker.stdout, watchdog))
                either: list[asyncio.Future[Any]] = [client, stopped]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                if client.done():
                    client.result()
        finally:
            if client:
                client.cancel()
                await asyncio.wait([client])
            await asyncio.to_thread(end_child, broker, BROKER_END_S)
        # Only now, so that the client's guess at the cause does not stand.
        how = "froze" if watchdog.killed else "stopped"
        self.mqtt.complain(f"The embedded broker {how}, and is started again.")
