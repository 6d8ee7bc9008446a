"""Rows of the camera's colour stream, made from one trace of red, green and blue."""

import numpy as np

from monitor.sensors.heart.camera_wave import SIGNATURE

SKIN = np.array([180.0, 140.0, 120.0])


def planted(t, rate_bpm, colour=SIGNATURE, swing=0.003):
    return SKIN * (1 + swing * np.outer(np.sin(2 * np.pi * rate_bpm / 60 * t), colour))


def colour_rows(rgb, random=None, edges=100.0, speed=0.0, lips_part=0.0):
    """Every patch gets the trace, with noise of its own if `random` is given."""
    patches = np.tile(rgb, 3) + (random.normal(0, 0.05, (len(rgb), 9)) if random else 0)
    return np.column_stack((patches, *np.broadcast_arrays(edges, speed, lips_part, rgb[:, 0])[:3]))
