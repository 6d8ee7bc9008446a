"""E4 packets and their arrival times in; timed samples in physical units out. No I/O."""

import logging
import math
from collections import Counter

import numpy as np
from numpy.typing import ArrayLike

from monitor.contract.streams import Floats, StreamInfo
from monitor.inputs.bridges.e4 import packets
from monitor.inputs.bridges.outlets import StreamBlock, stream
from monitor.inputs.bridges.timing import DeviceClock

log = logging.getLogger(__name__)

BVP = stream("E4 BVP", "BVP", 64, {"bvp": "counts"})
EDA = stream(
    "E4 EDA",
    "EDA",
    4,
    {"eda_us": "microsiemens", "relative": "flag", "range_changed": "flag"},
    eda_relative="true",
)
TEMPERATURE = stream("E4 Temperature", "Temperature", 4, {"skin_temp_c": "celsius"})
MOTION = stream("E4 Motion", "ACC", 32, {"x_g": "g", "y_g": "g", "z_g": "g"})
BUTTON = stream("E4 Button", "Tag", 0, {"tag": "flag"})
BATTERY = stream("E4 Battery", "Battery", 0, {"battery": "counts"})
STREAMS = (BVP, EDA, TEMPERATURE, MOTION, BUTTON, BATTERY)

US_PER_COUNT = 0.001281  # the step between values in the maker's own exports
EDA_RANGE = 1024  # the reading has ten bits; the two above them are flags
PULSE_BAND_HZ = (0.5, 5.0)
WARM_UP_S = 4.0  # for about 3 s after a start, the optical sum is still climbing to its level
JITTER_PACKETS = 3


class _Sequence:
    """One signal's packets: which were lost, and when the samples of the others were taken."""

    def __init__(self, rate_hz: float, samples: int, counters: int | None) -> None:
        self._within_s = np.arange(samples) / rate_hz
        self._period_s = samples / rate_hz
        self._counters = counters
        self._last: tuple[int, float] | None = None
        self._index = 0
        self._clock = DeviceClock()

    def steps(self, counter: int, arrival: float) -> int:
        """How many packets on this one is: 1 if none was lost, 0 if it is a duplicate."""
        if self._last is None:
            return 1
        moved, by_time = counter - self._last[0], (arrival - self._last[1]) / self._period_s
        if self._counters is None:  # it is not known whether it counts packets or samples
            return moved if moved in (0, 1) else max(1, round(by_time))
        steps = moved % self._counters
        # The counter cannot tell how often it went round.
        rounds = max(0, math.floor((by_time - steps + JITTER_PACKETS) / self._counters))
        whole = steps + rounds * self._counters
        held_up = steps == 1 and by_time - whole > JITTER_PACKETS
        return 1 if held_up else whole

    def advance(self, counter: int, arrival: float, steps: int, skip_s: float) -> Floats | None:
        """The packet's stamps, or None within `skip_s` of the start."""
        self._last = counter, arrival
        device_s = self._within_s + (self._index + steps - 1) * self._period_s
        self._index += steps
        if device_s[0] < skip_s:
            self._clock.settle(float(device_s[-1]), arrival)
            return None
        return self._clock.stamps(device_s, arrival)


class _PulseWave:
    """Green differences to a pulse wave: summed, band-passed, and negated so that beats point up.

    The filter is a second-order Butterworth at each edge. Summing cancels one of the high-pass's
    two zeros, so no level builds up, and a lost packet leaves no step to ring on.
    """

    def __init__(self) -> None:
        low, high = (math.tan(math.pi * hz / BVP.rate_hz) for hz in PULSE_BAND_HZ)
        self._sections = [
            self._section(low, -1, 1, 0),
            self._section(high, *np.array([1, 2, 1]) * high**2),
        ]
        self._states = [(0.0, 0.0), (0.0, 0.0)]

    @staticmethod
    def _section(warped: float, b0: float, b1: float, b2: float) -> list[float]:
        damping, square = math.sqrt(2) * warped, warped**2
        terms = b0, b1, b2, 2 * (square - 1), 1 - damping + square
        return [float(term / (1 + damping + square)) for term in terms]

    def push(self, deltas: list[int]) -> list[float]:
        wave = [float(delta) for delta in deltas]
        for n, (b0, b1, b2, a1, a2) in enumerate(self._sections):
            first, second = self._states[n]
            for i, x in enumerate(wave):
                wave[i] = y = b0 * x + first
                first, second = b1 * x - a1 * y + second, b2 * x - a2 * y
            self._states[n] = first, second
        return wave


class _Conductance:
    """Change in conductance since the first sample. The absolute level cannot be had."""

    def __init__(self) -> None:
        self._last: tuple[int, int] | None = None
        self._counts = self._last_fall = 0

    def push(self, packet: packets.EdaPacket) -> list[tuple[float, int, bool]]:
        rows = []
        for fast, slow in zip(packet.fast, packet.slow, strict=True):
            last_fast, last_slow = self._last or (fast, slow)
            fall = last_fast - fast
            if fast // EDA_RANGE != last_fast // EDA_RANGE:
                fall = (fall + EDA_RANGE // 2) % EDA_RANGE - EDA_RANGE // 2
            # A new offset moves the reading by an unknown amount, which is no skin response. It
            # comes mostly in mid-rise, so the step before is a better stand-in than none.
            range_changed = slow != last_slow
            self._counts += self._last_fall if range_changed else fall
            self._last_fall = 0 if range_changed else fall
            self._last = fast, slow
            rows.append((self._counts * US_PER_COUNT, 1, range_changed))
        return rows


def _batch(info: StreamInfo, stamps: Floats, values: ArrayLike) -> list[StreamBlock]:
    return [StreamBlock(info, stamps, np.reshape(values, (len(stamps), -1)))]


class E4Decoder:
    """Turns packets into samples. `tally` counts those "received", "lost" and "unreadable"."""

    def __init__(self) -> None:
        self.tally: Counter[str] = Counter()
        self._conductance = _Conductance()  # outlives a dropped link, so the level does not jump
        self._told_of_firmware = False
        self.restart()

    def restart(self) -> None:
        """Begin the counters anew, as the band does when it is told to start again."""
        self._pulse = _PulseWave()
        self._sequences = {
            packets.BVP: _Sequence(BVP.rate_hz, 11, 63),
            packets.EDA: _Sequence(EDA.rate_hz, 6, 255),
            packets.MOTION: _Sequence(MOTION.rate_hz, 6, 255),
            packets.TEMPERATURE: _Sequence(TEMPERATURE.rate_hz, 8, None),
        }

    def feed(self, characteristic: str, packet: bytes, arrival: float) -> list[StreamBlock]:
        """Decode a packet. `characteristic` is the short UUID; `arrival` is on the LSL clock."""
        if characteristic == packets.BUTTON:
            pressed = packets.decode_button(packet) is not None
            return _batch(BUTTON, np.array([arrival]), 1.0) if pressed else []
        if len(packet) != packets.PACKET_BYTES:
            self.tally["unreadable"] += 1
            return []
        if characteristic == packets.BATTERY:
            return _batch(BATTERY, np.array([arrival]), packets.decode_battery(packet))
        if characteristic == packets.BVP:
            return self._bvp(packet, arrival)
        if characteristic == packets.EDA:
            return self._eda(packet, arrival)
        if characteristic == packets.MOTION:
            info, (counter, values) = MOTION, packets.decode_motion(packet)
        else:
            info, (counter, values) = TEMPERATURE, packets.decode_temperature(packet)
        stamps = self._stamps(characteristic, counter, arrival)
        return [] if stamps is None else _batch(info, stamps, values)

    def _bvp(self, packet: bytes, arrival: float) -> list[StreamBlock]:
        counter, green, _ = packets.decode_bvp(packet)
        stamps = self._stamps(packets.BVP, counter, arrival, WARM_UP_S)
        return [] if stamps is None else _batch(BVP, stamps, self._pulse.push(green))

    def _eda(self, packet: bytes, arrival: float) -> list[StreamBlock]:
        decoded = packets.decode_eda(packet)
        if decoded is None:
            self.tally["unreadable"] += 1
            if not self._told_of_firmware:
                self._told_of_firmware = True
                log.warning(
                    "This band's firmware sends EDA in a layout that is not understood, so it is "
                    "left out. A log made with --log-packets would help to decode it."
                )
            return []
        stamps = self._stamps(packets.EDA, decoded.counter, arrival)
        return [] if stamps is None else _batch(EDA, stamps, self._conductance.push(decoded))

    def _stamps(
        self, characteristic: str, counter: int, arrival: float, skip_s: float = 0.0
    ) -> Floats | None:
        sequence = self._sequences[characteristic]
        steps = sequence.steps(counter, arrival)
        if steps == 0:
            return None
        self.tally["received"] += 1
        self.tally["lost"] += steps - 1
        return sequence.advance(counter, arrival, steps, skip_s)
