"""A study's event-related table beside NeuroKit2's, and what `export` holds in memory."""

import json
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

import monitor
from benchmarks.measure import DATA, MONITOR, Row, cpu_s, process_cost, show
from monitor.contract.streams import StreamInfo
from monitor.live.demo.simulated import simulate
from monitor.xdf import writer

PEOPLE, STEP_S = 6, 8.0


def write_xdf(path: Path, streams: Iterable[tuple[StreamInfo, Iterable[tuple]]]) -> Path:
    with path.open("wb") as file:
        file.write(writer.file_header({}))
        for info, blocks in streams:
            file.write(writer.stream_header(info))
            for t, values in blocks:
                for first in range(0, len(t), 5000):
                    part = slice(first, first + 5000)
                    file.write(writer.samples_chunk(info, t[part], values[part]))
    return path


def signal(id: int, kind: str, rate_hz: float, values: np.ndarray) -> tuple[StreamInfo, list]:
    info = StreamInfo(id, kind.lower(), kind, ("",), ("",), rate_hz)
    return info, [(np.arange(len(values)) / rate_hz, values[:, None])]


def texts(t: Iterable[float], words: Iterable[str]) -> tuple[StreamInfo, list]:
    info = StreamInfo(99, "markers", "Markers", ("",), ("",), format="string")
    return info, [(np.array(t), np.array(list(words), dtype=object)[:, None])]


def trials(until_s: float) -> tuple[StreamInfo, list]:
    onsets_s = np.arange(20, until_s - 10, STEP_S)
    pairs = [
        ({"event": "trial_start", "condition": "ab"[number % 2]}, {"event": "trial_end"})
        for number in range(len(onsets_s))
    ]
    words = (json.dumps(marker) for pair in pairs for marker in pair)
    return texts(np.column_stack((onsets_s, onsets_s + 3)).ravel(), words)


def wristbands(folder: Path) -> Path:
    """Real E4 recordings, with a trial every 8 s."""
    with tarfile.open(DATA / "wrist" / "physionet-induced-stress.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    (study := folder / "wristbands").mkdir()
    for visit in sorted(folder.glob("*/*/STRESS/S*"))[:PEOPLE]:
        eda, bvp = (np.loadtxt(visit / f"{name}.csv", skiprows=2) for name in ("EDA", "BVP"))
        streams = signal(1, "GSR", 4, eda), signal(2, "BVP", 64, bvp), trials(len(eda) / 4)
        write_xdf(study / f"{visit.name}.xdf", streams)
    return study


def amplifiers(folder: Path) -> Path:
    """Real skin conductance and ECG at 100 Hz, repeated to 20 minutes."""
    file = DATA / "events" / "eda-pictures" / "bio_eventrelated_100hz.csv"
    once = np.loadtxt(file, delimiter=",", skiprows=1)
    ecg, eda = np.tile(once[:, 0], 8), np.tile(np.append(once[:, 1], once[::-1, 1]), 4)
    (study := folder / "amplifiers").mkdir()
    for person in range(PEOPLE // 2):
        streams = signal(1, "GSR", 100, eda), signal(2, "ECG", 100, ecg), trials(len(eda) / 100)
        write_xdf(study / f"P{person}.xdf", streams)
    return study


def table_row(title: str, study: Path) -> Row:
    peer = subprocess.run(
        [sys.executable, Path(__file__).with_name("events_peer.py"), study],
        capture_output=True,
        check=True,
    )
    count, peer_s = map(float, peer.stdout.split())
    assert len(monitor.load(study).trials) == count
    ours_s = cpu_s(lambda: monitor.load(study).trials)
    return Row(f"Table of {count:.0f} trials, {title}, CPU", "s", ours_s, peer_s, "NeuroKit2")


def long_files(folder: Path) -> Iterator[tuple[str, Path]]:
    *_, eyes = (track for track in simulate(600).tracks if track.info.rate_hz == 150)
    blocks = ((b.stamps + 600 * turn, b.values) for turn in range(60) for b in eyes.blocks())
    yield "ten hours of gaze", write_xdf(folder / "gaze.xdf", [(eyes.info, blocks), trials(36_000)])
    t = np.arange(3600 * 90) / 90
    skin = signal(1, "GSR", 4, 2 + np.sin(np.arange(14_400) / 50))
    frames = texts(t, (f"frame {number} head 0.{number} 1.62 0.03" for number in range(len(t))))
    yield "an hour with a 90 Hz text stream", write_xdf(folder / "text.xdf", [skin, frames])


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        yield table_row("E4 skin and pulse", wristbands(Path(scratch)))
        yield table_row("skin and ECG at 100 Hz", amplifiers(Path(scratch)))
        for title, path in long_files(Path(scratch)):
            cost = process_cost([*MONITOR, "export", path, "--out", path.with_suffix("")], 1)
            yield Row(f"export of {title}, peak memory", "MB", cost.peak_mb)


if __name__ == "__main__":
    show(rows())
