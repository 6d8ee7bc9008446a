"""Wrist signals with known content, and a wrist that has been given them."""

import numpy as np

from monitor.dsp.windows import Windows
from monitor.sensors.sensor import Features
from monitor.sensors.wrist.features import GROUPS
from monitor.sensors.wrist.sensor import Wrist

E4_STEP_US = 0.001281


def stamps(seconds, rate_hz):
    return np.arange(int(seconds * rate_hz)) / rate_hz


def skin(seconds, onsets_s=(), rate_hz=4, level_us=2.0, size_us=0.2, noise_us=0.001, relative=0):
    """A slow wave with a response of `size_us` at each onset."""
    t = stamps(seconds, rate_hz)
    x = level_us + np.sin(t / 20) * size_us / 8
    x += np.random.default_rng(0).normal(0, noise_us, len(t))
    for onset_s in onsets_s:
        since = np.maximum(t - onset_s, 0)
        shape = np.exp(-since / 3) - np.exp(-since / 0.7)
        x += size_us * shape / shape.max()
    return t, eda_rows(x, relative)


def eda_rows(x, relative=0):
    return np.column_stack((x, np.full(len(x), relative)))


def beat_times(seconds, hr_bpm=70.0, swing_s=0.02):
    """`hr_bpm` may be a function of time."""
    times = [0.0]
    while times[-1] < seconds:
        rate = hr_bpm(times[-1]) if callable(hr_bpm) else hr_bpm
        times.append(times[-1] + 60 / rate + swing_s * np.sin(1.3 * len(times)))
    return np.array(times)


def pulse(beats_s, rate_hz=64):
    """A wave with a dicrotic bump."""
    t = stamps(beats_s[-1], rate_hz)
    x = np.zeros(len(t))
    for lag in (-1, 0, 1):
        since = t - beats_s[np.clip(beats_s.searchsorted(t) - 1 + lag, 0, len(beats_s) - 1)]
        x += np.exp(-(((since - 0.1) / 0.11) ** 2)) + 0.35 * np.exp(-(((since - 0.35) / 0.13) ** 2))
    return t, 50 * x[:, None]


def intervals(beats_s):
    return beats_s[1:], np.diff(beats_s)[:, None]


def wrist(**roles):
    sensor = Wrist()
    for role, (t, values) in roles.items():
        sensor.push(role, t, values)
    return sensor


def every(start_s, stop_s, step_s=5.0):
    return Windows.ending(np.arange(start_s, stop_s + 1e-9, step_s), 20)


def reported(sensor, name, windows, baseline=None):
    """A feature as the engine gives it: NaN where its signal cannot be used."""
    (signal,) = next(group.signals for group in GROUPS if name in group.units)
    usable = sensor.conditions(windows)[signal].reason == ""
    return np.where(usable, Features(sensor, GROUPS, windows, baseline)[name], np.nan)


def reasons(sensor, signal, windows):
    return set(sensor.conditions(windows)[signal].reason)
