"""Is this skin, or the noise of an open circuit? Judged from the signal's texture, not its level.

Skin moves slowly: its swing is large beside the bend from one cell to the next. Noise does not.
The thresholds lie between white noise of any size and 54 hours of seated E4 recordings.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from monitor.signals.rolling import Tail, rolling, rolling_known_mean
from monitor.streams import Bools, Floats

# In cells of the 4 Hz grid.
SHORT, MIDDLE, LONG = 64, 256, 1024
FEWEST = 32

FLAT_US = 1e-6  # far below any converter's step
LOUD_US = 0.02  # a bend that would hide responses
NOISE_BEND_OVER_RANGE = 0.07  # over `SHORT`
SKIN_BEND_OVER_SD = 0.33  # over `MIDDLE`
FAINT_US = 0.003  # the bend of a converter's own noise, which is all that dry skin shows
STILL_US = 0.008  # the range of such a signal
DRY_US = 0.02  # Kleckner et al. (2018) take 0.05, but bands with a clear pulse read less
LIFT_US = 0.05  # a fall within one cell that only the electrodes can cause


class Contact(IntEnum):
    NONE = 0  # missing, flat or noise
    OPEN = 1  # reads zero
    EARLY = 2  # too little has been seen
    DOUBTFUL = 3  # very dry skin, or none: only a pulse can tell
    SKIN = 4


class Texture(NamedTuple):
    contact: Floats
    noise_us: Floats  # the typical bend
    loud: Bools


class ContactJudge:
    def __init__(self) -> None:
        self._short, self._middle = Tail(SHORT - 1, 3), Tail(MIDDLE - 1, 3)
        self._long = Tail(LONG - 1, 3)

    def push(self, level: Floats, step: Floats, bend: Floats, zero: Bools, known: Bools) -> Texture:
        """`step` and `bend` are unsmoothed. `known` marks levels that have no offset."""
        # A mean of roots is little moved by a few jolts.
        root = np.sqrt(bend)
        short = self._short.extended(level, -level, root)
        high, low = rolling(np.fmax, short[:2], SHORT)
        swing, noise = high + low, rolling_known_mean(short[2], SHORT, FEWEST // 4) ** 2
        loud = (noise > LOUD_US) & ~(noise < NOISE_BEND_OVER_RANGE * swing)

        middle = self._middle.extended(level, level * level, root)
        mean, square, mean_root = rolling_known_mean(middle, MIDDLE, FEWEST)
        lively = mean_root**2 < SKIN_BEND_OVER_SD * np.sqrt(np.abs(square - mean * mean))
        long = self._long.extended(lively * 1.0, -step, -level)
        was_lively, fall, depth = rolling(np.fmax, long, LONG)
        lifted = (fall > LIFT_US) & (level + depth < STILL_US) | known & (level < DRY_US)

        faint = noise < FAINT_US
        contact = np.where(faint, Contact.DOUBTFUL, Contact.NONE).astype(np.float64)
        contact[lively | faint & (was_lively == 1)] = Contact.SKIN
        contact[lifted & (swing < STILL_US)] = Contact.DOUBTFUL
        contact[np.isnan(mean)] = Contact.EARLY
        contact[loud | ~(swing > FLAT_US) & ~np.isnan(mean) | np.isnan(swing)] = Contact.NONE
        contact[zero & ~(swing > FLAT_US)] = Contact.OPEN
        return Texture(contact, noise, loud)
