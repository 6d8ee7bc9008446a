"""Small AcqKnowledge files of any revision, since the public samples are all of one release."""

import struct
import zlib

import numpy as np

# Name, divider and samples. The fastest channel goes on after the others have ended.
CHANNELS = (
    ("Tür", 1, np.linspace(-1, 1, 43)),
    ("slow", 8, np.arange(5, dtype=np.int16) * -300),
    ("half", 2, np.arange(19, dtype=np.int16) * 700),
)
MARKERS = ((0, "Segment 1"), (17, "Größe"))


def acq(revision, order, compressed=False, gap=0):
    old = revision < 61
    encoding = "latin-1" if old else "utf-8"
    channels = CHANNELS if revision >= 38 else [(n, 1, v[:5]) for n, _, v in CHANNELS]

    def section(size, *fields):
        data = bytearray(size)
        for place, kind, value in fields:
            struct.pack_into(order + kind, data, place, value)
        return bytes(data)

    size = 13104 if old else 2400
    flags = [(1936 if old else 972, "i", compressed), (2398, "h", revision >= 124)]
    data = section(size, (2, "i", revision), (6, "i", size), (10, "h", 3), (16, "d", 4.0), *flags)
    data += section(40, (0, "i", 40)) * (revision >= 124)
    for name, divider, values in channels:
        texts = (6, "40s", name.encode(encoding)), (68, "20s", b"Volts")
        scale = (88, "i", len(values)), (92, "d", 0.25), (100, "d", 3.0)
        data += section(262, (0, "i", 262), *texts, *scale, (250 if old else 152, "h", divider))
    data += section(8, (0, "h" if old else "i", 8)) + b"\xff" * gap
    for *_, values in channels:
        data += struct.pack(order + "hh", *((8, 1) if values.dtype == float else (2, 2)))
    if not compressed:
        return data + _interleaved(channels, order) + _markers(section, revision, encoding)
    data += _markers(section, revision, encoding)
    data += section(38 if old else 58 if revision >= 108 else 52)
    for *_, values in channels:
        packed = zlib.compress(values.tobytes())
        sizes = (44, "i", 2), (48, "i", 1), (52, "i", values.nbytes), (56, "i", len(packed))
        data += section(63, *sizes) + packed
    return data


def _interleaved(channels, order):
    turns = [
        (number * divider, index, struct.pack(order + values.dtype.char, value))
        for index, (_, divider, values) in enumerate(channels)
        for number, value in enumerate(values)
    ]
    return b"".join(stored for *_, stored in sorted(turns))


def _markers(section, revision, encoding):
    """With the journal that follows them."""
    old, added = revision < 61, 8 * (revision >= 121) + 8 * (revision >= 128)
    data = section(8 if old else 25 + added, (4, "i", len(MARKERS) + (not old)))
    for sample, text in MARKERS:
        stored = text.encode(encoding) + b"\0"
        head = 16 + added if not old else 12 if revision >= 36 else 10
        length = (head - 2, "h", len(stored) - (head == 12))
        data += section(head, (0, "i", sample), length) + stored
    if old:
        colours = bytes(84) + section(28, (4, "i", 1)) * len(MARKERS)
        return data + colours * (revision == 45) + b"\x44\x33\x22\x11" + section(99, (2, "i", 93))
    return data + section(4, (0, "i", 4))
