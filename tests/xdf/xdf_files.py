"""XDF files laid out as LabRecorder writes them: chunks in order of arrival, with clock offsets."""

import struct
from dataclasses import dataclass, field

import numpy as np

from monitor.contract.streams import ClockOffset, StreamInfo
from monitor.xdf import writer
from monitor.xdf.format import DTYPES, varlen


def info(name="gsr", type="GSR", labels=("",), rate_hz=4.0, *, id=1, units=None, **more):
    labels = tuple(labels.split() if isinstance(labels, str) else labels)
    return StreamInfo(id, name, type, labels, units or ("",) * len(labels), rate_hz, **more)


def marker_info(name="markers", id=9):
    return info(name, "Markers", rate_hz=0, id=id, format="string")


@dataclass
class Source:
    """Samples that arrive at `t` on the recorder's clock, but bear `stamps`."""

    info: StreamInfo
    t: np.ndarray
    stamps: np.ndarray = None
    values: np.ndarray = None
    offset: object = field(default=lambda now: 0.0)  # by the recorder's time; None for no offsets

    def __post_init__(self):
        self.t = np.asarray(self.t, dtype=float)
        self.stamps = self.t.copy() if self.stamps is None else self.stamps
        if self.values is None:
            shape = (len(self.t), len(self.info.labels))
            self.values = np.random.default_rng(self.info.id).uniform(0.6, 1, shape)
        self.values = np.asarray(self.values).reshape(len(self.t), len(self.info.labels))


def steady(stream, start_s, end_s, rate_hz=None, **more):
    return Source(stream, np.arange(start_s, end_s, 1 / (rate_hz or stream.rate_hz)), **more)


def write(path, *sources, chunk_s=0.5, header=None):
    start_s = min(source.t[0] for source in sources if len(source.t))
    end_s = max(source.t[-1] for source in sources if len(source.t))
    ticks = np.arange(start_s, end_s + 2 * chunk_s, chunk_s)
    cuts = [source.t.searchsorted(ticks) for source in sources]
    with path.open("wb") as file:
        file.write(writer.file_header(header or {}))
        file.writelines(writer.stream_header(source.info) for source in sources)
        for tick, now in enumerate(ticks[1:], 1):
            for source, cut in zip(sources, cuts, strict=True):
                if cut[tick] > cut[tick - 1]:
                    rows = slice(cut[tick - 1], cut[tick])
                    stamps, values = source.stamps[rows], source.values[rows]
                    file.write(writer.samples_chunk(source.info, stamps, values))
                if source.offset and tick % round(5 / chunk_s) == 0:
                    offset_s = source.offset(now)
                    offset = ClockOffset(source.info.id, now - offset_s, offset_s)
                    file.write(writer.clock_offset_chunk(offset))
            if tick % round(10 / chunk_s) == 0:
                file.write(writer.boundary_chunk())
    return path


def chunk(tag, body):
    return varlen(len(body) + 2) + struct.pack("<H", tag) + body


def chunk_with_some_stamps(stream, stamps, values):
    """A stamp of None is left out, as LabRecorder does when it can be deduced."""
    rows = np.asarray(values, dtype=DTYPES[stream.format])
    samples = b"".join(
        (b"\0" if stamp is None else struct.pack("<Bd", 8, stamp)) + row.tobytes()
        for stamp, row in zip(stamps, rows, strict=True)
    )
    return chunk(3, struct.pack("<I", stream.id) + varlen(len(stamps)) + samples)


def whole(blocks):
    """All stamps and all values."""
    blocks = list(blocks)
    if not blocks:
        return np.empty(0), np.empty((0, 1))
    return np.concatenate([b.stamps for b in blocks]), np.concatenate([b.values for b in blocks])
