"""Follow the heart rate through movement, when single beats can no longer be found.

Every 2 s, the spectrum of the last 8 s updates a belief over all rates (the forward pass of a
hidden Markov model). A clear pulse moves the belief at once; a disturbed one only nudges it.
"""

import numpy as np

from monitor.contract.streams import Bools, Floats
from monitor.dsp.ring import Ring
from monitor.dsp.rolling import Tail, rolling_mean
from monitor.dsp.running_baseline import RunningBaseline
from monitor.sensors.heart.beats import RATE_COLUMNS

RATE_HZ = 16
FRAME, HOP = 8 * RATE_HZ, 2 * RATE_HZ
LEVELLING = RATE_HZ  # each second gets the same power, so that one jolt cannot fill a frame
RATES_BPM = np.arange(40.0, 191.0, 2.0)

# Chosen by how well the belief foretold the E4's next clean beats after a disturbance.
TRUST = 2.5  # log likelihood of a rate that holds all of a frame's power
DRIFT_BPM = 1.2  # typical change from one frame to the next
BEAT_SPREAD, DOUBT = 0.12, 0.02  # how far a beat lies from the rate, and how often it is wrong
RESTART = 1e-3  # chance per frame that the rate is anywhere, so a wrong track is left

# Mean clarity over so many frames. Hours of white, brown and band-limited noise stay below each.
CLEAR = (8, 0.17)
FAINT = ((32, 0.10), (64, 0.09))
# A faint pulse is dropped once its recent frames are no better than most noise.
LOST = (16, 0.075)
NOISE_CLARITY, FULL_CLARITY = 0.05, 0.3

_PRIOR = np.exp(-0.5 * (np.log(RATES_BPM / 80) / 0.25) ** 2)
_PRIOR /= _PRIOR.sum()
_DRIFT = np.exp(-np.abs(RATES_BPM[:, None] - RATES_BPM) / DRIFT_BPM)
_STEP = (1 - RESTART) * _DRIFT / _DRIFT.sum(axis=0) + RESTART * _PRIOR[:, None]
_TAPER = np.sqrt(np.hanning(FRAME + 2)[1:-1])
_ANGLE = 2 * np.pi * np.outer(RATES_BPM / 60, np.arange(FRAME) / RATE_HZ)
_WAVES = np.concatenate([wave(k * _ANGLE) for wave in (np.cos, np.sin) for k in (1, 2)])


class Rhythm:
    """Tracks the rate. A frame's clarity is the share of its power at the rate expected for it.

    `clear` is 1 where `hr_bpm` is good enough to report. `followed` is 1 where there is a pulse
    at all, so that a mean weighted by `clean_s` means something.
    """

    def __init__(self, beats: Ring) -> None:
        self._beats = beats
        self.ring = Ring("bvp", (*RATE_COLUMNS, "clear", "followed"))
        self._tail = Tail(FRAME + LEVELLING - 2, 1)
        self._clarities = Tail(FAINT[-1][0] - 1, 1)
        self._belief, self._usual = _PRIOR, RunningBaseline()

    def push(self, t: Floats, at: Floats, slope: Floats) -> None:
        """Take cells of the pulse wave's slope, at `RATE_HZ`."""
        (slope,) = self._tail.extended(slope)
        ends = np.flatnonzero(np.floor(t * RATE_HZ) % HOP == 0)
        if not len(ends):
            return
        middle = slope[LEVELLING // 2 : 1 - LEVELLING // 2]
        level = middle / np.sqrt(rolling_mean(slope * slope, LEVELLING) + 1e-30)
        frames = np.where(np.isnan(level), 0.0, level)[ends[:, None] + np.arange(FRAME)] * _TAPER
        # A stack of products, one per frame, has the same bits in any batch.
        parts = (_WAVES @ frames[:, :, None]).reshape(len(ends), 2, 2, -1) ** 2
        power = np.maximum(frames[:, None, :] @ frames[:, :, None], FRAME / 4) * (FRAME / 2)
        first, second = ((parts[:, 0] + parts[:, 1]) / power).transpose(1, 0, 2)
        # The second harmonic supports its fundamental, but cannot stand in for it.
        share = first + np.minimum(second, 2 * first)
        beat_bpm = self._last_beat_bpm(at[ends])
        # A slow, sharp pulse has more power in its harmonics; a clean beat settles which is which.
        off = np.nan_to_num(RATES_BPM / beat_bpm[:, None] - 1) / BEAT_SPREAD
        expected, beliefs = self._follow(np.exp(TRUST * share) * (np.exp(-off * off / 2) + DOUBT))
        hr_bpm = np.add.accumulate(beliefs * RATES_BPM, axis=1)[:, -1]
        clarity = np.add.accumulate(expected * share, axis=1)[:, -1]
        clarity = np.where(np.isnan(beat_bpm), clarity, np.maximum(clarity, FULL_CLARITY))
        self._publish(t[ends] - LEVELLING / 2 / RATE_HZ, at[ends], hr_bpm, clarity)

    def _last_beat_bpm(self, at: Floats) -> Floats:
        """The rate by each frame's last beat; NaN if none was accepted during its hop."""
        known = self._beats["at"]
        first, stop = known.searchsorted((at - HOP / RATE_HZ, at), side="right")
        rates = np.full(len(at), np.nan)
        rates[stop > first] = self._beats["hr_bpm"][stop[stop > first] - 1]
        return rates

    def _publish(self, t: Floats, at: Floats, hr_bpm: Floats, clarity: Floats) -> None:
        (recent,) = np.fmax(self._clarities.extended(clarity), 0.0)

        def reaches(frames: int, least: float) -> Bools:
            return rolling_mean(recent[1 - len(t) - frames :], frames) >= least

        clear = reaches(*CLEAR)
        followed = clear | (reaches(*FAINT[0]) | reaches(*FAINT[1])) & reaches(*LOST)
        worth = (clarity - NOISE_CLARITY) / (FULL_CLARITY - NOISE_CLARITY)
        clean_s = np.minimum(np.maximum(worth, 0.0), 1.0) * (HOP / RATE_HZ)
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
            before[i] = expected = _STEP @ self._belief
            after[i] = self._belief = expected * likelihood / (expected @ likelihood)
        return before, after
