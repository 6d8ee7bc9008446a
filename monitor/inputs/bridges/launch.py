"""From a bridge's settings to a bridge that runs until it is cancelled."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import TextIO

from monitor.config.bridges import BridgeSetting
from monitor.inputs.bridges.link import Bridge, keep_connected
from monitor.inputs.bridges.outlets import Outlets
from monitor.inputs.sinks import LslSink, PipeSink, Sink


async def run_bridge(
    setting: BridgeSetting, *, pipe: bool, wait_s: float, packet_log: Path | None = None
) -> None:
    with ExitStack() as stack:
        sink: Sink = PipeSink() if pipe else LslSink(setting.lan)
        stack.enter_context(closing(sink))
        log = None
        if packet_log:
            from monitor.inputs.bridges.e4.bluetooth import open_packet_log

            log = stack.enter_context(open_packet_log(packet_log))
        await keep_connected(_bridge(setting, Outlets(sink), log), wait_s)


def _bridge(setting: BridgeSetting, outlets: Outlets, packet_log: TextIO | None) -> Bridge:
    # Imported here, so that the TCP bridges do not load bleak.
    match setting.kind:
        case "e4":
            from monitor.inputs.bridges.e4.bluetooth import E4Bridge

            return E4Bridge(setting.address, outlets, packet_log)
        case "heart-rate":
            from monitor.inputs.bridges.heart_rate.bridge import HeartRateBridge

            return HeartRateBridge(setting.address, outlets)
        case "e4-server":
            from monitor.inputs.bridges.e4.server import E4ServerBridge

            return E4ServerBridge(setting.host, setting.port, setting.device, outlets)
        case "gazepoint":
            from monitor.inputs.bridges.gazepoint.bridge import GazepointBridge

            return GazepointBridge(setting.host, setting.port, setting.biometrics, outlets)
