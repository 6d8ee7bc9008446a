"""The emotion paper's sequence: 15 steps to a window, for the eye and the skin alike."""

import numpy as np

from monitor.contract.streams import Floats

STEPS = 15


def filled(steps: Floats) -> Floats:
    """Windows x steps, with empty steps interpolated and the ends held. All NaN stays NaN."""
    known, place = ~np.isnan(steps), np.arange(STEPS)
    before = np.maximum.accumulate(np.where(known, place, -1), axis=1)
    after = np.minimum.accumulate(np.where(known, place, STEPS)[:, ::-1], axis=1)[:, ::-1]
    before, after = np.where(before < 0, after, before), np.where(after == STEPS, before, after)
    window = np.arange(len(steps))[:, None]
    low, high = steps[window, before % STEPS], steps[window, after % STEPS]
    return low + (high - low) * ((place - before) / np.maximum(after - before, 1))
