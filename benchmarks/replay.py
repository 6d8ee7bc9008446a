"""Replay of real wrist and eye signals, whole process against whole process."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import MONITOR, ROOT, Row, process_cost, show
from benchmarks.real_hour import write

API = "import monitor, sys; sum(1 for _ in monitor.replay(sys.argv[1]))"
PEER = "the usual script"


def main_rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = write(Path(folder) / "visit.xdf", 3600)
        ours = process_cost([*MONITOR, "replay", path, "--json"])
        peer = process_cost([sys.executable, ROOT / "benchmarks/replay_peer.py", path], 1)
        yield Row("Replay an hour, all estimates", "s CPU", ours.cpu_s, peer.cpu_s, PEER)
        yield Row("Its peak memory", "MB", ours.peak_mb, peer.peak_mb, PEER)
        for what, command in (
            ("to tables", [*MONITOR, "replay", path, "--out", Path(folder) / "tables"]),
            ("through the Python API", [sys.executable, "-c", API, path]),
        ):
            yield Row(f"The same {what}", "s CPU", process_cost(command, 2).cpu_s, peer.cpu_s, PEER)


def other_sizes() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for what, seconds, gaze_hz in (
            ("a minute", 60, 150),
            ("ten hours", 36_000, 150),
            ("an hour with a 1200 Hz tracker", 3600, 1200),
        ):
            path = write(Path(folder) / "visit.xdf", seconds, gaze_hz)
            cost = process_cost([*MONITOR, "replay", path, "--json"], 2)
            yield Row(f"Replay {what}", "s CPU", cost.cpu_s)
            yield Row("Its peak memory", "MB", cost.peak_mb)


def rows() -> Iterator[Row]:
    yield from main_rows()
    yield from other_sizes()


if __name__ == "__main__":
    show(rows())
