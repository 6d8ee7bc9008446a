"""From a device's channels and units to a role's columns, row by row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from monitor.contract.roles import ROLES
from monitor.contract.streams import Bools, Floats
from monitor.contract.units import IN_SCENE_CAMERA, PUPIL_RANGE_MM

# Flags are 0 or 1. Pupil Core sends a confidence, which is customarily cut here.
VALID_FROM = 0.6
# Further out is a parser's fault: Gazepoint's LSL script turns -0.06829 into 6829.
SCREEN_REACH = (-1.0, 2.0)
LARGEST_VALUE = 1e12  # beyond it lies damage, or a device's way of saying NaN


def channels_per_part(role: str, unit: str | None, count: int) -> int:
    """How many of `count` channels make one measurement; gaze and pupil may have one per eye."""
    if role == "gaze":
        return 3 if unit == "scene_xyz" else 2
    if role in ("motion", "tracker_fixations") and count == 3:
        return 3
    return 2 if role == "tracker_fixations" else 1


@dataclass(frozen=True)
class Part:
    """The channels of one measurement: one eye's, or all that a role has."""

    channels: Sequence[int]
    valid: int | None = None
    scale: int | None = None


@dataclass(frozen=True)
class Reading:
    """How one role is read from one stream. An eye that the stream lacks has no part."""

    role: str
    parts: Sequence[Part | None]
    unit: str
    missing: Sequence[float] = ()
    screen_px: tuple[int, int] | None = None
    flag_channel: int | None = None  # of our own streams: the role's last column as sent
    elapsed_channel: int | None = None
    standby: "Reading | None" = None  # for the samples in which this one finds nothing possible

    def __call__(self, values: NDArray[Any]) -> Floats:
        rows = np.zeros((len(values), len(ROLES[self.role].columns)))
        with np.errstate(all="ignore"):
            parts = [None if part is None else self._measure(values, part) for part in self.parts]
        if self.role == "pupil":
            for eye, part in enumerate([*parts, None][:2]):
                rows[:, eye] = np.nan if part is None else part[:, 0]
        else:
            measured = _mean([part for part in parts if part is not None])
            rows[:, : measured.shape[1]] = measured
        if self.flag_channel is not None:
            rows[:, -1] = values[:, self.flag_channel] >= VALID_FROM
        elif self.unit in ("relative_us", "mm", "m", *IN_SCENE_CAMERA):
            rows[:, -1] = 1
        elif self.elapsed_channel is not None:
            rows[:, -1] = values[:, self.elapsed_channel]
        if self.standby and len(lacking := np.flatnonzero(~self._possible(rows))):
            other = self.standby(values[lacking])
            found = self.standby._possible(other)
            rows[lacking[found]] = other[found]
        return rows

    def _possible(self, rows: Floats) -> Bools:
        if self.role != "pupil":
            return ~np.isnan(rows[:, 0])
        left, right, in_mm = rows.T
        low, high = PUPIL_RANGE_MM
        in_range = (left >= low) & (left <= high) | (right >= low) & (right <= high)
        return in_range | (in_mm == 0) & ((left > 0) | (right > 0))

    def _measure(self, values: NDArray[Any], part: Part) -> Floats:
        # Channels by samples, so that the tests below run along memory.
        raw = values.T[list(part.channels)].astype(np.float64, order="C")
        usable = (np.abs(raw) < LARGEST_VALUE).all(axis=0)
        for value in self.missing:
            usable &= ~(raw == value).all(axis=0)
        if part.valid is not None:
            usable &= values[:, part.valid] >= VALID_FROM
        if part.scale is not None:
            raw *= np.where(values[:, part.scale] > 0, values[:, part.scale], 1)
        measured = ROLES[self.role].units[self.unit](raw.T)
        if self.role in ("gaze", "tracker_fixations") and self.unit not in IN_SCENE_CAMERA:
            measured[:, :2] /= self.screen_px or 1
            if self.flag_channel is None:
                x, y = measured.T[:2]
                usable &= np.minimum(x, y) >= SCREEN_REACH[0]
                usable &= np.maximum(x, y) <= SCREEN_REACH[1]
        measured[~usable] = np.nan
        return measured


def _mean(parts: Sequence[Floats]) -> Floats:
    """The mean of both eyes, or the one that is valid."""
    if len(parts) == 1:
        return parts[0]
    left, right = parts
    return np.where(np.isnan(left), right, np.where(np.isnan(right), left, (left + right) / 2))
