"""The data lines of Empatica's E4 streaming server. No I/O."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from monitor.inputs.bridges.e4.decoder import BATTERY, BUTTON, BVP, EDA, MOTION, TEMPERATURE
from monitor.inputs.bridges.e4.packets import COUNTS_PER_G
from monitor.inputs.bridges.outlets import StreamBlock, stream
from monitor.inputs.bridges.tcp import number
from monitor.inputs.bridges.timing import DeviceClock

_STREAM_OF = {
    "E4_Bvp": replace(BVP, units=("",)),
    "E4_Gsr": stream(EDA.name, EDA.type, EDA.rate_hz, {"eda_us": "microsiemens"}),
    "E4_Temperature": TEMPERATURE,
    "E4_Acc": MOTION,
    "E4_Ibi": stream("E4 Intervals", "IBI", 0, {"interval_s": "seconds"}),
    "E4_Hr": stream("E4 Heart Rate", "HeartRate", 0, {"hr_bpm": "bpm"}),
    "E4_Tag": BUTTON,
    "E4_Battery": replace(BATTERY, units=("fraction",)),
}
STREAMS = tuple(_STREAM_OF.values())


class LineSample(NamedTuple):
    tag: str
    unix_s: float
    values: list[float]


def decode_line(line: str) -> LineSample | None:
    """A line's sample; None for a reply, a notice or a damaged line."""
    tag, *fields = line.split() or [""]
    tag = "E4_Temperature" if tag == "E4_Temp" else tag
    try:
        unix_s, *values = map(number, fields)
    except ValueError:
        return None
    if tag == "E4_Tag":
        values = [1.0]
    elif tag == "E4_Acc":
        values = [count / COUNTS_PER_G for count in values]
    sound = tag in _STREAM_OF and len(values) == len(_STREAM_OF[tag].labels)
    return LineSample(tag, unix_s, values) if sound and math.isfinite(unix_s) else None


class E4LineDecoder:
    """Turns lines into samples. One clock moves all streams off Unix time, so they stay level."""

    def __init__(self) -> None:
        self._clock = DeviceClock()

    def feed(self, lines: Iterable[str], arrival: float) -> list[StreamBlock]:
        rows: dict[str, list[list[float]]] = {}
        for tag, unix_s, values in filter(None, map(decode_line, lines)):
            rows.setdefault(tag, []).append([unix_s, *values])
        tables = [(_STREAM_OF[tag], np.array(table)) for tag, table in rows.items()]
        batches = []
        # Newest first, since the clock starts from the first samples that it is shown.
        for info, table in sorted(tables, key=lambda pair: (not pair[0].rate_hz, -pair[1][-1, 0])):
            if info.rate_hz:
                stamps = self._clock.stamps(table[:, 0], arrival)
            elif self._clock.started:  # a battery reading may be minutes old
                stamps = self._clock.place(table[:, 0])
            else:
                stamps = table[:, 0] - table[-1, 0] + arrival
            batches.append(StreamBlock(info, stamps, table[:, 1:]))
        return batches
