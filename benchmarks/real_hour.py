"""An XDF file of any length, from a real E4 export and a real 150 Hz Gazepoint export, repeated."""

import io
import tarfile
import zipfile
from pathlib import Path

import numpy as np

from benchmarks.measure import DATA
from monitor.contract.markers import EMOTIONS, Marker
from monitor.contract.streams import ClockOffset, StreamInfo
from monitor.live.demo.simulated import FACE, FACE_RECT
from monitor.xdf import writer

GAZE = [
    "FPOGX",
    "FPOGY",
    "FPOGS",
    "FPOGD",
    "FPOGID",
    "FPOGV",
    "BPOGX",
    "BPOGY",
    "BPOGV",
    "LPD",
    "LPS",
    "LPV",
    "RPD",
    "RPS",
    "RPV",
]
GAZE += ["BKID", "LPMM", "LPMMV", "RPMM", "RPMMV"]
E4 = (
    ("gsr", "GSR", "EDA", 4),
    ("bvp", "BVP", "BVP", 64),
    ("tmp", "Temp", "TEMP", 4),
    ("acc", "ACC", "ACC", 32),
)
CHUNK_S, ZERO_S = 0.5, 1000.0


def real_streams(gaze_hz: float = 150) -> list[tuple[StreamInfo, np.ndarray]]:
    """The wrist in the public E4 bridge's layout, then the eye."""
    streams = []
    with zipfile.ZipFile(DATA / "wrist/one-person/stress-predict-S02.zip") as export:
        for id, (name, type, file, rate_hz) in enumerate(E4, start=1):
            values = np.loadtxt(export.open(f"{file}.csv"), delimiter=",", skiprows=2, ndmin=2)
            blank = ("",) * values.shape[1]
            format = "int32" if name == "acc" else "float32"
            streams.append(
                (StreamInfo(id, name, type, blank, blank, rate_hz, format, name), values)
            )
    with tarfile.open(DATA / "gaze/gazepoint.tar.xz") as archive:
        text = archive.extractfile("gazepoint/no-licence/gp3hd_150hz_all_gaze.csv").read().decode()
    columns = [text.partition("\n")[0].split(",").index(label) for label in GAZE]
    gaze = np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, usecols=columns)
    info = StreamInfo(
        5, "Gazepoint", "gaze", tuple(GAZE), ("",) * len(GAZE), gaze_hz, source_id="gp"
    )
    return [*streams, (info, np.repeat(gaze, round(gaze_hz / 150), axis=0))]


def script(second: int) -> Marker | None:
    """A rest of three minutes, then a trial of three seconds every ten."""
    if second in (0, 180):
        return Marker(event="baseline_end" if second else "baseline_start")
    if second > 180 and second % 10 == 1:
        emotion = EMOTIONS[second // 10 % len(EMOTIONS)]
        return Marker(
            event="trial_start", emotion=emotion, brightness=0.5, rect=FACE_RECT, regions=FACE
        )
    return Marker(event="trial_end") if second > 180 and second % 10 == 4 else None


def write(path: Path, seconds: int, gaze_hz: float = 150) -> Path:
    """As LabRecorder writes it."""
    streams = real_streams(gaze_hz)
    markers = StreamInfo(6, "Experiment", "Markers", ("",), ("",), format="string")
    infos = [*(info for info, _ in streams), markers]
    with path.open("wb") as file:
        file.write(writer.file_header({}))
        file.writelines(map(writer.stream_header, infos))
        for tick in range(int(seconds / CHUNK_S)):
            now_s = ZERO_S + tick * CHUNK_S
            for info, values in streams:
                index = np.arange(*(int(n * CHUNK_S * info.rate_hz) for n in (tick, tick + 1)))
                stamps = ZERO_S + index / info.rate_hz
                file.write(writer.samples_chunk(info, stamps, values[index % len(values)]))
            if tick % 2 == 0 and (marker := script(tick // 2)):
                file.write(writer.samples_chunk(markers, [now_s + 0.2], [[marker.as_text()]]))
            if tick % 10 == 0:
                offsets = (ClockOffset(info.id, now_s, 0.0) for info in infos)
                file.writelines(map(writer.clock_offset_chunk, offsets))
    return path
