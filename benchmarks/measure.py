"""What every benchmark shares: a row of the table, and ways to time work."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("AFFECT_MONITOR_DATASETS", ROOT.parent / "shared" / "data"))
MONITOR = (sys.executable, "-m", "monitor")
# Peers that need other versions of our own dependencies; `make peers` sets it up.
PEERS_PYTHON = ROOT / ".venv-peers" / "bin" / "python"


class Row(NamedTuple):
    """One path, with our cost and the peer's in the same unit. Less is better."""

    path: str
    unit: str
    ours: float
    peer: float | None = None
    peer_name: str = ""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def cpu_s(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time that `work` took in this process."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def process_cost(command: Sequence[object], repeats: int = 3) -> Cost:
    """The least that a whole process cost, start-up included. Its stdout is thrown away."""
    # A child's peak memory starts from its parent's, so a small process stands between.
    between = (
        "import os, subprocess as s, sys, time; t = time.perf_counter(); "
        "p = s.Popen(sys.argv[1:], stdout=s.DEVNULL); _, status, u = os.wait4(p.pid, 0); "
        "print(time.perf_counter() - t, u.ru_utime + u.ru_stime, u.ru_maxrss / 1024); "
        "sys.exit(status != 0)"
    )
    costs = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-S", "-c", between, *map(str, command)],
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        costs.append(tuple(map(float, done.stdout.split())))
    return Cost(*map(min, zip(*costs, strict=True)))


def show(rows: Iterable[Row]) -> None:
    print("| Path | Ours | Peer | Peer / ours |\n|---|---|---|---|")
    for row in rows:
        peer = f"{row.peer:.3g} {row.unit} ({row.peer_name})" if row.peer else ""
        ratio = f"{row.peer / row.ours:.1f}" if row.peer else ""
        print(f"| {row.path} | {row.ours:.3g} {row.unit} | {peer} | {ratio} |", flush=True)
