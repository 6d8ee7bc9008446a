"""The Empatica E4's Bluetooth packets: 20 bytes in, numbers out, and no state.

The maker never published them. The layouts are those on which three open-source projects agree
best; docs/bridges.md names them and says what is in doubt.
"""

import statistics
import struct
from typing import NamedTuple

PACKET_BYTES = 20
COMMANDS = "3e71"
BVP, MOTION, TEMPERATURE, EDA, BUTTON, BATTERY = "3ea1", "3ea3", "3ea6", "3ea8", "3eb2", "3eb3"
SIGNALS = (BVP, MOTION, TEMPERATURE, EDA)

# These two are the only commands that may ever be written: a lone zero byte, which looks like
# a stop, erases the recordings stored on the band.
STOP = b"\x0a"


def start_command(unix_s: float) -> bytes:
    return struct.pack("<BI", 1, int(unix_s))


COUNTS_PER_G = 64
KELVIN_PER_COUNT = 0.02
ZERO_CELSIUS_K = 273.15


class BvpPacket(NamedTuple):
    counter: int  # 1 to 63
    green_deltas: list[int]
    red_deltas: list[int]


class EdaPacket(NamedTuple):
    counter: int  # 1 to 255
    fast: list[int]  # the reading; it falls as conductance rises
    slow: list[int]  # the amplifier's offset, which moves to keep the reading in range


def _fields(packet: bytes, width: int, count: int) -> list[int]:
    """The packet's leading `count` unsigned fields of `width` bits, high bits first."""
    bits, size = int.from_bytes(packet, "big"), 8 * len(packet)
    return [bits >> (size - width * n) & (1 << width) - 1 for n in range(1, count + 1)]


def decode_bvp(packet: bytes) -> BvpPacket:
    deltas = [field - 128 if field >= 64 else field for field in _fields(packet, 7, 22)]
    return BvpPacket(packet[19] & 0x3F, deltas[0::2], deltas[1::2])


def decode_eda(packet: bytes) -> EdaPacket | None:
    """An EDA packet; None for some firmware's float layout, whose rate and counter are unknown."""
    words = _fields(packet, 12, 12)
    if packet[16:18] == b"\x00\x01" and words[9] != words[11]:
        return None
    return EdaPacket(packet[19], words[0::2], words[1::2])


def decode_motion(packet: bytes) -> tuple[int, list[float]]:
    """The counter, 1 to 255, and six times x, y and z, in g."""
    return packet[19], [count / COUNTS_PER_G for count in struct.unpack_from("18b", packet)]


def decode_temperature(packet: bytes) -> tuple[int, list[float]]:
    """The counter, and eight readings in °C."""
    counts = struct.unpack_from("<8H", packet)
    celsius = [round(KELVIN_PER_COUNT * count - ZERO_CELSIUS_K, 2) for count in counts]
    return int.from_bytes(packet[16:20], "big"), celsius


def decode_button(packet: bytes) -> int | None:
    """The index of the BVP sample at the press; None if the packet tells of something else."""
    return int.from_bytes(packet[1:5], "little") if len(packet) >= 5 and packet[0] == 1 else None


def decode_battery(packet: bytes) -> float:
    """The battery in raw counts, about 990 when full. No curve to a percentage is known."""
    return statistics.median(_fields(packet, 10, 14))
