"""An imitation BlueZ on a private D-Bus, so that unmodified bridges run through real bleak."""

import asyncio
import subprocess
import threading
from dataclasses import dataclass, field

from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus

ADAPTER = "/org/bluez/hci0"
DEVICE, SERVICE, CHARACTERISTIC = (
    f"org.bluez.{name}1" for name in ("Device", "GattService", "GattCharacteristic")
)
BUS_CONFIG = """<busconfig><listen>unix:dir={folder}</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""


def uuid(short):
    return f"0000{short}-0000-1000-8000-00805f9b34fb"


@dataclass
class Peripheral:
    address: str
    name: str
    services: dict  # short UUID: its characteristics' short UUIDs
    packets: list  # (seconds, characteristic, packet), sent from the start after each connection
    speed: float = 1.0
    in_range: bool = True
    written: list = field(default_factory=list)
    subscribed: set = field(default_factory=set)
    connections: int = 0
    sending: asyncio.Task | None = None

    @property
    def path(self):
        return f"{ADAPTER}/dev_{self.address.replace(':', '_')}"

    def paths(self):
        """Each characteristic's object path, by short UUID."""
        return {
            short: f"{self.path}/service{service}/char{short}"
            for service, shorts in self.services.items()
            for short in shorts
        }


def band(packets, address="00:07:80:00:00:01", **options):
    services = {
        "3e70": ["3e71"],
        "3ea0": ["3ea1", "3ea3", "3ea6", "3ea8"],
        "3eb0": ["3eb2", "3eb3"],
    }
    return Peripheral(address, "Empatica E4", services, packets, **options)


def strap(packets, address="A0:9E:1A:00:00:01", **options):
    return Peripheral(address, "Polar H10 0001", {"180d": ["2a37"]}, packets, **options)


def _objects_of(device):
    properties = {
        "Address": Variant("s", device.address),
        "Name": Variant("s", device.name),
        "Alias": Variant("s", device.name),
        "Adapter": Variant("o", ADAPTER),
        "UUIDs": Variant("as", [uuid(short) for short in device.services]),
        **dict.fromkeys(("Connected", "ServicesResolved", "Paired"), Variant("b", False)),
    }
    yield device.path, {DEVICE: properties}
    for short in device.services:
        properties = {"UUID": Variant("s", uuid(short)), "Device": Variant("o", device.path)}
        yield f"{device.path}/service{short}", {SERVICE: properties}
    for short, path in device.paths().items():
        properties = {
            "UUID": Variant("s", uuid(short)),
            "Service": Variant("o", path.rpartition("/")[0]),
            "Flags": Variant("as", ["write" if short == "3e71" else "notify"]),
            "Value": Variant("ay", b""),
        }
        yield path, {CHARACTERISTIC: properties}


class BlueZ:
    """Programs find it through the variable DBUS_SYSTEM_BUS_ADDRESS, set to `address`."""

    def __init__(self, folder):
        self.devices = []
        config = folder / "bus.conf"
        config.write_text(BUS_CONFIG.format(folder=folder))
        command = ["dbus-daemon", "--nofork", "--print-address", f"--config-file={config}"]
        self._daemon = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.address = self._daemon.stdout.readline().strip()
        self._stop, ready = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(ready)))
        self._thread.start()
        assert ready.wait(30)

    def close(self):
        self._stop.set()
        self._thread.join()
        self._daemon.terminate()
        self._daemon.communicate()

    def drop(self, device):
        self._loop.call_soon_threadsafe(self._set_link, device, False)

    async def _serve(self, ready):
        self._loop, self._scans = asyncio.get_running_loop(), 0
        self._bus = await MessageBus(bus_address=self.address).connect()
        self._bus.add_message_handler(self._answer)
        await self._bus.request_name("org.bluez")
        ready.set()
        while not self._stop.is_set():
            for n, device in enumerate(self.devices):
                if self._scans and device.in_range:
                    self._changed(device.path, DEVICE, RSSI=Variant("n", -70 + 10 * n))
            await asyncio.sleep(0.05)
        self._bus.disconnect()

    def _changed(self, path, interface, **properties):
        signal = path, "org.freedesktop.DBus.Properties", "PropertiesChanged", "sa{sv}as"
        self._bus.send(Message.new_signal(*signal, [interface, properties, []]))

    def _answer(self, call):
        if call.message_type != MessageType.METHOD_CALL:
            return None
        if call.member == "GetManagedObjects":
            adapter = {
                "Address": Variant("s", "00:00:00:00:00:01"),
                "Powered": Variant("b", True),
                "Roles": Variant("as", ["central"]),
            }
            objects = dict(pair for device in self.devices for pair in _objects_of(device))
            objects[ADAPTER] = {"org.bluez.Adapter1": adapter}
            return Message.new_method_return(call, "a{oa{sa{sv}}}", [objects])
        self._scans += {"StartDiscovery": 1, "StopDiscovery": -1}.get(call.member, 0)
        for device in self.devices:
            if call.path.startswith(device.path):
                self._act(device, call)
        return Message.new_method_return(call)

    def _act(self, device, call):
        starts = False
        if call.member in ("Connect", "Disconnect"):
            self._set_link(device, call.member == "Connect")
        elif call.member == "StartNotify":
            device.subscribed.add(call.path[-4:])
            starts = "3e70" not in device.services
        elif call.member == "WriteValue":
            device.written.append(bytes(call.body[0]))
            starts = len(call.body[0]) == 5 and call.body[0][0] == 1
        if starts:
            device.sending = asyncio.create_task(self._send(device))

    def _set_link(self, device, up):
        device.connections += up
        device.subscribed.clear()
        if device.sending:
            device.sending.cancel()
        state = Variant("b", up)
        self._changed(device.path, DEVICE, Connected=state, ServicesResolved=state)

    async def _send(self, device):
        began, paths = self._loop.time() + 0.05, device.paths()
        for seconds, short, packet in device.packets:
            await asyncio.sleep(began + seconds / device.speed - self._loop.time())
            if short in device.subscribed:
                self._changed(paths[short], CHARACTERISTIC, Value=Variant("ay", packet))
