"""`bridge heart-rate`: any strap with the standard Bluetooth heart-rate service."""

from collections.abc import Callable

from monitor.errors import MonitorError
from monitor.inputs.bridges import ble
from monitor.inputs.bridges.heart_rate.decoder import STREAMS, HeartRateDecoder
from monitor.inputs.bridges.outlets import Outlets

MEASUREMENT = "2a37"


class HeartRateBridge:
    def __init__(self, address: str | None, outlets: Outlets) -> None:
        self._address, self._outlets = address, outlets

    async def stream(self, connected: Callable[[str], None]) -> None:
        device = await ble.find(ble.STRAP, self._address)
        self._address = device.address  # after a drop, no other strap will do
        async with ble.connect(ble.STRAP, device) as link:
            if not link.has(MEASUREMENT):
                raise MonitorError(
                    f"The device at {device.address} has no heart-rate service. "
                    "`affect-monitor bridge scan` lists the straps in range."
                )
            decoder = HeartRateDecoder()
            self._outlets.announce(device.address, STREAMS)
            await link.listen(
                MEASUREMENT, lambda packet, at: self._outlets.send(decoder.feed(packet, at))
            )
            connected(link.name)
            await link.until_lost()
