"""A person's pupil size as a function of the screen's brightness, fitted from grey steps.

The settled size falls exponentially with the grey level (John et al. 2018). The pupil closes faster
than it opens, so it follows the greater of a fast and a slow copy of the brightness.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from itertools import combinations_with_replacement

import numpy as np

from monitor.contract.streams import Floats
from monitor.sensors.eye.pupil.light_drive import COLUMNS, TIME_CONSTANTS_S

BENDS = (-2.0, -1.0, 0.01, 0.5, 1.0, 1.5, 2.0, 3.0, 4.5, 7.0, 10.0)  # 0.01 is a straight line
MIN_EXPLAINED = 0.5  # of the variance during the steps; below it the fit is not kept
RANGE_MARGIN = 0.1  # grey levels this far outside those shown still count as corrected
# Steps that only brighten never show the pupil opening. It is then taken to be one speed slower
# than it closes, up to 1.2 s.
USUAL_OPENING = 1 + TIME_CONSTANTS_S.index(1.2)
ODD_SPEEDS_COST = 1e-4  # in explained variance
PREFIX = "light_"


@dataclass(frozen=True)
class LightResponse:
    dark: float  # settled size at grey level 0
    drop: float  # how much smaller it is at grey level 1
    bend: float
    closing: float  # indices into `light_drive.COLUMNS`
    opening: float
    low: float  # the grey levels that were shown
    high: float
    mean_size: float
    in_mm: float
    explained: float  # share of variance
    error: float  # root mean square, as a share of `mean_size`

    @classmethod
    def of(cls, baseline: Mapping[str, float]) -> "LightResponse | None":
        if PREFIX + "dark" not in baseline:
            return None
        return cls(*(baseline[PREFIX + field.name] for field in fields(cls)))

    def stored(self) -> dict[str, float]:
        return {PREFIX + name: float(value) for name, value in asdict(self).items()}

    def size_at(self, brightness: Floats) -> Floats:
        return self.dark - self.drop * _saturating(brightness, self.bend)

    def expected(self, rows: Mapping[str, Floats]) -> Floats:
        """The size that light alone gives each pupil row; NaN outside what was calibrated."""
        drive = np.maximum(rows[COLUMNS[int(self.closing)]], rows[COLUMNS[int(self.opening)]])
        covered = (drive >= self.low - RANGE_MARGIN) & (drive <= self.high + RANGE_MARGIN)
        return np.where(covered & (rows["in_mm"] == self.in_mm), self.size_at(drive), np.nan)


def fit_light(rows: Mapping[str, Floats], levels: Floats) -> LightResponse | None:
    """Fit the steps' whole course by least squares. None if light does not explain the pupil."""
    size = rows["size"]
    mean, variance = size.mean(), size.var()
    if variance < 1e-12 * mean * mean:
        return None
    fits = []
    for closing, opening in combinations_with_replacement(range(len(COLUMNS)), 2):
        drive = np.maximum(rows[COLUMNS[closing]], rows[COLUMNS[opening]])
        for bend in BENDS:
            light = _saturating(drive, bend)
            covariance = np.mean((light - light.mean()) * (size - mean))
            drop = -covariance / max(light.var(), 1e-12)
            explained = -drop * covariance / variance
            merit = explained - ODD_SPEEDS_COST * abs(opening - min(closing + 1, USUAL_OPENING))
            dark = mean + drop * light.mean()
            fits.append((merit, explained, dark, drop, bend, closing, opening))
    _, explained, dark, drop, bend, closing, opening = max(fits)
    if explained < MIN_EXPLAINED or drop <= 0:
        return None
    error = np.sqrt(variance * max(1 - explained, 0)) / mean
    shown = levels.min(), levels.max()
    return LightResponse(
        dark, drop, bend, closing, opening, *shown, mean, rows["in_mm"][-1], explained, error
    )


def _saturating(brightness: Floats, bend: float) -> Floats:
    """The response to brightness, from 0 in the dark to 1 at full white."""
    return np.expm1(-bend * brightness) / np.expm1(-bend)
