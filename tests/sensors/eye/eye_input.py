"""Simulated eye-tracker input with a known truth. It tests machinery, never accuracy."""

from itertools import pairwise

import numpy as np

from monitor.config.study import Screen
from monitor.contract.scenes import Scene, Scenes
from monitor.dsp.windows import Windows
from monitor.sensors.eye.features import GROUPS
from monitor.sensors.eye.sensor import Eye
from monitor.sensors.sensor import Features

SCREEN = Screen()


def stamps(seconds, rate_hz):
    return np.arange(int(seconds * rate_hz)) / rate_hz


def on_screen(x_deg, y_deg):
    x = 0.5 + np.tan(np.radians(x_deg)) * SCREEN.distance_cm / SCREEN.width_cm
    y = 0.5 + np.tan(np.radians(y_deg)) * SCREEN.distance_cm / SCREEN.height_cm
    return np.column_stack((x, y, np.zeros(len(x))))


def shuttle_deg(t, amplitude_deg=10.0, every_s=0.5, lasting_s=0.045):
    """To and fro about the centre. The speed follows a raised cosine, peaking at twice its mean."""
    number, since_s = np.divmod(t, every_s)
    done = np.where(number > 0, np.minimum(since_s / lasting_s, 1), 1)
    done = done - np.sin(2 * np.pi * done) / (2 * np.pi)
    return amplitude_deg * (done - 0.5) * (-1) ** number


def shuttle(t, noise_deg=0.0, seed=0):
    x, y = np.random.default_rng(seed).normal(0, noise_deg, (2, len(t)))
    return on_screen(shuttle_deg(t) + x, y)


def alive(size):
    """With the least of noise, since a size that never changes is taken for frozen."""
    return size + 1e-9 * (np.arange(len(size)) % 2)


def tracked(gaze, number):
    return np.column_stack((gaze[:, :2], number, np.zeros(len(gaze))))


def both_eyes(size, in_mm=1):
    size = alive(size)
    return np.column_stack((size, size, np.full(len(size), in_mm)))


def during(t, *stretches):
    return np.any([(t >= start) & (t < end) for start, end in stretches], axis=0)


def grey(changes):
    """Scenes from (start_s, brightness) pairs."""
    scenes = Scenes()
    for start_s, brightness in changes:
        scenes.show(start_s, Scene(start_s, brightness=brightness))
    return scenes


def fed(role, t, values, scenes=None, cuts=()):
    """An eye that has seen a whole file, which ends as the engine ends one."""
    eye = Eye(SCREEN, scenes or Scenes())
    for first, stop in pairwise(sorted({0, *cuts, len(t)})):
        eye.push(role, t[first:stop], values[first:stop])
    eye.push(role, t[-1:] + 0.5, np.full((1, values.shape[1]), np.nan))
    return eye


def window(start_s, end_s):
    return Windows(np.array([float(start_s)]), np.array([float(end_s)]))


def features(eye, start_s, end_s, baseline=None):
    found = Features(eye, GROUPS, window(start_s, end_s), baseline)
    return {name: found[name][0] for name in found}
