"""The ECG's signal stage: samples of any rate, unit and polarity in, beats and intervals out."""

import numpy as np

from monitor.contract.streams import Floats
from monitor.dsp.ring import Ring
from monitor.sensors.heart.beats import Intervals
from monitor.sensors.heart.ecg.clock import SampleClock
from monitor.sensors.heart.ecg.complexes import Complexes
from monitor.sensors.heart.ecg.quality import Heartbeats
from monitor.sensors.heart.ecg.timing import BeatTimer
from monitor.sensors.heart.ecg.waves import Waves


class Ecg:
    """Finds R peaks. `peaks` holds every heartbeat, and `intervals` those between normal beats."""

    def __init__(self) -> None:
        self.peaks = Ring("ecg", ("t_s",))
        self.intervals = Intervals("ecg", fewest_steady=1)
        self._clock, self._waves = SampleClock(), Waves()
        self._complexes, self._heartbeats = Complexes(), Heartbeats()
        self._timer = BeatTimer()

    def push(self, t: Floats, values: Floats) -> None:
        if not (samples := self._clock.push(t, values[:, 0])):
            return
        beats = [
            (*self._timer.add(beat), wave.at)
            for wave in self._waves.push(samples)
            for qrs in self._complexes.add(wave)
            for beat in self._heartbeats.add(qrs)
        ]
        if beats:
            beat_s, interval_s, sharp, at = np.array(beats).T
            self.peaks.append(beat_s, at, t_s=beat_s)
            self.intervals.add(beat_s, at, interval_s, sharp == 1)
