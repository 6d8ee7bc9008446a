"""Whether complexes are heartbeats: they must stand out, look alike and keep some rhythm.

Each complex adds to the evidence for a heart, or takes from it. Complexes wait until that is
strong, so noise, hum and a loose lead give none, and a clean signal loses none of its first.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from monitor.sensors.heart.ecg.waves import SHAPE, Wave

REMEMBERED = 32
ALIKE = 0.8  # correlation of two complexes' slopes
# Heights as multiples of the noise. About 1 in 10 complexes of pure noise is audible.
FAINT, AUDIBLE, STRIKING = 2.0, 2.5, 8.0
SHARPEST = 1.7  # edge over height: beyond it lies what is left of hum
LARGEST_STEP = 0.7  # a wave that fails to return by more may be a jump of the electrode
FASTEST_S, SLOWEST_S, SILENCE_S, LONGEST_WAIT_S = 0.28, 3.0, 10.0, 60.0
REGULAR, ROUGH = 0.12, 0.25  # change of interval, from one of the last three of the same height
SAME_HEIGHT, LIKE_HEIGHT, ODD_HEIGHT = 1.5, 2.0, 5.0  # as factors; the last is an ectopic beat's
# Evidence. An odd complex counts little against a proven heart, or if it is striking.
PROOF = 10.0
FOR_REGULAR, FOR_ROUGH, FOR_ODD, AGAINST = 1.0, 0.4, -0.3, -1.0
INTERPOSED = 1.25  # times the usual interval: an odd complex between beats so near is an artefact
USUAL_SHARE = 0.35  # of the remembered complexes, which a beat of the usual shape resembles


class Heartbeat(NamedTuple):
    wave: Wave
    usual_shape: bool


class Heartbeats:
    """Holds complexes back until they prove to be a heart's."""

    def __init__(self) -> None:
        self._shapes, self._count = np.zeros((REMEMBERED, len(SHAPE) - 2)), 0
        self._recent: deque[tuple[float, float]] = deque(maxlen=3)  # intervals and heights
        self._usual_s: deque[float] = deque(maxlen=7)
        self._waiting: deque[Wave] = deque()
        self._evidence, self._proven = 0.0, False
        self._newest_s = self._given_s = self._disproved_s = -np.inf

    def add(self, wave: Wave) -> list[Heartbeat]:
        interval_s, self._newest_s = wave.t - self._newest_s, wave.t
        kin = self._kin(wave)
        weight = -PROOF if interval_s > SILENCE_S else self._weigh(wave, interval_s, kin)
        self._shapes[self._count % REMEMBERED] = wave.shape
        self._count += 1
        self._recent.append((interval_s, wave.height))
        self._evidence = min(max(self._evidence + weight, 0.0), PROOF)
        if self._evidence == 0:
            self._proven, self._disproved_s = False, wave.t
        self._proven |= self._evidence == PROOF
        if weight > 0:
            self._usual_s.append(interval_s)
            if self._evidence == PROOF:
                return [*self._release(wave), self._beat(wave, kin)]
        self._waiting.append(wave)
        while wave.t - self._waiting[0].t > LONGEST_WAIT_S:
            self._waiting.popleft()
        return []

    def _kin(self, wave: Wave) -> int:
        return int(np.count_nonzero(self._shapes @ wave.shape >= ALIKE))

    def _weigh(self, wave: Wave, interval_s: float, kin: int) -> float:
        if interval_s < FASTEST_S or not _is_audible(wave):
            return AGAINST
        if kin and wave.step < LARGEST_STEP:
            changes = [
                abs(interval_s / earlier_s - 1)
                for earlier_s, height in self._recent
                if _within(SAME_HEIGHT, wave.height, height)
            ]
            if changes and min(changes) <= REGULAR:
                return FOR_REGULAR
            if changes:
                return FOR_ROUGH if min(changes) <= ROUGH else AGAINST
        return FOR_ODD if self._proven or wave.height > STRIKING * wave.noise else AGAINST

    def _release(self, sure: Wave) -> Iterator[Heartbeat]:
        """The waiting complexes that, beside a sure beat, prove to be beats too."""
        doubted = []
        while self._waiting and self._waiting[0].t <= self._disproved_s:
            doubted.append(self._waiting.popleft())
        from_s = (self._waiting[0] if self._waiting else sure).t
        for wave in _lead_up(doubted, from_s, sure):
            yield self._beat(wave, self._kin(wave) - 1)
        while self._waiting:
            wave = self._waiting.popleft()
            kin = self._kin(wave) - 1
            if _is_like(wave, sure) or self._is_ectopic(wave, kin, sure):
                yield self._beat(wave, kin)

    def _is_ectopic(self, wave: Wave, kin: int, sure: Wave) -> bool:
        next_s = (self._waiting[0] if self._waiting else sure).t
        usual_s = sorted(self._usual_s)[len(self._usual_s) // 2]
        if kin < 1 and next_s - self._given_s < INTERPOSED * usual_s:
            return False
        return wave.height > FAINT * wave.noise and _within(ODD_HEIGHT, wave.height, sure.height)

    def _beat(self, wave: Wave, kin: int) -> Heartbeat:
        self._given_s = wave.t
        return Heartbeat(wave, kin >= USUAL_SHARE * min(self._count - 1, REMEMBERED))


def _lead_up(doubted: list[Wave], from_s: float, sure: Wave) -> list[Wave]:
    """Of complexes from before there was evidence, the beats that lead up to it without a break."""
    beats: list[Wave] = []
    odd: list[Wave] = []  # which count once a normal beat is found before them too
    for wave in reversed(doubted):
        if from_s - wave.t > SLOWEST_S:
            break
        if _is_audible(wave) and _is_like(wave, sure):
            beats, odd, from_s = [*beats, *odd, wave], [], wave.t
        elif wave.height > STRIKING * wave.noise and _within(ODD_HEIGHT, wave.height, sure.height):
            odd.append(wave)
    return beats[::-1]


def _is_audible(wave: Wave) -> bool:
    return wave.height > AUDIBLE * wave.noise and wave.edge < SHARPEST * wave.height


def _is_like(wave: Wave, beat: Wave) -> bool:
    return _within(LIKE_HEIGHT, wave.height, beat.height) and bool(wave.shape @ beat.shape >= ALIKE)


def _within(factor: float, one: float, other: float) -> bool:
    return one < factor * other and other < factor * one
