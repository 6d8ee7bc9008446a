"""Replay of real wrist and eye signals, whole process against whole process."""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import MONITOR, ROOT, Row, process_cost, show
from benchmarks.real_hour import write

API = "import monitor, sys; sum(1 for _ in monitor.replay(sys.argv[1]))"


def rows() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = write(Path(folder) / "visit.xdf", 3600)
        replay = [*MONITOR, "replay", path, "--json"]
        ours = process_cost(replay)
        peer = process_cost([sys.executable, ROOT / "benchmarks/replay_peer.py", path], 1)
        found = [
            Row(
                "Replay an hour, all estimates", "s CPU", ours.cpu_s, peer.cpu_s, "the usual script"
            ),
            Row("Its peak memory", "MB", ours.peak_mb, peer.peak_mb, "the usual script"),
        ]
        for what, command in (
            ("to tables", [*MONITOR, "replay", path, "--out", Path(folder) / "tables"]),
            ("through the Python API", [sys.executable, "-c", API, path]),
        ):
            cost = process_cost(command)
            found.append(
                Row(f"The same {what}", "s CPU", cost.cpu_s, peer.cpu_s, "the usual script")
            )
        for what, seconds, gaze_hz in (
            ("a minute", 60, 150),
            ("ten hours", 36_000, 150),
            ("an hour with a 1200 Hz tracker", 3600, 1200),
        ):
            write(path, seconds, gaze_hz)
            cost = process_cost(replay, 2)
            found += [
                Row(f"Replay {what}", "s CPU", cost.cpu_s),
                Row("Its peak memory", "MB", cost.peak_mb),
            ]
    return found


if __name__ == "__main__":
    show(rows())
