"""What the remaining commands cost as whole processes, on a minute and on an hour."""

import tempfile
from pathlib import Path

from benchmarks.measure import MONITOR, Row, process_cost, show
from monitor.live.demo.simulated import simulate
from tests.recording import write_recording


def rows() -> list[Row]:
    found = [
        Row(f"`{word}`", "s", process_cost([*MONITOR, word]).wall_s)
        for word in ("--help", "models")
    ]
    with tempfile.TemporaryDirectory() as name:
        for what, seconds in (("a minute", 60), ("an hour", 3600)):
            path = Path(name) / f"{seconds}.xdf"
            write_recording(path, simulate(seconds), "p1", step_s=0.5)
            for command in ("inspect", "verify", "export", "report"):
                out = ["--out", Path(name) / f"{command}{seconds}"] * (
                    command in ("export", "report")
                )
                cost = process_cost([*MONITOR, command, path, *out], repeats=1)
                found.append(Row(f"`{command}` of our own recording of {what}", "s", cost.wall_s))
    return found


if __name__ == "__main__":
    show(rows())
