"""The address of the computer that sends a stream, which liblsl knows but does not tell."""

import socket
from contextlib import suppress

from monitor.inputs.liblsl import DISCOVERY_PORT

WAIT_S = 1.0
_EVERYONE = ("255.255.255.255", "224.0.0.1", "239.255.172.215")  # as liblsl asks by default


def ask_network_for_address(uid: str) -> str | None:
    """Ask for one stream as liblsl would, and see where the answer comes from."""
    with socket.socket(type=socket.SOCK_DGRAM) as udp, suppress(OSError):
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        udp.settimeout(WAIT_S)
        udp.bind(("", 0))
        question = f"LSL:shortinfo\r\nuid='{uid}'\r\n{udp.getsockname()[1]} 1\r\n".encode()
        for group in _EVERYONE:
            with suppress(OSError):
                udp.sendto(question, (group, DISCOVERY_PORT))
        return str(udp.recvfrom(65_536)[1][0])
    return None
