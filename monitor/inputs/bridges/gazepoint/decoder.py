"""Open Gaze API records in; timed samples under Gazepoint's own labels out. No I/O."""

import math
import re
from collections.abc import Iterable, Mapping
from itertools import pairwise

import numpy as np

from monitor.contract.streams import Floats, StreamInfo
from monitor.inputs.bridges.outlets import StreamBlock, stream
from monitor.inputs.bridges.tcp import number
from monitor.inputs.bridges.timing import DeviceClock

# What to switch on, and the fields that each switch adds, with their units.
EYE_GROUPS: Mapping[str, Mapping[str, str]] = {
    "COUNTER": {"CNT": "count"},
    "TIME": {"TIME": "seconds"},
    "POG_BEST": {"BPOGX": "normalized", "BPOGY": "normalized", "BPOGV": "flag"},
    "POG_FIX": {
        "FPOGX": "normalized",
        "FPOGY": "normalized",
        "FPOGS": "seconds",
        "FPOGD": "seconds",
        "FPOGID": "count",
        "FPOGV": "flag",
    },
    "PUPILMM": {"LPMM": "mm", "LPMMV": "flag", "RPMM": "mm", "RPMMV": "flag"},
    "PUPIL_LEFT": {"LPD": "pixels", "LPS": "scale", "LPV": "flag"},
    "PUPIL_RIGHT": {"RPD": "pixels", "RPS": "scale", "RPV": "flag"},
    "BLINK": {"BKID": "count", "BKDUR": "seconds", "BKPMIN": "count"},
}
BIOMETRIC_GROUPS: Mapping[str, Mapping[str, str]] = {
    "GSR": {"GSR": "ohms", "GSRV": "flag"},
    "HR": {"HR": "bpm", "HRV": "flag"},
    "HR_PULSE": {"HRP": ""},
    "HR_IBI": {"HRIBI": "seconds"},
    "DIAL": {"DIAL": "normalized", "DIALV": "flag"},
}
JUMP_S = 1.0  # TIME starts again at each calibration; after such a step, so does our clock

_FIELD = re.compile(r'\s(\w{1,32})\s*=\s*"([^"]*)"')
Record = Mapping[str, str]


def switch_on(group: str) -> str:
    return f'<SET ID="ENABLE_SEND_{group}" STATE="1" />'


def decode_record(line: str) -> Record | None:
    """The fields of a whole `REC` element. Not parsed as XML: its free text is not escaped."""
    line = line.strip()
    return dict(_FIELD.findall(line)) if line.startswith("<REC") and line.endswith("/>") else None


def _value(record: Record, label: str) -> float:
    try:
        return number(record[label])
    except (KeyError, ValueError):
        return math.nan


def _header(
    name: str, kind: str, groups: Mapping[str, Mapping[str, str]], record: Record
) -> StreamInfo:
    """A header for the fields sent; old versions lack some. The rate (60 or 150 Hz) is open."""
    units = {label: unit for fields in groups.values() for label, unit in fields.items()}
    return stream(name, kind, 0, {label: units[label] for label in units if label in record})


def _kit_answers(record: Record) -> bool:
    return any(_value(record, f"{x}V") == 1 and _value(record, x) > 0 for x in ("GSR", "HR"))


class GazepointDecoder:
    """Decodes one connection. The biometrics stream begins with the kit's first valid reading."""

    def __init__(self, biometrics: bool = True) -> None:
        self._awaits_kit = biometrics
        self._streams: list[StreamInfo] = []
        self._clock = DeviceClock()
        self._time_s = math.nan

    def feed(self, lines: Iterable[str], arrival: float) -> list[StreamBlock]:
        decoded = filter(None, map(decode_record, lines))
        records = [record for record in decoded if math.isfinite(_value(record, "TIME"))]
        if not records:
            return []
        if not self._streams:
            self._streams.append(_header("Gazepoint", "Gaze", EYE_GROUPS, records[-1]))
        if self._awaits_kit and any(map(_kit_answers, records)):
            self._awaits_kit = False
            self._streams.append(
                _header("Gazepoint Biometrics", "bio", BIOMETRIC_GROUPS, records[-1])
            )
        stamps = self._stamps([_value(record, "TIME") for record in records], arrival)
        return [
            StreamBlock(
                info, stamps, np.array([[_value(r, x) for x in info.labels] for r in records])
            )
            for info in self._streams
        ]

    def _stamps(self, times_s: list[float], arrival: float) -> Floats:
        steps_s = [after - before for before, after in pairwise([self._time_s, *times_s])]
        jumps = [n for n, step_s in enumerate(steps_s) if abs(step_s) > JUMP_S]
        self._time_s = times_s[-1]
        parts = []
        for start, end in pairwise([0, *jumps, len(times_s)]):
            if start < end:
                if start in jumps:
                    self._clock = DeviceClock()
                parts.append(self._clock.stamps(np.array(times_s[start:end]), arrival))
        return np.concatenate(parts)
