"""OSC over UDP: one bundle per message, with an address per field."""

import socket
from contextlib import suppress

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder
from pythonosc.udp_client import UDPClient

from monitor.contract.messages import Message, topic
from monitor.errors import MonitorError


class OscOutput:
    def __init__(self, address: str) -> None:
        host, _, port = address.rpartition(":")
        if not (host and port.isdecimal() and 0 < int(port) < 2**16):
            raise MonitorError(f'"{address}" is no OSC address. Write HOST:PORT.')
        try:
            # Looked up once: a name would be looked up again for every packet.
            self._client = UDPClient(socket.gethostbyname(host), int(port))
        except OSError as error:
            raise MonitorError(f"Cannot find the OSC host {host}: {error.strerror}.") from None

    def __call__(self, message: Message, payload: bytes) -> None:
        bundle = OscBundleBuilder(IMMEDIATELY)
        prefix = "/" + topic(message["station"], message["kind"])
        for field, value in message.items():
            if field not in ("kind", "station"):
                part = OscMessageBuilder(f"{prefix}/{field}")
                if field == "unix":
                    part.add_arg(value, OscMessageBuilder.ARG_TYPE_DOUBLE)
                else:
                    part.add_arg(",".join(value) if isinstance(value, list) else value)
                bundle.add_content(part.build())
        with suppress(OSError):  # nobody listening is no fault
            self._client.send(bundle.build())
