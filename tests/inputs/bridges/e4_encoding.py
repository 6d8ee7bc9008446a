"""Signals to E4 packets: the decoders' inverse, written from the layouts and sharing no code."""

import struct

import numpy as np


def bvp_packet(counter, green, red=(0,) * 11):
    fields = [delta for pair in zip(green, red, strict=True) for delta in pair]
    bits = "".join(f"{int(delta) % 128:07b}" for delta in fields) + f"{counter:06b}"
    return int(bits, 2).to_bytes(20, "big")


def eda_packet(counter, fast, slow=(4001,) * 6):
    words = "".join(f"{int(f):03x}{int(s):03x}" for f, s in zip(fast, slow, strict=True))
    return bytes.fromhex(words) + bytes([0, counter])


def motion_packet(counter, counts):
    return np.asarray(counts).astype(np.int8).tobytes() + bytes([0, counter])


def temperature_packet(counter, celsius):
    counts = np.rint((np.asarray(celsius) + 273.15) / 0.02)
    return counts.astype("<u2").tobytes() + struct.pack(">I", counter)


def _green_deltas(bvp):
    """A strong pulse spans tens of counts, and a step is limited to what seven bits hold."""
    counts_per_unit = 12 / np.percentile(np.abs(np.diff(bvp)), 90)
    return np.clip(np.diff(np.rint(-bvp * counts_per_unit), prepend=0), -64, 63)


def _eda_words(eda_us):
    """The reading has ten bits. When it would leave them, the offset moves and recentres it."""
    fast, slow, offset, word = [], [], None, 4001
    for count in np.rint(-eda_us / 0.001281).astype(int).tolist():
        if offset is None or not 0 <= count - offset < 1024:
            offset, word = count - 512, word ^ 1
        fast.append(count - offset)
        slow.append(word)
    return np.array(fast), np.array(slow)


def _groups(values, size):
    return enumerate(values[n : n + size] for n in range(0, len(values) - size + 1, size))


def encode(bvp, eda_us, celsius, motion_counts):
    """(seconds at the packet's last sample, characteristic, packet), in order of time."""
    packets = []
    for n, green in _groups(_green_deltas(bvp), 11):
        packets.append(((11 * n + 10) / 64, "3ea1", bvp_packet(n % 63 + 1, green)))
    for n, words in _groups(np.column_stack(_eda_words(eda_us)), 6):
        packets.append(((6 * n + 5) / 4, "3ea8", eda_packet(n % 255 + 1, *words.T)))
    for n, readings in _groups(celsius, 8):
        packets.append(((8 * n + 7) / 4, "3ea6", temperature_packet(n, readings)))
    for n, counts in _groups(motion_counts, 6):
        packets.append(((6 * n + 5) / 32, "3ea3", motion_packet(n % 255 + 1, counts)))
    return sorted(packets)


def resting_wrist(seconds):
    """Packets of a pulse at 72 a minute, rising conductance, 33.01 °C and a still arm."""
    fast, slow = np.arange(seconds * 64) / 64, np.arange(seconds * 4) / 4
    bvp = np.sin(2 * np.pi * 1.2 * fast) + 0.3 * np.sin(4 * np.pi * 1.2 * fast)
    still = np.tile([0, -32, 55], (seconds * 32, 1))
    return encode(bvp, 2 + 0.01 * slow, np.full(len(slow), 33.01), still)
