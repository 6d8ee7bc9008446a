"""Keeping a library's listening sockets to this machine, on Linux.

liblsl listens on every interface, and no setting changes that. So its sockets are given a packet
filter, which needs no privilege. Binding them to the loopback device would shut out recorders on
this machine too, since those ask and connect by the address of its network card.
"""

import ctypes
import os
import socket
import struct
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

_OPEN_FILES = Path("/proc/self/fd")
_SO_ATTACH_FILTER = 26

# Classic BPF, from linux/filter.h. A step is (operation, skip if true, skip if false, operand).
_LOAD, _IF_EQUAL, _KEEP_BYTES = 0x20, 0x15, 0x06
_PACKET_TYPE, _DEVICE_TYPE = 0xFFFFF004, 0xFFFFF01C
_OWN_MULTICAST, _LOOPBACK_DEVICE = 5, 772
_FROM_THIS_MACHINE = (
    (_LOAD, 0, 0, _PACKET_TYPE),
    (_IF_EQUAL, 2, 0, _OWN_MULTICAST),
    (_LOAD, 0, 0, _DEVICE_TYPE),
    (_IF_EQUAL, 0, 1, _LOOPBACK_DEVICE),
    (_KEEP_BYTES, 0, 0, 0xFFFFFFFF),
    (_KEEP_BYTES, 0, 0, 0),
)

Port = tuple[socket.SocketKind, int]


def can_confine() -> bool:
    """Whether this system has such filters, and lists a process's sockets."""
    if sys.platform != "linux" or not _OPEN_FILES.is_dir():
        return False
    try:
        with socket.socket(type=socket.SOCK_DGRAM) as trial:
            _attach_filter(trial)
    except OSError:
        return False
    return True


def confine(ports: Collection[Port]) -> None:
    """Make this process's sockets on these ports, and their connections, deaf to other machines."""
    for file in list(_OPEN_FILES.iterdir()):
        copy = None
        with suppress(OSError):  # another thread may have closed it since
            if file.is_socket():
                copy = os.dup(int(file.name))
        if copy is not None:
            _confine_copy(copy, ports)


def _confine_copy(copy: int, ports: Collection[Port]) -> None:
    try:
        found = socket.socket(fileno=copy)
    except OSError:
        os.close(copy)
        return
    with found:
        internet = found.family in (socket.AF_INET, socket.AF_INET6)
        if internet and (found.type, found.getsockname()[1]) in ports:
            _attach_filter(found)


def _attach_filter(to: socket.socket) -> None:
    steps = ctypes.create_string_buffer(
        b"".join(struct.pack("HBBI", *step) for step in _FROM_THIS_MACHINE)
    )
    program = struct.pack("HP", len(_FROM_THIS_MACHINE), ctypes.addressof(steps))
    to.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, program)
