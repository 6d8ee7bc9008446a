"""The pupil's personal reference: its size at rest or during neutral clips, and its light response.

Keys: `pupil_size`, `pupil_in_mm`, `pupil_clean_s`, `pupil_from_rest` and, if the brightness
was known, `pupil_brightness`; `light_*` for the fit, with `light_step_<i>_brightness` and
`light_step_<i>_size` for the settled size at each grey step.
"""

import logging
from collections.abc import Mapping

import numpy as np

from monitor.contract.streams import Floats
from monitor.dsp.ring import Ring
from monitor.dsp.windows import Windows
from monitor.sensors.eye.pupil import light_response
from monitor.sensors.eye.pupil.cleaning import RATE_HZ
from monitor.sensors.eye.pupil.light_drive import COLUMNS
from monitor.sensors.sensor import Baseline

log = logging.getLogger(__name__)

MIN_REST_S = 2.0
MIN_NEUTRAL_S = 1.0
NEUTRAL_MEMORY_S = 60.0  # the paper's 14 neutral clips fit; an earlier visit's fade
MIN_GREY_LEVELS = 3
MIN_GREY_RANGE = 0.2
MAX_STEPS_STORED = 32


def from_rest(pupil: Ring, rest: Windows, before: Baseline) -> Baseline:
    found = _reference(pupil, rest, MIN_REST_S)
    return {**_without(before, "pupil_"), **found, "pupil_from_rest": 1.0} if found else before


def from_neutral_trial(pupil: Ring, trial: Windows, before: Baseline) -> Baseline:
    """The baseline as the mean over neutral trials so far. A declared rest takes precedence."""
    found = _reference(pupil, trial, MIN_NEUTRAL_S)
    if not found:
        return before
    if before.get("pupil_in_mm") == found["pupil_in_mm"]:
        if before["pupil_from_rest"]:
            return before
        earlier_s = min(before["pupil_clean_s"], NEUTRAL_MEMORY_S)
        found["pupil_clean_s"] += earlier_s
        for key in ("pupil_size", "pupil_brightness"):
            found[key] = found.get(key, np.nan)
            found[key] += (
                (before.get(key, np.nan) - found[key]) * earlier_s / found["pupil_clean_s"]
            )
    return {**_without(before, "pupil_"), **_finite(found), "pupil_from_rest": 0.0}


def from_grey_steps(pupil: Ring, steps: Windows, brightness: Floats, before: Baseline) -> Baseline:
    settled = steps.between(pupil, (steps.start + steps.end) / 2, steps.end).mean("size")
    levels, settled = brightness[~np.isnan(settled)], settled[~np.isnan(settled)]
    fit = None
    if len(set(levels)) >= MIN_GREY_LEVELS and np.ptp(levels) >= MIN_GREY_RANGE:
        # The first step starts from an unknown light, so only its second half is used.
        start = steps.start.copy()
        start[0] = (start[0] + steps.end[0]) / 2
        span = steps.between(pupil, start, steps.end)
        rows = {name: span.padded(name) for name in ("size", "in_mm", *COLUMNS)}
        known = ~np.isnan(rows["size"] + rows[COLUMNS[0]])
        if known.any():
            fit = light_response.fit_light({name: rows[name][known] for name in rows}, levels)
    if fit is None:
        if len(pupil):
            log.warning(
                "The pupil did not follow the grey steps, so no light response was stored. "
                "Check that the eyes are tracked and on the screen, and show at least "
                "%d well-spaced grey levels.",
                MIN_GREY_LEVELS,
            )
        return before
    stored = fit.stored()
    for i in range(min(len(levels), MAX_STEPS_STORED)):
        stored[f"light_step_{i}_brightness"] = float(levels[i])
        stored[f"light_step_{i}_size"] = float(settled[i])
    return {**_without(before, light_response.PREFIX), **stored}


def _reference(pupil: Ring, window: Windows, min_s: float) -> dict[str, float]:
    span = window.whole(pupil)
    clean_s = span.count("size")[0] / RATE_HZ
    if clean_s < min_s:
        return {}
    return _finite(
        {
            "pupil_size": span.mean("size")[0],
            "pupil_in_mm": span.latest("in_mm")[0],
            "pupil_clean_s": clean_s,
            "pupil_brightness": span.mean(COLUMNS[2])[0],
        }
    )


def _finite(values: Mapping[str, float]) -> dict[str, float]:
    return {key: float(value) for key, value in values.items() if np.isfinite(value)}


def _without(baseline: Baseline, prefix: str) -> dict[str, float]:
    return {key: value for key, value in baseline.items() if not key.startswith(prefix)}
