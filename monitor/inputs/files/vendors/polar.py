"""Polar Sensor Logger: a file for each signal, stamped by the phone and often by the sensor."""

from pathlib import Path

import numpy as np

from monitor.contract.streams import Floats, Recording, StreamInfo
from monitor.errors import MonitorError
from monitor.inputs.files.text.rows import Rows
from monitor.inputs.files.text.table import Table
from monitor.inputs.files.tracks import BeatClock, Contents, stream

CLOCKS_APART_S = 5.0  # further, and the sensor's clock was set or its stamps were rounded
# For each type of stream: the keys of its columns, and their unit.
_SIGNALS = {
    "ECG": (["ecg"], ".*"),
    "PPG": (["channel0|ppg0"], ".*"),
    "RR": (["rrinterval|rr"], ".*"),
    "PPI": (["ppinterval|ppi"], ".*"),
    "ACC": (["x", "y", "z"], "mg"),
    "HR": (["hr"], ".*"),
}


def read(path: Path) -> Recording:
    table = Table(path, "phonetimestamp", "Polar Sensor Logger")
    phone, sensor = table.need("phonetimestamp", "Phone timestamp"), table.find("sensortimestamp")
    contents = Contents(path, "the phone's")
    if (marker := table.find("marker.*")) is not None:
        for rows in table.rows():
            contents.mark(contents.since_origin(rows.dates(phone)), rows.texts(marker))
        return contents.recording()
    info, columns = _signal(table)
    blocker, beats, clock = table.find("blocker"), BeatClock(), _SensorClock(contents, phone)
    for rows in table.rows():
        rows = rows[rows.filled(phone)]
        values = rows.block(columns)
        if info.type in ("RR", "PPI"):
            stamps = beats.stamps(contents.since_origin(rows.dates(phone)), values[:, 0] / 1000)
            if blocker is not None:
                values[rows.having(blocker, r"1([.,]0*)?|true")] = np.nan
        else:
            stamps = clock.stamps(rows, None if info.type == "HR" else sensor)
        contents.add(info, stamps, values)
    return contents.recording()


def _signal(table: Table) -> tuple[StreamInfo, list[int | None]]:
    for type, (keys, unit) in _SIGNALS.items():
        columns = [table.find(key, unit) for key in keys]
        if None not in columns and columns[0] is not None:
            labels = [table.headings[c].partition("[")[0].strip() for c in columns if c is not None]
            return stream(
                f"Polar {type}", type, labels, table.unit(columns[0]), "Polar file"
            ), columns
    raise MonitorError(
        f"{table.path} holds none of Polar's signals that are used: {', '.join(_SIGNALS)}."
    )


class _SensorClock:
    """The sensor's even stamps, set to the phone's time at the first sample."""

    def __init__(self, contents: Contents, phone: int) -> None:
        self._contents, self._phone = contents, phone
        self._shift_s: float | None = None

    def stamps(self, rows: Rows, sensor: int | None) -> Floats:
        if sensor is not None and len(rows) > 1:
            own_s = rows.numbers(sensor) / 1e9
            ends_s = self._contents.since_origin(rows[np.array([0, -1])].dates(self._phone))
            self._shift_s = self._shift_s or ends_s[0] - own_s[0]
            apart_s = np.abs(own_s[[0, -1]] + self._shift_s - ends_s)
            if (apart_s < CLOCKS_APART_S).all() and (np.diff(own_s) > 0).mean() > 0.9:
                return own_s + self._shift_s
            self._shift_s = None
        return self._contents.since_origin(rows.dates(self._phone))
