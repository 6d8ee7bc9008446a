"""Every path beside its peer, in one run: `python -m benchmarks [TOPIC...|all]`.

Without a topic it gives the main table, in under five minutes.
"""

import compileall
import sys
from importlib import import_module

from benchmarks.measure import ROOT, show

# Each topic is a module's `rows`, or the function named after a colon.
MAIN = ("replay:main_rows", "live:main_rows")
TOPICS = (
    *("replay", "live", "camera", "xdf", "readers", "gaze", "wrist", "ecg"),
    *("commands", "batch", "events", "dashboard", "bridges", "training", "stations"),
)


def rows(topics):
    for topic in topics:
        module, _, function = topic.partition(":")
        yield from getattr(import_module(f"benchmarks.{module}"), function or "rows")()


asked = TOPICS if sys.argv[1:] == ["all"] else sys.argv[1:]
if unknown := set(asked) - set(TOPICS):
    sys.exit(f"There is no topic {unknown.pop()}. Give all, or any of: {', '.join(TOPICS)}.")
# pip compiled the peers. Under PYTHONDONTWRITEBYTECODE, only we would be compiled at every start.
compileall.compile_dir(ROOT / "monitor", quiet=1)
show(rows(asked or MAIN))
