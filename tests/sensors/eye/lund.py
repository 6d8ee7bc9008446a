"""Lund2013 (Andersson et al. 2017): gaze labelled by two experts, and agreement with them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.io import loadmat

from monitor.config.study import Screen
from monitor.contract.scenes import Scenes
from monitor.contract.streams import Bools, Floats
from monitor.sensors.eye.sensor import Eye

SCREEN = Screen(width_cm=38, height_cm=30, distance_cm=67)
SCREEN_PX = (1024, 768)
RATE_HZ = 500.0
TRULY_200_HZ = ("UH47", "UL47")  # though they declare 500
CODERS = ("RA", "MN")
FIXATION, SACCADE = 1, 2


class Labelled(NamedTuple):
    name: str
    t: Floats
    gaze: Floats  # the role's columns
    labels: Floats  # coders x samples


def load(folder: Path, kind: str = "img") -> list[Labelled]:
    """The 500 Hz recordings of one kind: "img", "video" or "dots"."""
    root = folder / "annotated_data"
    found = []
    for first in sorted((root / "data used in the article" / kind).glob("*_RA.mat")):
        name = first.name.removesuffix("_labelled_RA.mat")
        if name.startswith(TRULY_200_HZ):
            continue
        tables = []
        for coder in CODERS:
            path = first.with_name(f"{name}_labelled_{coder}.mat")
            fixed = root / "fix_by_Zemblys2018" / path.name
            tables.append(loadmat(fixed if fixed.exists() else path)["ETdata"]["pos"][0, 0])
        count = min(map(len, tables))
        pixels = tables[0][:count, 3:5]
        position = np.where((pixels == 0).all(axis=1, keepdims=True), np.nan, pixels / SCREEN_PX)
        gaze = np.column_stack((position, np.zeros(count)))
        labels = np.array([table[:count, 5] for table in tables])
        found.append(Labelled(name, np.arange(count) / RATE_HZ, gaze, labels))
    return found


def degraded(one: Labelled, rate_hz: float, noise_deg: float, rng: np.random.Generator) -> Labelled:
    """As a slower, noisier tracker would give it: interpolated unfiltered, plus white noise."""
    t = np.arange(int(one.t[-1] * rate_hz) + 1) / rate_hz
    gaze = np.column_stack([np.interp(t, one.t, column) for column in one.gaze.T])
    noise_cm = SCREEN.distance_cm * np.tan(np.radians(noise_deg))
    gaze[:, :2] += rng.normal(0, noise_cm, (len(t), 2)) / (SCREEN.width_cm, SCREEN.height_cm)
    return Labelled(one.name, t, gaze, one.labels[:, np.round(t * RATE_HZ).astype(int)])


def covered(t: Floats, start_s: Floats, end_s: Floats) -> Bools:
    return start_s.searchsorted(t, "right") > end_s.searchsorted(t, "right")


def kappa(recordings: Iterable[Labelled], found: Iterable[Bools], label: int) -> float:
    """Cohen's kappa for one label against all others: samples pooled, mean over the coders."""
    truth = np.concatenate([one.labels for one in recordings], axis=1) == label
    ours = np.concatenate(list(found))
    share = truth.mean(axis=1)
    chance = share * ours.mean() + (1 - share) * (1 - ours.mean())
    return float(np.mean(((truth == ours).mean(axis=1) - chance) / (1 - chance)))


def agreement(recordings: Sequence[Labelled]) -> tuple[float, float]:
    """Our detector's kappa for fixations, and for saccades."""
    fixating: list[Bools] = []
    jumping: list[Bools] = []
    for one in recordings:
        eye = Eye(SCREEN, Scenes())
        eye.push("gaze", one.t, one.gaze)
        eye.push("gaze", one.t[-1:] + 0.5, np.full((1, 3), np.nan))
        for found, ring in ((fixating, eye.rings["fixations"]), (jumping, eye.rings["saccades"])):
            found.append(covered(one.t, ring["start_s"], ring["end_s"]))
    return kappa(recordings, fixating, FIXATION), kappa(recordings, jumping, SACCADE)
