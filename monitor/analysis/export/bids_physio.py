"""A visit's raw signals as BIDS physio files, which must have a row for every tick of one rate."""

import gzip
import json
from collections.abc import Iterator
from math import inf
from pathlib import Path
from typing import Any

import numpy as np

from monitor.contract.roles import ROLES, Bids
from monitor.contract.streams import Floats, Ints
from monitor.replays.opening import OpenedVisit
from monitor.replays.replay import LONGEST_SILENCE_S
from monitor.store.atomic import atomic_file, write_text
from monitor.store.csv_file import number_rows

RATE_SPAN = 1000  # samples: long enough to even out jitter and packets
_ROWS_AT_ONCE = 100_000
_TIMESTAMP = {"Description": "The sample's time since the recording's first.", "Units": "s"}
_BEATS = {
    "timestamp": {"Description": "Time of the beat that ends the interval.", "Units": "s"},
    "interval": {"Description": "The device's own interval between beats.", "Units": "s"},
}


def write_physio(visit: OpenedVisit, stem: Path) -> None:
    about = {"TaskDescription": "Simulated data."} if visit.source == "simulated" else {}
    for role, t, values in _roles(visit):
        if (bids := ROLES[role].bids) is None:  # intervals are irregular, so no physio file
            lines = number_rows(np.column_stack((t.round(6), values.round(6))), b"n/a").decode()
            text = f"timestamp,interval\n{lines}\n".replace(",", "\t")
            write_text(Path(f"{stem}_acq-beats_beh.tsv"), text)
            write_text(Path(f"{stem}_acq-beats_beh.json"), json.dumps(about | _BEATS))
            continue
        # A long silence starts a new file, and not hours of n/a.
        cuts = np.flatnonzero(np.diff(t) > LONGEST_SILENCE_S) + 1
        runs = zip(np.split(t, cuts), np.split(values, cuts), strict=True)
        for number, (run_t, run) in enumerate((r for r in runs if np.ptp(r[0]) > 0), start=1):
            label = bids.label + (f"part{number}" if number > 1 else "")
            name = f"{stem}_recording-{label}_physio"
            rate_hz, rows = on_grid(run_t)
            timing = {"SamplingFrequency": rate_hz, "StartTime": round(float(run_t[0]), 6)}
            sidecar = {**timing, **about, **_columns(role, bids, run)}
            write_text(Path(f"{name}.json"), json.dumps(sidecar, indent=2) + "\n")
            kept = run[:, : len(bids.columns)]
            _write_rows(Path(f"{name}.tsv.gz"), run_t, kept, rate_hz, rows)


def _roles(visit: OpenedVisit) -> Iterator[tuple[str, Floats, Floats]]:
    """The samples that the engine is given, in its units and on its clock."""
    pieces: dict[str, list[tuple[Floats, Floats]]] = {}
    for reader in visit.plan().readers:
        for part, t, values in reader.read(inf):
            if ROLES[part.role].bids or part.role == "ibi":
                pieces.setdefault(part.role, []).append((t, values))
    for role in list(pieces):
        t, values = map(np.concatenate, zip(*pieces.pop(role), strict=True))
        order = np.argsort(t, kind="stable")[: np.isfinite(t).sum()]
        if len(order):
            yield role, t[order], values[order]


def on_grid(t: Floats) -> tuple[float, Ints]:
    """The measured rate, and each sample's row: the nearest one that is free. None is dropped."""
    span = int(np.clip(len(t) // 4, 1, RATE_SPAN))
    span_s = np.median(t[span:] - t[:-span]) or np.ptp(t) * span / (len(t) - 1)
    rate_hz, count = float(f"{span / span_s:.7g}"), np.arange(len(t))
    nearest = np.rint((t - t[0]) * rate_hz).astype(np.int64)
    return rate_hz, np.maximum.accumulate(nearest - count) + count


def _columns(role: str, bids: Bids, values: Floats) -> dict[str, Any]:
    columns = {name: {"Description": bids.description, "Units": bids.unit} for name in bids.columns}
    flagged = bool((values[:, -1] == 1).any())  # `relative`, `head_mounted` or `in_mm`
    about = {"PhysioType": "generic"}
    if role == "gaze":
        # BIDS' "gaze-on-screen" needs the screen's pixels, which we seldom know.
        about = {"PhysioType": "eyetrack", "RecordedEye": "cyclopean"}
        about["SampleCoordinateSystem"] = "custom"
    for entry in columns.values():
        if role == "eda" and flagged:
            entry["Description"] = "Skin conductance, plus an unknown offset."
        elif role == "gaze" and flagged:
            entry.update(Description="Gaze in the scene camera.", Units="deg")
        elif role == "gaze":
            entry["Description"] = "Gaze, in fractions of the screen from its top left corner."
        elif role == "pupil" and not flagged:
            entry["Units"] = "arbitrary"
    return {**about, "Columns": ["timestamp", *columns], "timestamp": _TIMESTAMP, **columns}


def _write_rows(path: Path, t: Floats, values: Floats, rate_hz: float, rows: Ints) -> None:
    with atomic_file(path) as raw, gzip.GzipFile("", "wb", 1, raw, mtime=0) as file:
        for first in range(0, rows[-1] + 1, _ROWS_AT_ONCE):
            ticks = np.arange(first, min(first + _ROWS_AT_ONCE, rows[-1] + 1))
            block = np.full((len(ticks), 1 + values.shape[1]), np.nan)
            block[:, 0] = t[0] + ticks / rate_hz
            part = slice(*rows.searchsorted([first, first + _ROWS_AT_ONCE]))
            block[rows[part] - first] = np.column_stack((t[part], values[part]))
            file.write(number_rows(block.round(6), b"n/a").replace(b",", b"\t") + b"\n")
