"""Beat intervals as plain text, one a line, as Kubios, Elite HRV and Polar watches write them."""

import re
from pathlib import Path

import numpy as np

from monitor.contract.streams import FILE_CHANNEL, Recording
from monitor.contract.units import LONGEST_INTERVAL_S
from monitor.inputs.files.channels import is_beat_interval, type_of
from monitor.inputs.files.text.table import rows_of, top_of
from monitor.inputs.files.tracks import Contents, stream
from monitor.store.delimited import MAX_TITLE_LINES, to_number

MIN_INTERVALS = 10
_JUDGED_LINES = 500
_NUMBER = re.compile(r'\s*"?(\d+(?:[.,]\d+)?)"?[\s,;|]*')


def is_intervals(path: Path, top: str) -> bool:
    """Whether it is one column of numbers that could be beat intervals, and is not a wave."""
    skip, lines = _title_lines(top), top.split("\n")
    filled = [line for line in lines[skip:-1][:_JUDGED_LINES] if line.strip(" \t,;|")]
    values = np.array(
        [to_number(found[1]) for line in filled if (found := _NUMBER.fullmatch(line))]
    )
    if len(values) < max(MIN_INTERVALS, 0.9 * len(filled)):
        return False
    named = {type_of(text) for text in (path.stem, *lines[:skip][-1:])}
    if "RR" not in named and not named.isdisjoint({"EDA", "PPG", "Temperature"}):
        return False
    # A sampled wave goes on in the same direction, or stands still; beat intervals do neither.
    steps = np.diff(values)
    turning = np.mean(steps[1:] * steps[:-1] < 0) > 0.15
    if values.max() < 100 and (values % 1 == 0).all():  # ratings, say
        return False
    return is_beat_interval(float(np.median(values))) and bool(turning or "RR" in named)


def is_named_so(path: Path) -> bool:
    """Whether its name or its heading says what it holds. Reaction times look much the same."""
    top = top_of(path)
    texts = (path.name, *top.split("\n")[: _title_lines(top)][-1:])
    return any(type_of(text) == "RR" or "hrv" in text.lower() for text in texts)


def read(path: Path) -> Recording:
    top = top_of(path)
    contents = Contents(path, "the sum of the intervals")
    total, per_s = 0.0, None
    skip = _title_lines(top)
    body = top.split("\n", skip)[-1]
    separator = next((mark for mark in "\t;|" if mark in body), "," if ",\n" in body else "\t")
    for rows in rows_of(path, separator, skip):
        rows.check_width(1)
        values = rows.numbers(0)
        if (values < 0).any():
            raise rows.fault(int((values < 0).argmax()), "an interval cannot be negative")
        if len(values := values[values > 0]):
            per_s = per_s or (1000 if np.median(values) > LONGEST_INTERVAL_S else 1)
            info = stream("RR", "RR", ["RR"], "s" if per_s == 1 else "ms", FILE_CHANNEL)
            totals = np.cumsum(np.append(total, values))[1:]
            contents.add(info, totals / per_s, values)
            total = totals[-1]
    return contents.recording()


def _title_lines(top: str) -> int:
    lines = top.split("\n", MAX_TITLE_LINES)[:MAX_TITLE_LINES]
    return next((index for index, line in enumerate(lines) if _NUMBER.fullmatch(line)), 0)
