"""Every path beside its peer, in one run: `python -m benchmarks [TOPIC...]`."""

import sys
from importlib import import_module
from itertools import chain

from benchmarks.measure import show

TOPICS = (
    *("replay", "live", "camera", "xdf", "readers", "gaze", "wrist", "ecg"),
    *("commands", "batch", "events", "dashboard", "bridges", "training", "stations"),
)

topics = sys.argv[1:] or TOPICS
show(chain.from_iterable(import_module(f"benchmarks.{topic}").rows() for topic in topics))
