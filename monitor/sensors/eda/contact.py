"""Is this skin, or the noise of an open circuit? Judged from the signal's texture, not its level.

Skin moves slowly: its swing is large beside the bend from one cell to the next. Noise does not.
The thresholds lie between white noise of any size and seated E4 recordings.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from monitor.contract.streams import Bools, Floats
from monitor.dsp.rolling import Tail, rolling, rolling_known_mean

# In cells of the 4 Hz grid.
SHORT, BRIEF, MIDDLE, LONG, LONGEST = 64, 128, 256, 1024, 2048
FEWEST = 32

FLAT_US = 1e-6  # far below any converter's step
STUCK_US = 2e-5  # a range that only rounding makes: an EmotiBit at the floor of its scale
FLOOR_US = 0.05  # a reading that is stuck below this is an open circuit
LOUD_US = 0.02  # a bend that would hide responses at the wrist
NOISE_BEND_OVER_RANGE = 0.07  # over `SHORT`
LIVELY_BEND_OVER_SD = 0.33  # over `MIDDLE`
DRIFT_BEND_OVER_SD = 0.5  # over `LONG`, where noise strays less from its usual 0.7
WHITE_BEND_OVER_SD = 0.47  # over `BRIEF` or `MIDDLE`: no slow structure at all
MIN_BEND_US = 0.0005  # or a reading that seldom flips its last bit would look smooth
FAINT_US = 0.003  # the bend of a converter's own noise, which is all that dry skin shows
NOISIER = 3.0  # than at its quietest: more is a new fault, not the same skin at rest
NOISIER_IF_WHITE = 2.0
STILL_US = 0.008  # the range of such a signal
DRY_US = 0.02  # Kleckner et al. (2018) take 0.05, but bands with a clear pulse read less
LIFT_US = 0.05  # a fall within one cell that only the electrodes can cause


class Contact(IntEnum):
    NONE = 0  # missing, flat or noise
    OPEN = 1  # reads zero, or the floor of its scale
    EARLY = 2  # too little has been seen
    DOUBTFUL = 3  # very dry skin, or none: only a pulse can tell
    SKIN = 4
    QUIET = 5  # skin until lately, now only its noise: at rest, unless a pulse wave has died too


class Texture(NamedTuple):
    contact: Floats
    noise_us: Floats  # the typical bend
    loud: Bools


class ContactJudge:
    def __init__(self) -> None:
        self._moments, self._lively = Tail(LONG - 1, 3), Tail(LONG - 1, 1)
        self._lows = Tail(LONGEST - 1, 3)

    def push(self, level: Floats, step: Floats, bend: Floats, zero: Bools, known: Bools) -> Texture:
        """Judge new cells. `step` and `bend` are unsmoothed; `known` marks absolute levels."""
        # A mean of roots is little moved by a few jolts.
        moments = self._moments.extended(level, level * level, np.sqrt(bend))
        recent = moments[:, LONG - SHORT :]
        high = rolling(np.fmax, recent[0], SHORT)
        swing = high - rolling(np.fmin, recent[0], SHORT)
        noise = rolling_known_mean(recent[2], SHORT, FEWEST // 4) ** 2

        early, lively, drifts, white, turned_white = _structure(moments)
        (was_lively,) = rolling(np.fmax, self._lively.extended(lively), LONG)
        # The step into a fault looks lively, so what came before it is remembered for longer.
        lows = self._lows.extended(step, level, np.where(early, np.nan, noise))
        drop, lowest, hush = rolling(np.fmin, lows, LONGEST)
        faint = noise < FAINT_US
        resting = (drifts | (was_lively == 1)) & (faint | (noise < NOISIER * hush))
        # Only dry skin comes so far to rest that it shows nothing but noise, and the same noise.
        new_noise = noise > NOISIER_IF_WHITE * np.maximum(hush, MIN_BEND_US)
        fault = turned_white & new_noise | white & ~faint
        fault &= noise <= LOUD_US  # a loud amplifier can hide resting skin
        loud = (noise > LOUD_US) & ~(noise < NOISE_BEND_OVER_RANGE * swing) & ~resting

        lifted = (drop < -LIFT_US) & (high - lowest < STILL_US) | known & (high < DRY_US)
        varies = swing > STUCK_US

        contact = np.where(faint, float(Contact.DOUBTFUL), Contact.NONE)
        contact[lively | resting] = Contact.SKIN
        contact[resting & white & faint] = Contact.QUIET
        contact[lifted & (swing < STILL_US)] = Contact.DOUBTFUL
        contact[early] = Contact.EARLY
        contact[loud | fault & ~lifted | ~(varies | early) | np.isnan(swing)] = Contact.NONE
        contact[(zero | known & ~early & (high < FLOOR_US)) & ~varies] = Contact.OPEN
        return Texture(contact, noise, loud)


def _structure(moments: Floats) -> tuple[Bools, Bools, Bools, Bools, Bools]:
    """Whether it is early, and whether the signal is lively, drifts, is white, or has turned so."""
    bend, sd = _bend_and_sd(moments[:, LONG - MIDDLE :], MIDDLE, FEWEST)
    early, white = np.isnan(bend + sd), bend > WHITE_BEND_OVER_SD * sd
    lively = np.maximum(bend, MIN_BEND_US) < LIVELY_BEND_OVER_SD * sd
    bend, sd = _bend_and_sd(moments, LONG, LONG // 2)
    drifts = np.maximum(bend, MIN_BEND_US) < DRIFT_BEND_OVER_SD * sd
    bend, sd = _bend_and_sd(moments[:, LONG - BRIEF :], BRIEF, BRIEF)
    return early, lively, drifts, white, white | (bend > WHITE_BEND_OVER_SD * sd)


def _bend_and_sd(moments: Floats, cells: int, fewest: int) -> tuple[Floats, Floats]:
    mean, square, root = rolling_known_mean(moments, cells, fewest)
    return root * root, np.sqrt(np.abs(square - mean * mean)) + FLAT_US
