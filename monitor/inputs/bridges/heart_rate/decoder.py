"""The Bluetooth Heart Rate Measurement, and the times of its beats. No I/O."""

import math
import struct
from typing import NamedTuple

import numpy as np

from monitor.inputs.bridges.outlets import StreamBlock, stream

HEART_RATE = stream("Strap Heart Rate", "HeartRate", 0, {"hr_bpm": "bpm"})
INTERVALS = stream("Strap Intervals", "IBI", 0, {"interval_s": "seconds"})
STREAMS = (HEART_RATE, INTERVALS)

WIDE_RATE, CONTACT, CONTACT_KNOWN, ENERGY, HAS_INTERVALS = 0x01, 0x02, 0x04, 0x08, 0x10
TICKS_PER_S = 1024

# A strap reports once a second, so its newest beat is half a second old, give or take as much.
USUAL_AGE_S = 0.5
MAX_AGE_S = 1.75  # with some slack for the radio; an older chain of intervals has missed a beat
CATCH_UP = 0.005  # the share by which stamps close up while they run ahead of their arrival


class Measurement(NamedTuple):
    hr_bpm: int
    contact: bool | None  # None if the strap cannot tell
    intervals_s: list[float]


def decode_measurement(packet: bytes) -> Measurement | None:
    """A packet's measurement; None if it is shorter than its flags say."""
    flags = packet[0] if packet else 0
    rate_ends = 3 if flags & WIDE_RATE else 2
    fixed_ends = rate_ends + (2 if flags & ENERGY else 0)
    if len(packet) < fixed_ends:
        return None
    count = (len(packet) - fixed_ends) // 2 if flags & HAS_INTERVALS else 0
    return Measurement(
        int.from_bytes(packet[1:rate_ends], "little"),
        bool(flags & CONTACT) if flags & CONTACT_KNOWN else None,
        [ticks / TICKS_PER_S for ticks in struct.unpack_from(f"<{count}H", packet, fixed_ends)],
    )


class HeartRateDecoder:
    """Times the beats by chaining their intervals, so that neighbours can be told from a gap."""

    def __init__(self) -> None:
        self._beat_at = -math.inf

    def feed(self, packet: bytes, arrival: float) -> list[StreamBlock]:
        measured = decode_measurement(packet)
        if measured is None:
            return []
        worn = measured.contact is not False and measured.hr_bpm > 0
        rate = np.array([[measured.hr_bpm if worn else math.nan]], dtype=float)
        batches = [StreamBlock(HEART_RATE, np.array([arrival]), rate)]
        intervals_s = np.array([interval for interval in measured.intervals_s if interval > 0])
        if worn and len(intervals_s):
            since_s = intervals_s.cumsum()
            age_s = arrival - self._beat_at - since_s[-1]
            if age_s > MAX_AGE_S:
                self._beat_at = arrival - USUAL_AGE_S - since_s[-1]
            stamps = self._beat_at + since_s * (1 - CATCH_UP if age_s < 0 else 1)
            self._beat_at = stamps[-1]
            batches.append(StreamBlock(INTERVALS, stamps, intervals_s[:, None]))
        return batches
