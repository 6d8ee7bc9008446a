"""Finding a Bluetooth device and holding a link to it, through bleak."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple

from bleak import BleakClient, BleakScanner
from bleak.backends.device import BLEDevice
from bleak.backends.scanner import AdvertisementData
from bleak.exc import BleakError
from bleak.uuids import normalize_uuid_str

from monitor.errors import MonitorError
from monitor.inputs.bridges.link import LinkError
from monitor.inputs.liblsl import load_pylsl

SCAN_S = 3.0  # several advertising intervals, so that a second device in range is noticed
CONNECT_S = 20.0
SILENCE_S = 8.0  # both kinds of device send at least once a second
WATCH_S = 0.2
PARTING_S = 0.5
HEART_RATE_SERVICE = "180d"
_FAILURES = (BleakError, OSError, EOFError)  # a timeout is an OSError


class DeviceType(NamedTuple):
    bridge: str
    noun: str
    advice: str
    matches: Callable[[AdvertisementData], bool]


E4 = DeviceType(
    "e4",
    "E4 band",
    "Press its button for two seconds, and close any app that holds it.",
    lambda advert: "empatica e4" in (advert.local_name or "").lower(),
)
STRAP = DeviceType(
    "heart-rate",
    "heart-rate strap",
    "Wet its electrodes and put it on, and close any app that holds it.",
    lambda advert: normalize_uuid_str(HEART_RATE_SERVICE) in advert.service_uuids,
)


def _no_bluetooth(error: Exception) -> MonitorError:
    cause = error.strerror if isinstance(error, OSError) else next(iter(error.args), "")
    return LinkError(
        f"Bluetooth is not available ({cause}). Turn it on, or plug in an adapter; "
        "on Linux, start the bluetooth service."
    )


async def scan() -> list[tuple[BLEDevice, AdvertisementData]]:
    """Every device in range, nearest first."""
    try:
        found = await BleakScanner.discover(SCAN_S, return_adv=True)
    except _FAILURES as error:
        raise _no_bluetooth(error) from None
    return sorted(found.values(), key=lambda pair: -pair[1].rssi)


async def find(kind: DeviceType, address: str | None) -> BLEDevice:
    """The device at `address` or, given none, the only one of its kind in range."""
    if address:
        try:
            device = await BleakScanner.find_device_by_address(address, timeout=SCAN_S)
        except _FAILURES as error:
            raise _no_bluetooth(error) from None
        if device is None:
            raise LinkError(f"The {kind.noun} at {address} is not in range. {kind.advice}")
        return device
    devices = [device for device, advert in await scan() if kind.matches(advert)]
    if not devices:
        raise LinkError(f"No {kind.noun} is in range. {kind.advice}")
    if len(devices) > 1:
        raise MonitorError(
            f"More than one {kind.noun} is in range; nearest first: "
            f"{', '.join(device.address for device in devices)}. Choose one with --address."
        )
    return devices[0]


class Link:
    """An open connection. Characteristics go by their short UUIDs."""

    def __init__(self, client: BleakClient, name: str) -> None:
        self._client, self.name = client, name
        self._clock = load_pylsl().local_clock
        self._heard_at = self._clock()
        self._fault: Exception | None = None

    def has(self, characteristic: str) -> bool:
        return self._client.services.get_characteristic(characteristic) is not None

    async def listen(self, characteristic: str, take: Callable[[bytes, float], None]) -> None:
        """Hand each packet to `take`, with its arrival time on the LSL clock."""

        def notified(_: Any, packet: bytearray) -> None:
            self._heard_at = self._clock()
            try:
                take(bytes(packet), self._heard_at)
            except Exception as fault:  # bleak would swallow it, and samples would be lost unseen
                self._fault = fault

        await self._client.start_notify(characteristic, notified)

    async def write(self, characteristic: str, command: bytes) -> None:
        target = self._client.services.get_characteristic(characteristic)
        acknowledged = target is not None and "write" in target.properties
        await self._client.write_gatt_char(characteristic, command, response=acknowledged)

    async def say_goodbye(self, characteristic: str, command: bytes) -> None:
        with suppress(*_FAILURES):
            await asyncio.wait_for(self.write(characteristic, command), PARTING_S)

    async def until_lost(self) -> None:
        """Wait until the link drops or falls silent, and then raise LinkError."""
        self._heard_at = self._clock()
        while self._client.is_connected:
            if self._fault:
                raise MonitorError(f"Could not pass on a packet of {self.name}: {self._fault}")
            if self._clock() - self._heard_at > SILENCE_S:
                raise LinkError(f"Nothing has come from {self.name} for {SILENCE_S:.0f} s.")
            await asyncio.sleep(WATCH_S)
        raise LinkError(f"The link to {self.name} dropped.")


@asynccontextmanager
async def connect(kind: DeviceType, device: BLEDevice) -> AsyncIterator[Link]:
    name = f"the {kind.noun} at {device.address}"
    client = BleakClient(device, timeout=CONNECT_S)
    try:
        await client.connect()
        yield Link(client, name)
    except _FAILURES as error:
        cause = str(error) or "no answer"
        raise LinkError(f"The link to {name} failed ({cause}). {kind.advice}") from None
    finally:
        with suppress(*_FAILURES):
            await asyncio.wait_for(client.disconnect(), PARTING_S)
