"""From a device's channels and units to a role's columns, row by row."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from monitor.streams import ROLE_COLUMNS, Floats

# Flags are 0 or 1. Pupil Core sends a confidence, which is customarily cut here.
VALID_FROM = 0.6
# Further out is a parser's fault: Gazepoint's LSL script turns -0.06829 into 6829.
SCREEN_REACH = (-1.0, 2.0)
# No heart beats 10 s or 10 ms apart, so the size of an interval gives its unit away.
LONGEST_INTERVAL_S = 10.0
LARGEST_VALUE = 1e12  # beyond it lies damage, or a device's way of saying NaN
STANDARD_GRAVITY_M_S2 = 9.80665
# The Neon's scene camera, by its maker's data sheet.
NEON_SIZE_PX, NEON_FIELD_DEG = np.array([1600, 1200]), np.array([103, 77])

Convert = Callable[[Floats], Floats]


def _times(factor: float) -> Convert:
    return lambda values: values * factor


def _positive(values: Floats) -> Floats:
    return np.where(values > 0, values, np.nan)


def _resistance(ohms_per_unit: float) -> Convert:
    return lambda values: 1e6 / ohms_per_unit / _positive(values)


def _angles(point: Floats) -> Floats:
    return np.degrees(np.arctan2(point[:, :2], np.abs(point[:, 2:])))


_SAME = _times(1)
_ACCELERATION = {
    "g": _SAME,
    "mg": _times(1e-3),
    "1/64 g": _times(1 / 64),
    "m/s2": _times(1 / STANDARD_GRAVITY_M_S2),
}
# Pixels are divided by the screen's size, which `Reading` holds.
_ON_SCREEN = {"fraction": _SAME, "%": _times(0.01), "px": _SAME}
_IN_SCENE_CAMERA = {
    "scene_deg": _SAME,
    "scene_xyz": _angles,
    "neon_px": lambda pixels: (pixels / NEON_SIZE_PX - 0.5) * NEON_FIELD_DEG,
}
UNITS: Mapping[str, Mapping[str, Convert]] = {
    "eda": {
        "us": _SAME,
        "ns": _times(1e-3),
        "siemens": _times(1e6),
        "ohm": _resistance(1),
        "kohm": _resistance(1e3),
        "relative_us": _SAME,
    },
    "bvp": {"any": _SAME, "inverted": _times(-1)},
    "ibi": {
        "s": _positive,
        "ms": lambda values: _positive(values) / 1000,
        "any": lambda v: _positive(np.where(v > LONGEST_INTERVAL_S, v / 1000, v)),
    },
    "heart_rate": {"bpm": _positive},
    "temperature": {
        "celsius": _SAME,
        "fahrenheit": lambda values: (values - 32) / 1.8,
        "kelvin": lambda values: values - 273.15,
    },
    "motion": _ACCELERATION,
    "motion_y": _ACCELERATION,
    "motion_z": _ACCELERATION,
    "gaze": {
        **_ON_SCREEN,
        "fraction_y_up": lambda values: values * (1, -1) + (0, 1),
        **_IN_SCENE_CAMERA,
    },
    "tracker_fixations": _ON_SCREEN,
    "pupil": {
        "mm": _positive,
        "m": lambda values: _positive(values) * 1000,
        "px": _positive,
        "area": lambda values: np.sqrt(_positive(values)),
    },
}
# Roles that can be read without being told the unit.
PLAIN_UNITS = {"bvp": "any", "ibi": "any", "heart_rate": "bpm"}

# "percent" is absent on purpose: Gazepoint's script writes it over fractions.
_SPELLINGS = {
    "us": ("μs", "microsiemens", "microsiemen", "micro siemens", "micromho", "umho"),
    "ns": ("nanosiemens",),
    "ohm": ("ohms", "ω"),
    "kohm": ("kohms", "kω", "kiloohm", "kiloohms", "kilohm", "kilohms"),
    "s": ("sec", "second", "seconds"),
    "ms": ("millisecond", "milliseconds"),
    "celsius": ("c", "°c", "degc", "degrees celsius"),
    "fahrenheit": ("f", "°f", "degf"),
    "kelvin": ("k",),
    "m/s2": ("m/s^2", "m/s²", "m/(s^2)"),
    "fraction": ("normalized", "normalised"),
    "px": ("pixel", "pixels"),
    "mm": ("millimeter", "millimeters", "millimetre", "millimetres"),
    "m": ("meter", "meters", "metre", "metres"),
}
_NAMES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}


def unit_named(role: str, text: str | None) -> str | None:
    """Our name for a unit as a header or a person spells it, if the role has that unit."""
    word = (text or "").strip().casefold()
    name = _NAMES.get(word, word)
    return name if name in UNITS[role] else None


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

    def __call__(self, values: NDArray[Any]) -> Floats:
        rows = np.zeros((len(values), len(ROLE_COLUMNS[self.role])))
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
        elif self.unit in ("relative_us", "mm", "m", *_IN_SCENE_CAMERA):
            rows[:, -1] = 1
        return rows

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
        measured = UNITS[self.role][self.unit](raw.T)
        if self.role in ("gaze", "tracker_fixations") and self.unit not in _IN_SCENE_CAMERA:
            measured[:, :2] /= self.screen_px or 1
            if self.flag_channel is None:
                x, y = measured.T[:2]
                usable &= np.minimum(x, y) >= SCREEN_REACH[0]
                usable &= np.maximum(x, y) <= SCREEN_REACH[1]
        measured[~usable] = np.nan
        return measured


def _mean(parts: Sequence[Floats]) -> Floats:
    """Of both eyes, or the one that is valid."""
    if len(parts) == 1:
        return parts[0]
    left, right = parts
    return np.where(np.isnan(left), right, np.where(np.isnan(right), left, (left + right) / 2))
