"""XDF chunks as bytes. Every sample is written with its stamp."""

import struct
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from monitor.contract.streams import ClockOffset, StreamInfo
from monitor.xdf import format as xdf
from monitor.xdf.header import fields_xml, header_xml


def file_header(fields: Mapping[str, str]) -> bytes:
    """How a file begins. Keys become XML tags."""
    return xdf.MAGIC + _chunk(xdf.FILE_HEADER, fields_xml({"version": "1.0", **fields}).encode())


def stream_header(info: StreamInfo) -> bytes:
    xml = info.xml or header_xml(info)
    return _chunk(xdf.STREAM_HEADER, struct.pack("<I", info.id), xml.encode(errors="replace"))


def samples_chunk(info: StreamInfo, stamps: ArrayLike, values: ArrayLike) -> bytes:
    """A chunk of `values`, samples by channels; a string stream's may be `str` or `bytes`."""
    stamps = np.asarray(stamps, dtype=np.float64)
    shape = (len(stamps), len(info.labels))
    if info.format == xdf.STRING:
        rows = np.asarray(values, dtype=object).reshape(shape)
        body = b"".join(
            struct.pack("<Bd", 8, stamp) + b"".join(map(_string, row))
            for stamp, row in zip(stamps.tolist(), rows.tolist(), strict=True)
        )
    else:
        layout = [("flag", "u1"), ("stamp", "<f8"), ("values", xdf.DTYPES[info.format], shape[1:])]
        records = np.empty(len(stamps), layout)
        records["flag"], records["stamp"], records["values"] = 8, stamps, np.reshape(values, shape)
        body = records.tobytes()
    return _chunk(xdf.SAMPLES, struct.pack("<I", info.id), xdf.varlen(len(stamps)), body)


def clock_offset_chunk(offset: ClockOffset) -> bytes:
    return _chunk(xdf.CLOCK_OFFSET, struct.pack("<Idd", *offset))


def boundary_chunk() -> bytes:
    """A mark from which a reader can go on after damage."""
    return _chunk(xdf.BOUNDARY, xdf.BOUNDARY_BYTES)


def stream_footer(id: int, first: float, last: float, count: int) -> bytes:
    fields = {
        "first_timestamp": repr(float(first)),
        "last_timestamp": repr(float(last)),
        "sample_count": str(count),
    }
    return _chunk(xdf.STREAM_FOOTER, struct.pack("<I", id), fields_xml(fields).encode())


def _string(value: str | bytes) -> bytes:
    data = value if isinstance(value, bytes) else value.encode(errors="replace")
    return xdf.varlen(len(data)) + data


def _chunk(tag: int, *parts: bytes) -> bytes:
    return b"".join((xdf.varlen(2 + sum(map(len, parts))), struct.pack("<H", tag), *parts))
