"""Listing and loading XDF beside pyxdf, and the memory that long or wide files take."""

import struct
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyxdf

from benchmarks.measure import MONITOR, Row, cpu_s, process_cost, show
from monitor.config.study import Study
from monitor.contract.streams import ClockOffset, StreamInfo
from monitor.inputs.files.formats import open_recording
from monitor.xdf import writer
from monitor.xdf.format import varlen

HOUR_S = 3600
GAZE_LABELS = ("BPOGX", "BPOGY", "BPOGV", "LPMM", "LPMMV", "RPMM", "RPMMV")
PYXDF = (sys.executable, "-c", "import pyxdf, sys; pyxdf.load_xdf(sys.argv[1])")


def _stream(id: int, name: str, type: str, count: int, rate_hz: float) -> StreamInfo:
    labels = (*(GAZE_LABELS if type == "gaze" else ()), *[""] * count)[:count]
    return StreamInfo(id, name, type, labels, ("",) * count, rate_hz)


STREAMS = (
    _stream(1, "Gazepoint", "gaze", 20, 150),
    _stream(2, "bvp", "BVP", 1, 64),
    _stream(3, "acc", "ACC", 3, 32),
    _stream(4, "gsr", "GSR", 1, 4),
    _stream(5, "tmp", "Temp", 1, 4),
)
EEG = _stream(6, "EEG", "EEG", 64, 1000)
MARKERS = StreamInfo(7, "markers", "Markers", ("",), ("",), format="string")


def write(
    path: Path, seconds: int, chunk_s: float = 0.5, eeg: bool = False, few_stamps: bool = False
) -> Path:
    """As LabRecorder does: chunks as they arrive, and clock offsets every 5 s."""
    streams = (*STREAMS, EEG) if eeg else STREAMS
    noise = np.random.default_rng(0).random((1000, 64), dtype=np.float32)
    make = _with_first_stamp if few_stamps else writer.samples_chunk
    with path.open("wb") as file:
        file.write(writer.file_header({}))
        file.writelines(map(writer.stream_header, (*streams, MARKERS)))
        for tick in range(round(seconds / chunk_s)):
            for info in streams:
                first, stop = (int(n * chunk_s * info.rate_hz) for n in (tick, tick + 1))
                if stop > first:
                    stamps = 1000 + np.arange(first, stop) / info.rate_hz
                    file.write(make(info, stamps, noise[: stop - first, : len(info.labels)]))
            if tick % round(5 / chunk_s) == 0:
                now = 1000 + tick * chunk_s
                file.write(writer.samples_chunk(MARKERS, [now], [["note"]]))
                offsets = (ClockOffset(info.id, now, 1e-5) for info in (*streams, MARKERS))
                file.writelines(map(writer.clock_offset_chunk, offsets))
    return path


def _with_first_stamp(info: StreamInfo, stamps: np.ndarray, values: np.ndarray) -> bytes:
    rows = b"\0".join(row.tobytes() for row in values)
    body = struct.pack("<HI", 3, info.id) + varlen(len(stamps))
    body += struct.pack("<Bd", 8, stamps[0]) + rows
    return varlen(len(body)) + body


def _load(path: Path) -> None:
    """Every sample of every stream, with corrected stamps."""
    for track in open_recording([path], Study()).tracks:
        list(track.blocks())


def _loading(what: str, path: Path) -> Row:
    ours, peer = cpu_s(lambda: _load(path)), cpu_s(lambda: pyxdf.load_xdf(path), repeats=2)
    return Row(f"List and load {what}", "s CPU", ours, peer, "pyxdf")


def rows() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "bench.xdf"
        found = [_loading("an hour's XDF", write(path, HOUR_S))]
        hour, peer = process_cost([*MONITOR, "inspect", path]), process_cost([*PYXDF, path], 2)
        found += [
            Row("`inspect` of an hour, whole process", "s CPU", hour.cpu_s, peer.cpu_s, "pyxdf"),
            Row("`inspect` of an hour, peak memory", "MB", hour.peak_mb, peer.peak_mb, "pyxdf"),
            _loading("an hour with most stamps left out", write(path, HOUR_S, few_stamps=True)),
            _loading("an hour in 20 ms chunks", write(path, HOUR_S, chunk_s=0.02)),
        ]
        for what, seconds, eeg in (
            ("ten hours", 10 * HOUR_S, False),
            ("1 GB of EEG", HOUR_S, True),
        ):
            cost = process_cost([*MONITOR, "inspect", write(path, seconds, eeg=eeg)], 2)
            found += [
                Row(f"`inspect` with {what}, whole process", "s CPU", cost.cpu_s),
                Row(f"`inspect` with {what}, peak memory", "MB", cost.peak_mb),
            ]
    return found


if __name__ == "__main__":
    show(rows())
