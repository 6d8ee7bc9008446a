"""`bridge e4`: an Empatica E4, directly over Bluetooth."""

import logging
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TextIO

from monitor.errors import MonitorError
from monitor.inputs.bridges import ble
from monitor.inputs.bridges.e4 import packets
from monitor.inputs.bridges.e4.decoder import STREAMS, E4Decoder
from monitor.inputs.bridges.outlets import Outlets

log = logging.getLogger(__name__)

LOG_FORMAT_VERSION = 1
TELL_LOSS_EVERY_S = 60.0


def open_packet_log(path: Path) -> TextIO:
    """A new file for raw packets. Like a recording, it is private and never overwritten."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise MonitorError(f"{path} exists already. Name a new file for the packets.") from None
    packet_log = os.fdopen(descriptor, "w", buffering=1, encoding="ascii")
    packet_log.write(f"# Empatica E4 packets, format version {LOG_FORMAT_VERSION}\n")
    packet_log.write("lsl_s,characteristic,hex\n")
    return packet_log


class E4Bridge:
    def __init__(self, address: str | None, outlets: Outlets, packet_log: TextIO | None) -> None:
        self._address, self._outlets, self._packet_log = address, outlets, packet_log
        self._decoder = E4Decoder()
        self._told_lost, self._told_at = 0, float("-inf")

    async def stream(self, connected: Callable[[str], None]) -> None:
        device = await ble.find(ble.E4, self._address)
        self._address = device.address  # after a drop, no other band will do
        async with ble.connect(ble.E4, device) as link:
            if not (link.has(packets.COMMANDS) and link.has(packets.BVP)):
                raise MonitorError(
                    f"The device at {device.address} is not an Empatica E4. "
                    "`affect-monitor bridge scan` lists the bands in range."
                )
            self._decoder.restart()
            self._outlets.announce(device.address, STREAMS)
            for characteristic in (*packets.SIGNALS, packets.BUTTON, packets.BATTERY):
                if link.has(characteristic):
                    await link.listen(characteristic, partial(self._take, characteristic))
                else:
                    log.warning("This band lacks the characteristic %s.", characteristic)
            try:
                await link.write(packets.COMMANDS, packets.start_command(time.time()))
                connected(link.name)
                await link.until_lost()
            finally:
                await link.say_goodbye(packets.COMMANDS, packets.STOP)
                log.info(self._tally())

    def _take(self, characteristic: str, packet: bytes, arrival: float) -> None:
        if self._packet_log:
            self._packet_log.write(f"{arrival:.6f},{characteristic},{packet.hex()}\n")
        self._outlets.send(self._decoder.feed(characteristic, packet, arrival))
        lost = self._decoder.tally["lost"]
        if lost > self._told_lost and arrival - self._told_at > TELL_LOSS_EVERY_S:
            self._told_lost, self._told_at = lost, arrival
            log.warning("%s Bring the band nearer to the adapter.", self._tally())

    def _tally(self) -> str:
        tally = self._decoder.tally
        counts = ", ".join(f"{tally[fate]} {fate}" for fate in ("received", "lost", "unreadable"))
        return f"Packets so far: {counts}."
