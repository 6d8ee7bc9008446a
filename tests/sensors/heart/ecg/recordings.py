"""Labelled ECGs, and how well found beats agree with their labels."""

from typing import NamedTuple

import numpy as np

from monitor.sensors.heart.ecg.stage import Ecg

RATE_HZ, TOLERANCE_S = 360, 0.075


class Record(NamedTuple):
    t: np.ndarray
    mv: np.ndarray
    beats_s: np.ndarray
    kinds: np.ndarray


def mit_bih(path, seconds=600):
    record = np.load(path)
    mv = np.cumsum(record["ecg_steps"])[: seconds * RATE_HZ] / 200
    inside = record["beats"] < len(mv)
    beats_s = record["beats"][inside] / RATE_HZ
    return Record(np.arange(len(mv)) / RATE_HZ, mv, beats_s, record["kinds"][inside])


def drawn(beats_s, rate_hz):
    """An ECG whose R peaks are known exactly."""
    t = np.arange(int(beats_s[-1] * rate_hz)) / rate_hz
    since = t - beats_s[np.searchsorted(beats_s, t + 0.2).clip(1) - 1]
    waves = ((-0.15, 0.02, 0.1), (0, 0.012, 1), (0.03, 0.012, -0.3), (0.25, 0.04, 0.3))
    return t, sum(size * np.exp(-0.5 * ((since - at) / width) ** 2) for at, width, size in waves)


def detected(t, x):
    stage = Ecg()
    stage.push(t, x[:, None])
    return stage


def near(times_s, others_s, tolerance_s=TOLERANCE_S):
    return (np.abs(times_s[:, None] - others_s) <= tolerance_s).any(axis=1)


def f1(pairs):
    """Over all beats of (labelled, found) pairs."""
    pairs = list(pairs)
    hits = sum(min(near(a, b).sum(), near(b, a).sum()) for a, b in pairs)
    return 2 * hits / sum(len(a) + len(b) for a, b in pairs)


def rmssd_ms(stage):
    return 1000 * np.sqrt(np.nanmean(stage.intervals.ring["change_s"] ** 2))


def maus_errors_ms(folder):
    """Each person's resting RMSSD, less that of the authors' intervals."""
    import pandas as pd

    table = pd.read_csv(folder / "intervals.csv").query("part == 'rest'")
    for person, rows in table.groupby("person"):
        signals = np.load(folder / f"{person:03}.npz")
        if "rest_ecg" in signals:
            x = signals["rest_ecg"].astype(float)
            theirs_ms = np.sqrt((rows.groupby("segment")["RRI_inf"].diff() ** 2).mean())
            yield rmssd_ms(detected(np.arange(len(x)) / 256, x)) - theirs_ms
