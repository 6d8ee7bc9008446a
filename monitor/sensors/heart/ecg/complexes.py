"""Which waves are QRS complexes, by their height and place, after Pan and Tompkins (1985).

A wave about as high as recent beats is taken at once. A lesser one is taken later, if the rhythm
turns out to have a hole where it lies.
"""

from collections import deque
from collections.abc import Iterator

from monitor.sensors.heart.ecg.waves import Wave

RECENT = 8
LEARNING_S = 6.0  # with no beat for so long, the height of beats is learnt afresh
# Heights as shares of recent beats' and as multiples of the noise. Noise raises the first share
# towards the second.
CLEAR = (0.3, 0.75, 4.0)
FAINT = (0.2, 0.5, 2.3)
T_WAVE_S = 0.36  # after a beat
T_WAVE_HEIGHT, T_WAVE_EDGE = 0.5, 0.8
HOLE = 1.5  # times the usual interval
MARGIN = 0.45  # of the usual interval: a faint beat is no nearer than this to its neighbours


class Complexes:
    """Passes on the waves that are beats, if the signal is an ECG at all."""

    def __init__(self) -> None:
        self._heights: deque[float] = deque(maxlen=RECENT)
        self._intervals_s: deque[float] = deque(maxlen=RECENT)
        self._level = float("inf")
        self._last: Wave | None = None
        self._passed: list[Wave] = []  # since the last beat

    def add(self, wave: Wave) -> Iterator[Wave]:
        yield from self._judge(wave)
        if self._passed and wave.t - self._passed[0].t >= LEARNING_S:
            waves, self._passed, self._last = self._passed, [], None
            highest = sorted(earlier.height for earlier in waves)[-3:]
            self._heights.clear()
            self._heights.extend(3 * highest[:1])
            self._level = highest[0]
            for earlier in waves:
                yield from self._judge(earlier)
            self._passed = [w for w in self._passed if wave.t - w.t < LEARNING_S / 2]

    def _judge(self, wave: Wave) -> Iterator[Wave]:
        last = self._last
        if last and wave.t - last.t < T_WAVE_S and _is_t_wave(wave, last, self._level):
            return
        if not self._reaches(wave, *CLEAR):
            self._passed.append(wave)
            return
        for beat in (*(self._missed(last.t, wave.t) if last else ()), wave):
            self._take(beat)
            yield beat

    def _reaches(self, wave: Wave, least: float, most: float, noises: float) -> bool:
        return wave.height >= max(least * self._level, min(most * self._level, noises * wave.noise))

    def _missed(self, from_s: float, to_s: float) -> list[Wave]:
        """The faint beats between two others."""
        if not self._passed or not self._intervals_s:
            return []
        usual_s = sorted(self._intervals_s)[len(self._intervals_s) // 2]
        if to_s - from_s < HOLE * usual_s:
            return []
        inside = (w for w in self._passed if min(w.t - from_s, to_s - w.t) > MARGIN * usual_s)
        best = max(inside, key=lambda wave: wave.height, default=None)
        if best is None or not self._reaches(best, *FAINT):
            return []
        return [*self._missed(from_s, best.t), best, *self._missed(best.t, to_s)]

    def _take(self, beat: Wave) -> None:
        if self._last:
            self._intervals_s.append(beat.t - self._last.t)
        self._heights.append(beat.height)
        # Below the median, so that large ectopic beats do not hide the normal ones between them;
        # but not so far below the highest that P waves, once taken, would go on being taken.
        heights = sorted(self._heights)
        self._level = max(heights[len(heights) // 3], heights[-3] / 2)
        self._last, self._passed = beat, []


def _is_t_wave(wave: Wave, beat: Wave, level: float) -> bool:
    """Whether a wave soon after a beat is much lower than beats are, or lower and blunter."""
    if wave.height < min(T_WAVE_HEIGHT * beat.height, CLEAR[1] * level):
        return True
    return wave.edge < T_WAVE_EDGE * min(beat.edge, wave.height)
