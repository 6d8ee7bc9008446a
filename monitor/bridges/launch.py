"""Running one bridge as a process of its own, until it is told to end."""

import asyncio
import signal
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TextIO

from monitor.bridges.link import Bridge, keep_connected
from monitor.bridges.outlets import Outlets
from monitor.bridges.sinks import LslSink, PipeSink, Sink
from monitor.settings.bridges import BridgeSetting


def run_bridge(
    setting: BridgeSetting, *, pipe: bool, wait_s: float, packet_log: Path | None = None
) -> None:
    with ExitStack() as stack:
        sink: Sink = PipeSink() if pipe else LslSink(setting.lan)
        stack.enter_context(closing(sink))
        log = None
        if packet_log:
            from monitor.bridges.e4 import open_packet_log

            log = stack.enter_context(open_packet_log(packet_log))
        asyncio.run(_until_told(_bridge(setting, Outlets(sink), log), wait_s))


def _bridge(setting: BridgeSetting, outlets: Outlets, packet_log: TextIO | None) -> Bridge:
    # Imported here, so that the TCP bridges do not load bleak.
    match setting.kind:
        case "e4":
            from monitor.bridges.e4 import E4Bridge

            return E4Bridge(setting.address, outlets, packet_log)
        case "heart-rate":
            from monitor.bridges.heart_rate import HeartRateBridge

            return HeartRateBridge(setting.address, outlets)
        case "e4-server":
            from monitor.bridges.e4_server import E4ServerBridge

            return E4ServerBridge(setting.host, setting.port, setting.device, outlets)
        case "gazepoint":
            from monitor.bridges.gazepoint import GazepointBridge

            return GazepointBridge(setting.host, setting.port, setting.biometrics, outlets)


async def _until_told(bridge: Bridge, wait_s: float) -> None:
    loop = asyncio.get_running_loop()
    task = asyncio.create_task(keep_connected(bridge, wait_s))

    def end() -> None:
        # Ctrl+C reaches us and `run` alike; a second cancel would cut the stop command short.
        if not task.cancelling():
            task.cancel()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(end))
    with suppress(asyncio.CancelledError):
        await task
