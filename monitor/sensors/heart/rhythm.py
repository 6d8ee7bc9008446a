"""Follow the heart rate through movement, when single beats can no longer be found.

Every 2 s, the spectrum of the last 6 s updates a belief over all rates (the forward pass of a
hidden Markov model). A clear pulse moves the belief at once; a disturbed one only nudges it, and
without either it sinks back to the rates of the last few minutes.
"""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from monitor.contract.streams import Bools, Floats, Ints
from monitor.dsp.ring import Ring
from monitor.dsp.rolling import Tail, rolling_mean
from monitor.dsp.running_baseline import RunningBaseline
from monitor.sensors.heart.beats import RATE_COLUMNS

RATE_HZ = 16
FRAME, HOP = 6 * RATE_HZ, 2 * RATE_HZ
LEVELLING = RATE_HZ  # a second counts for less the louder it is: that is movement, not pulse
RATES_BPM = np.arange(40.0, 191.0, 2.0)

# Chosen against the chest strap, on every other person of Office Tasks.
TRUST = 4.0  # log likelihood of a rate that holds all of a frame's power
DRIFT_BPM = 1.2  # typical change from one frame to the next
BEAT_SPREAD, DOUBT = 0.14, 0.02  # how far a beat lies from the rate, and how often it is wrong
RETURN = 0.03  # chance per frame of a return to the rates of recent beliefs
RECENT_BELIEFS, BELIEF_EVERY = 16, 4  # so many, one from every so many frames
RESTART = 1e-3  # chance per frame that the rate is anywhere, so a wrong track is left
LARGEST_DOUBT_BPM = 5.5  # the belief's mean deviation, for a rate to be reported

# A sensor's electronics leave faint lines in its hiss. Only power above this many times the
# wave's mean squared bend can be a pulse.
OVER_HISS = 4.0
NEIGHBOURS_BPM = 20.0  # noise of any colour has as much power this far from a rate as at it

# Mean clarity over so many frames. Hours of white, brown and band-limited noise stay below each.
# Noise as narrow as the pulse's own band passes for 3% of the time.
CLEAR = (8, 0.15)
FAINT = ((16, 0.11), (32, 0.065), (64, 0.045), (128, 0.035))
# A faint pulse is dropped once its recent frames are no better than most noise.
LOST = (16, 0.012)
RECENT = (8, 0.015)  # and its rate is withheld sooner
FULL_CLARITY = 0.25

_PRIOR = np.exp(-0.5 * (np.log(RATES_BPM / 80) / 0.25) ** 2)
_PRIOR /= _PRIOR.sum()
_APART_BPM = np.abs(RATES_BPM[:, None] - RATES_BPM)
_DRIFT = np.exp(-_APART_BPM / DRIFT_BPM)
_STEP = (1 - RETURN - RESTART) * _DRIFT / _DRIFT.sum(axis=0) + RESTART * _PRIOR[:, None]
_NEAR = np.exp(-0.5 * (_APART_BPM / NEIGHBOURS_BPM) ** 2)
_CONTRAST = np.eye(len(RATES_BPM)) - _NEAR / _NEAR.sum(axis=1, keepdims=True)
_TAPER = np.sqrt(np.hanning(FRAME + 2)[1:-1])
_HARMONICS_HZ = np.array((RATES_BPM, 2 * RATES_BPM)) / 60
_ANGLE = 2 * np.pi * np.outer(_HARMONICS_HZ, np.arange(FRAME) / RATE_HZ)
_WAVES = np.concatenate((np.cos(_ANGLE), np.sin(_ANGLE)))


class Rhythm:
    """Tracks the rate. A frame's clarity is how far its power stands out at the expected rate.

    `clear` is 1 where `hr_bpm` is good enough to report. `followed` is 1 where there is a pulse
    at all, so that a mean weighted by `clean_s` means something.
    """

    def __init__(self, beats: Ring, gain: Callable[[Floats], Floats]) -> None:
        """`gain` gives, for frequencies in Hz, the size in the slope of a sine in the raw wave."""
        self._beats, self._hiss_floor = beats, OVER_HISS * gain(_HARMONICS_HZ) ** 2
        self.ring = Ring("bvp", (*RATE_COLUMNS, "clear", "followed"))
        self._tail = Tail(FRAME + LEVELLING - 2, 2)
        self._clarities = Tail(FAINT[-1][0] - 1, 1)
        self._belief, self._returning = _PRIOR, RETURN * _PRIOR
        self._frames, self._usual = 0, RunningBaseline()

    def push(self, t: Floats, at: Floats, slope: Floats, bend: Floats) -> None:
        """Take cells of the filtered wave's slope and the raw wave's bend, at `RATE_HZ`."""
        cells = self._tail.extended(slope, bend)
        ends = np.flatnonzero(np.floor(t * RATE_HZ) % HOP == 0)
        if not len(ends):
            return
        share = self._shares(cells, ends)
        beat_bpm = self._last_beat_bpm(at[ends])
        # A slow, sharp pulse has more power in its harmonics; a clean beat settles which is which.
        likelihoods, beaten = np.exp(TRUST * share), ~np.isnan(beat_bpm)
        off = (RATES_BPM / beat_bpm[beaten, None] - 1) / BEAT_SPREAD
        likelihoods[beaten] *= np.exp(-off * off / 2) + DOUBT
        expected, beliefs = self._follow(likelihoods)
        hr_bpm = (beliefs[:, None, :] @ RATES_BPM)[:, 0]
        doubt_bpm = (beliefs[:, None, :] @ np.abs(RATES_BPM - hr_bpm[:, None])[:, :, None])[:, 0, 0]
        clarity = (expected[:, None, :] @ (_CONTRAST @ share[:, :, None]))[:, 0, 0]
        clarity = np.where(beaten, np.maximum(clarity, FULL_CLARITY), clarity)
        self._publish(t[ends] - LEVELLING / 2 / RATE_HZ, at[ends], hr_bpm, doubt_bpm, clarity)

    def _shares(self, cells: Floats, ends: Ints) -> Floats:
        """For each frame and rate, the share of the frame's power that such a pulse explains."""
        size = np.sqrt(rolling_mean(cells[0] * cells[0], LEVELLING) + 1e-30)
        level = cells[:, LEVELLING // 2 : 1 - LEVELLING // 2] / (size * np.sqrt(size))
        level = np.where(np.abs(level[0]) > 0, level, 0.0)  # neither missing nor flat
        frames, bends = sliding_window_view(level, FRAME, axis=1)[:, ends] * _TAPER
        # A stack of products, one per frame, has the same bits in any batch.
        parts = (_WAVES @ frames[:, :, None]).reshape(len(ends), 2, 2, -1) ** 2
        power, hiss = (x[:, None, :] @ x[:, :, None] for x in (frames, bends))
        lines = np.maximum(parts[:, 0] + parts[:, 1] - hiss * self._hiss_floor, 0.0)
        first, second = (lines / (power * (FRAME / 2) + 1e-300)).transpose(1, 0, 2)
        # The second harmonic supports its fundamental, but cannot stand in for it.
        return first + np.minimum(second, 2 * first)

    def _last_beat_bpm(self, at: Floats) -> Floats:
        """The rate by each frame's last beat; NaN if none was accepted during its hop."""
        known = self._beats["at"]
        first, stop = known.searchsorted((at - HOP / RATE_HZ, at), side="right")
        rates = np.full(len(at), np.nan)
        rates[stop > first] = self._beats["hr_bpm"][stop[stop > first] - 1]
        return rates

    def _publish(
        self, t: Floats, at: Floats, hr_bpm: Floats, doubt_bpm: Floats, clarity: Floats
    ) -> None:
        (recent,) = np.nan_to_num(self._clarities.extended(clarity))

        def reaches(frames: int, least: float) -> Bools:
            return rolling_mean(recent[1 - len(t) - frames :], frames) >= least

        faint = np.logical_or.reduce([reaches(*level) for level in FAINT])
        followed = reaches(*CLEAR) | faint & reaches(*LOST)
        clean_s = np.minimum(np.maximum(clarity / FULL_CLARITY, 0.0), 1.0) * (HOP / RATE_HZ)
        clear = followed & (doubt_bpm <= LARGEST_DOUBT_BPM) & (clarity != 0) & reaches(*RECENT)
        self.ring.append(
            t,
            at,
            hr_bpm=hr_bpm,
            clean_s=clean_s,
            usual_bpm=self._usual.add(t, hr_bpm, clean_s * followed)[0],
            clear=clear,
            followed=followed,
        )

    def _follow(self, likelihoods: Floats) -> tuple[Floats, Floats]:
        """The belief before and after each frame."""
        before, after = np.empty((2, *likelihoods.shape))
        for i, likelihood in enumerate(likelihoods):
            before[i] = expected = _STEP @ self._belief + self._returning
            after[i] = self._belief = expected * likelihood / (expected @ likelihood)
            self._frames += 1
            if self._frames % BELIEF_EVERY == 0:
                beliefs = min(self._frames // BELIEF_EVERY, RECENT_BELIEFS)
                self._returning += (RETURN * self._belief - self._returning) / beliefs
        return before, after
