"""Empatica EmbracePlus files: Avro, with a record for each half hour or so."""

import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fastavro
import numpy as np

from monitor.contract.streams import Floats, Recording, StreamInfo
from monitor.errors import MonitorError
from monitor.store.spool import Spool, marker_track

MAX_FILE_BYTES = 100_000_000  # packed or unpacked; half an hour unpacks to under 2 MB
MAX_BLOCK_BYTES = 10_000_000  # unpacked; as Python's numbers it takes up to 25 times as much
LONGEST_INTERVAL_S = 2.0  # peaks further apart have lost beats between them
_BLOCK: dict[str, Any] = {
    "type": "record",
    "name": "Block",
    "fields": [
        {"name": "count", "type": "long"},
        {"name": "data", "type": "bytes"},
        {"name": "sync", "type": {"type": "fixed", "name": "Sync", "size": 16}},
    ],
}
_CLOCK = "the band's start time and rate"
_SAMPLED = ("eda", "bvp", "temperature", "accelerometer")
_STREAMS = {
    "eda": ("EDA", ("eda_us",), "microsiemens"),
    "bvp": ("BVP", ("bvp",), "nW"),
    "temperature": ("Temperature", ("skin_temp_c",), "celsius"),
    "accelerometer": ("ACC", ("x_g", "y_g", "z_g"), "g"),
    "systolicPeaks": ("IBI", ("interval_s",), "seconds"),
    "steps": ("Steps", ("steps",), "count"),
}


def embrace_recording(path: Path) -> Recording:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise MonitorError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
    spools: dict[str, Spool] = {}
    tags_us: list[int] = []
    origin_us = 0
    try:
        for record in _records(path):
            raw = record["rawData"]
            origin_us = origin_us or max(raw[name]["timestampStart"] for name in _SAMPLED)
            for name, rate_hz, stamps, values in _signals(raw, origin_us):
                if name not in spools:
                    spools[name] = Spool(_info(name, rate_hz, record.get("deviceSn") or ""))
                spools[name].append(stamps, values)
            tags_us += raw.get("tags", {}).get("tagsTimeMicros", [])
    except (KeyError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise MonitorError(f"{path} is Avro, but not laid out as EmbracePlus's: {error}.") from None
    if not spools:
        raise MonitorError(f"{path} holds no samples.")
    tracks = [spool.track(_CLOCK) for spool in spools.values()]
    tags_s = [(tag - origin_us) / 1e6 for tag in tags_us]
    tracks.append(marker_track(len(_STREAMS) + 1, "tags", tags_s, ["tag"] * len(tags_s), _CLOCK))
    return Recording(path.stem, tracks, origin_us / 1e6)


def _records(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        try:
            _check_unpacked_size(file, path)
            file.seek(0)
            yield from fastavro.reader(file)
        except MonitorError:
            raise
        except Exception as error:  # fastavro has no error type of its own for damage
            raise MonitorError(f"{path} is cut short, damaged or not Avro: {error}.") from None


def _check_unpacked_size(file: io.BufferedReader, path: Path) -> None:
    """Refuse a block that unpacks too large, since fastavro would unpack it whole."""
    codec = fastavro.reader(file).codec
    if codec not in ("null", "deflate"):
        raise MonitorError(f"{path} is packed in a way that an EmbracePlus never uses.")
    total = 0
    while file.peek(1):
        block: Any = fastavro.schemaless_reader(file, _BLOCK)
        data = block["data"]
        if codec == "deflate":
            data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, MAX_BLOCK_BYTES + 1)
        if len(data) > MAX_BLOCK_BYTES or (total := total + len(data)) > MAX_FILE_BYTES:
            raise MonitorError(
                f"{path} would unpack to more than the limit of {MAX_FILE_BYTES:,} bytes,"
                f" or {MAX_BLOCK_BYTES:,} in one block."
            )


def _info(name: str, rate_hz: float, serial: str) -> StreamInfo:
    kind, labels, unit = _STREAMS[name]
    id, units = list(_STREAMS).index(name) + 1, (unit,) * len(labels)
    return StreamInfo(id, name, kind, labels, units, rate_hz, "double64", f"EmbracePlus{serial}")


def _signals(raw: Any, origin_us: int) -> Iterator[tuple[str, float, Floats, Floats]]:
    """A record's signals, each with a start of its own. A sensor that was off has the rate 0."""
    for name in (*_SAMPLED, "steps") if "steps" in raw else _SAMPLED:
        signal = raw[name]
        if (rate_hz := signal["samplingFrequency"]) > 0:
            values = _in_g(signal) if name == "accelerometer" else np.array(signal["values"], float)
            start_s = (signal["timestampStart"] - origin_us) / 1e6
            if len(values):
                yield name, rate_hz, start_s + np.arange(len(values)) / rate_hz, values
    peaks_s = (np.array(raw["systolicPeaks"]["peaksTimeNanos"], np.int64) - origin_us * 1000) / 1e9
    intervals_s = np.diff(peaks_s)
    if (whole := intervals_s <= LONGEST_INTERVAL_S).any():
        yield "systolicPeaks", 0.0, peaks_s[1:][whole], intervals_s[whole]


def _in_g(signal: Any) -> Floats:
    imu = signal["imuParams"]
    # Schemas before 6.5 give only the two ranges.
    factor = imu.get("conversionFactor") or (
        (imu["physicalMax"] - imu["physicalMin"]) / (imu["digitalMax"] - imu["digitalMin"])
    )
    return np.column_stack([signal[axis] for axis in "xyz"]) * float(factor)
