import sys

import pytest

from monitor.inputs import pipe, watchdog
from monitor.inputs.events import Arrived
from monitor.inputs.pipe import MENDED, TROUBLE, PipeSource
from tests.platforms import freeze
from tests.running import wait_for

SENDS_ONCE = """
import os, sys, time, numpy as np
from monitor.contract.streams import Samples, StreamInfo
from monitor.inputs.sinks import PipeSink
sink = PipeSink()
print(*sys.argv[1:], sep="\\n", file=sys.stderr, flush=True)
sink.open(StreamInfo(1, "pid", "", ("",), ("",), format="double64"))
sink.push(Samples(1, np.zeros(1), np.array([[os.getpid()]])))
time.sleep(600)
"""


@pytest.fixture
def child(monkeypatch):
    """Starts a child, and gives it with the list of its process ids so far."""
    monkeypatch.setattr(watchdog, "PING_EVERY_S", 0.05)
    monkeypatch.setattr(watchdog, "NEVER_STARTED_AFTER", 1000)
    monkeypatch.setattr(pipe, "RESTART_AFTER_S", (0.2,))
    sources, pids = [], []

    def take(event):
        if isinstance(event, Arrived):
            pids.append(int(event.samples.values[0, 0]))

    def start(*lines):
        sources.append(PipeSource("camera", [sys.executable, "-c", SENDS_ONCE, *lines], take))
        wait_for(lambda: pids)
        return sources[0], pids

    yield start
    sources[0].stop(0)


@pytest.mark.parametrize("frozen", ["wholly", "in its driver"])
def test_a_frozen_child_is_reported_and_started_again(child, monkeypatch, frozen):
    monkeypatch.setattr(pipe, "STUCK_AFTER_PINGS", 1000 if frozen == "wholly" else 5)
    source, pids = child()
    if frozen == "wholly":
        wait_for(lambda: source._idle_pings)
        freeze(pids[0])
    wait_for(lambda: "froze" in source.complaint)
    wait_for(lambda: len(pids) > 1)


def test_a_childs_trouble_is_the_operators_until_it_is_mended(child):
    source, _ = child(f"{TROUBLE}Old.", f"{MENDED}Fine.", f"{TROUBLE}No room.", "Chatter.")
    wait_for(lambda: source.last_line == "Chatter.")
    assert source.complaint == "No room."
