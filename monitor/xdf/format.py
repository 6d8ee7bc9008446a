"""The constants of XDF 1.0, and our limits on it.

A file is `MAGIC` and then chunks: a length, a 16-bit tag and a body. Numbers are little-endian.
"""

import mmap
from typing import Any, TypeAlias

import numpy as np

Buffer: TypeAlias = bytes | bytearray | mmap.mmap

MAGIC = b"XDF:"
FILE_HEADER, STREAM_HEADER, SAMPLES, CLOCK_OFFSET, BOUNDARY, STREAM_FOOTER = range(1, 7)
BOUNDARY_BYTES = bytes.fromhex("43a546dccbf5410fb30ed5467383cbe4")

DTYPES: dict[str, np.dtype[Any]] = {
    "int8": np.dtype("<i1"),
    "int16": np.dtype("<i2"),
    "int32": np.dtype("<i4"),
    "int64": np.dtype("<i8"),
    "float32": np.dtype("<f4"),
    "double64": np.dtype("<f8"),
}
STRING = "string"

MAX_HEADER_BYTES = 8_000_000  # a described channel takes about 300 bytes
MAX_CHANNELS = 1_000_000  # some labs send video frames as channels
MAX_STREAMS = 1000
MAX_CHUNK_BYTES = 256_000_000


class DamageError(ValueError):
    """These bytes are not what XDF allows here. Its text completes "the chunk ..."."""


def varlen(number: int) -> bytes:
    width = 1 if number < 2**8 else 4 if number < 2**32 else 8
    return bytes([width]) + number.to_bytes(width, "little")


def read_varlen(data: Buffer, at: int) -> tuple[int, int]:
    """Give the number at `at` and where it ends, which is past `data` if that is cut short."""
    width = data[at] if at < len(data) else 1
    if width not in (1, 4, 8):
        raise DamageError("has no valid length")
    end = at + 1 + width
    return int.from_bytes(data[at + 1 : end], "little"), end
