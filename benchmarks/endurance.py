"""The long fault runs, which CI has no time for: `python -m benchmarks.endurance [MINUTES]`.

Each ends in an error unless the recording verifies.
"""

import asyncio
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.measure import Row, show
from monitor.config.study import Study
from monitor.inputs.files.formats import open_recording
from monitor.live.demo.rehearsal import arrivals
from monitor.live.demo.simulated import simulate
from monitor.live.shell import Live
from monitor.replays.verify import verify
from monitor.store.recorder import FLUSH_S
from tests.running import Monitor, wait_for

HOURS = 8
KILLS = 10
PAUSE_S = 10


def _verified(path: Path) -> int:
    result = verify([path], Study())
    assert result.equal and not result.different, result.examples
    return result.equal


def _megabytes(pid: int | None = None) -> float:
    return psutil.Process(pid).memory_info().rss / 2**20


async def _eight_hours(folder: Path) -> list[Row]:
    """The live shell on a clock that we turn, half a second at a time."""
    now_s, seconds, memory = 1000.0, HOURS * 3600, {}
    study = Study(data_dir=folder, mqtt={"embedded_port": 0})
    live = Live(study, None, clock=lambda: now_s)
    for now_s, events in arrivals(simulate(seconds), seconds, FLUSH_S, 1000.0):
        for event in events:
            live.take(event)
        live.tend()
        if now_s % 10 == 0:
            live.session.history.collect(live.session.engine)
            await asyncio.sleep(0)
        if (now_s - 1000) % 3600 == 0:
            memory[(now_s - 1000) // 3600] = _megabytes()
    live.close()
    _verified(live.session.path)
    return [
        Row(f"Live shell's memory after {h} hours of data", "MB", memory[h]) for h in (1, 4, HOURS)
    ]


def _real_minutes(folder: Path, minutes: float) -> list[Row]:
    """The demo in real time, paused once."""
    with Monitor("demo", folder) as demo:
        time.sleep(minutes * 30)
        demo.send(signal.SIGSTOP)
        time.sleep(PAUSE_S)
        demo.send(signal.SIGCONT)
        time.sleep(minutes * 30)
        demo.stop()
    felt = demo.of("felt")[10:-2]
    assert all(m["received"] < m["unix"] + m["valid_for_s"] + 0.1 for m in felt)
    ages_ms = [1000 * (m["received"] - m["unix"]) for m in felt]
    _verified(demo.recording)
    return [
        Row("Age of `felt` on arrival, first minute's median", "ms", np.median(ages_ms[:60])),
        Row(f"The same after {minutes:g} real minutes", "ms", np.median(ages_ms[-60:])),
    ]


def _kills(folder: Path) -> list[Row]:
    chance, lost_s = random.Random(0), []
    for i in range(KILLS):
        with Monitor("demo", folder / str(i)) as demo:
            demo.next("felt", state="ok")
            time.sleep(chance.uniform(1, 4))
            children, killed = (
                psutil.Process(demo.process.pid).children(recursive=True),
                time.time(),
            )
        wait_for(lambda c=children: all(not p.is_running() or p.status() == "zombie" for p in c), 5)
        _verified(demo.recording)
        recording = open_recording([demo.recording], Study())
        ends_s = {track.info.name: track.end_s for track in recording.tracks}
        lost_s.append(
            killed - recording.unix_offset_s - min(ends_s["bvp"], ends_s["GazepointEyeTracker"])
        )
    return [Row(f"Most signal lost in {KILLS} kills at random moments", "s", max(lost_s))]


def rows(minutes: float = 30) -> list[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        found = asyncio.run(_eight_hours(folder / "hours"))
        return found + _kills(folder / "kills") + _real_minutes(folder / "real", minutes)


if __name__ == "__main__":
    show(rows(*map(float, sys.argv[1:])))
