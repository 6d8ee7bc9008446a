"""Tobii Pro Lab's data export, and Tobii Studio's. The user chooses its columns and units."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from pathlib import Path

import numpy as np

from monitor.contract.streams import Recording, StreamInfo
from monitor.errors import MonitorError
from monitor.inputs.files.text.rows import Rows
from monitor.inputs.files.text.table import Table
from monitor.inputs.files.tracks import Contents, stream
from monitor.store.delimited import to_datetime

# Trackers run at 30 to 1200 Hz, so a step is at most 34 in ms, and at least 833 in µs.
_LONGEST_STEP_MS = 200
_PIXELS = "|px|pixels?|(dacs|adcs) ?px"
_RECORDINGS = "Export each recording to a file of its own"


def read(path: Path) -> Recording:
    table = Table(path, "recordingtimestamp", "a Tobii export")
    time, first = table.need("recordingtimestamp", "Recording timestamp"), table.first_rows()
    contents = Contents(path, "the tracker's own")
    contents.unix_offset_s = _start(table, first[:1])
    info, columns = _channels(table, first[:1])
    seconds, last_s, shown = _time_step(table, first, time), -np.inf, b""
    event, value = table.find("event|studioevent"), table.find("eventvalue|studioeventdata")
    stimulus = table.find("presentedstimulusname|medianame")
    for rows in table.rows():
        stamps = rows.integers(time) * seconds
        if (back := np.diff(stamps, prepend=last_s) < -1).any():
            raise rows.fault(int(back.argmax()), f"time starts again. {_RECORDINGS}")
        last_s, sampled = stamps[-1], _are_samples(table, rows)
        contents.add(info, stamps[sampled], rows[sampled].block(columns))
        if event is not None:
            marked = rows.filled(event)
            parts = [rows[marked].texts(column) for column in (event, value) if column is not None]
            contents.mark(stamps[marked], [" ".join(p).strip() for p in zip(*parts, strict=True)])
        elif stimulus is not None:
            names = rows.keys(stimulus)
            fresh, shown = names != np.append(shown, names[:-1]), names[-1]
            contents.mark(stamps[fresh], rows[fresh].texts(stimulus))
    return contents.recording()


def _are_samples(table: Table, rows: Rows) -> np.ndarray:
    """Which rows are the tracker's. Others are of events, the mouse or a motion sensor."""
    if (sensor := table.find("sensor")) is not None:
        return rows.having(sensor, "eye.?tracker")
    if (own := table.find("eyetrackertimestamp|validityleft")) is not None:
        return rows.filled(own)
    event = table.find("event|studioevent")
    return np.ones(len(rows), bool) if event is None else ~rows.filled(event)


def _channels(table: Table, first: Rows) -> tuple[StreamInfo, list[int | None]]:
    gaze = {f"{eye}_{a}": f"gazepoint{eye}{a}" for eye in ("left", "right") for a in "xy"}
    found = {label: table.find(key, _PIXELS) for label, key in gaze.items()}
    if table.find("gazepoint3dx") is not None:  # glasses, whose pixels are the scene camera's
        found = {f"scene_{axis}": table.find(f"gazepoint3d{axis}") for axis in "xyz"}
    elif all(column is None for column in found.values()):
        found = {f"gaze_{axis}": table.find(f"gazepoint{axis}", _PIXELS) for axis in "xy"}
    units = dict.fromkeys(found, "px")
    for eye in ("left", "right"):
        found[f"{eye}_pupil"] = table.find(f"pupil(diameter)?{eye}")
    if found["left_pupil"] is None and found["right_pupil"] is None:
        found["left_pupil"] = table.find("pupildiameterfiltered")
    labels = [label for label, column in found.items() if column is not None]
    if not labels:
        raise MonitorError(f"{table.path} has no gaze point in pixels, and no pupil diameter.")
    sizes = {
        f"screen/{side}_px": f"{first.numbers(column)[0]:.0f}"
        for side in ("width", "height")
        if (column := table.find(f"recordingresolution{side}")) is not None
    }
    if (column := table.find("recordingresolution")) is not None:  # Studio's "1920 x 1080"
        width, _, height = first.texts(column)[0].partition("x")
        sizes = {"screen/width_px": width, "screen/height_px": height}
    info = stream("Tobii", "Gaze", labels, maker="Tobii export")
    info = replace(info, units=tuple(units.get(label, "mm") for label in labels), meta=sizes)
    return info, [found[label] for label in labels]


def _time_step(table: Table, rows: Rows, time: int) -> float:
    """The seconds in one unit of the timestamps."""
    if unit := table.unit(time).lower():
        return 1e-3 if unit.startswith(("ms", "milli")) else 1e-6
    steps = np.diff(rows[_are_samples(table, rows)].numbers(time))
    if not (steps > 0).any():
        raise MonitorError(f"{table.path} has too few samples to tell the unit of its timestamps.")
    return 1e-3 if np.median(steps[steps > 0]) < _LONGEST_STEP_MS else 1e-6


def _start(table: Table, first: Rows) -> float | None:
    """The recording's start. Pro Lab writes dates in the computer's way, which may be ambiguous."""
    for zone in ("utc", ""):
        date, time = table.find(f"recordingdate{zone}"), table.find(f"recordingstarttime{zone}")
        if date is not None and time is not None:
            with suppress(ValueError, OSError):
                if start := to_datetime(f"{first.texts(date)[0]} {first.texts(time)[0]}"):
                    return (start.replace(tzinfo=UTC) if zone else start).timestamp()
    return None
