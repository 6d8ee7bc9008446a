"""Office Tasks 2019: the wrist's heart rate beside a chest strap's, during its labelled phases."""

import csv

import numpy as np
from scipy.ndimage import median_filter

from monitor.contract.kinds import SKIN_LAG_S
from monitor.dsp.windows import Windows
from monitor.sensors.heart.features import RATE_S
from tests.sensors.wrist_signals import reported, wrist

STEP_S, SETTLING_S = 5, 20
MIN_BEATS_S = 12  # of the strap's, for a window to have a truth


def strap_bpm(arrays, ends_s):
    """The strap's intervals are uncleaned, so those far from their neighbours are left out."""
    beats_s, lengths_s = arrays["beat_s_on_e4_clock"], arrays["rr_ms"] / 1000
    kept = np.isfinite(beats_s) & (np.abs(lengths_s / median_filter(lengths_s, 11) - 1) < 0.25)
    order = beats_s[kept].argsort()
    first, stop = beats_s[kept][order].searchsorted((ends_s - RATE_S, ends_s))
    totals_s = np.append(0, lengths_s[kept][order].cumsum())
    seconds = totals_s[stop] - totals_s[first]
    return 60 * (stop - first) / np.where(seconds > MIN_BEATS_S, seconds, np.nan)


def rate_errors(folder):
    """For each person with both sensors, the published rate's errors; NaN where there is none."""
    with (folder / "phases.csv").open() as file:
        phases = list(csv.DictReader(file))
    errors = []
    for path in sorted(folder.glob("T*.npz")):
        with np.load(path) as arrays:
            if "bvp_d2" not in arrays or "beat_s_on_e4_clock" not in arrays:
                continue
            wave = arrays["bvp_d2"].astype(np.int64).cumsum().cumsum() / 10
            ends_s = np.arange(0.0, len(wave) / 64, STEP_S)
            truth = strap_bpm(arrays, ends_s)
        if np.isfinite(truth).any():
            spans = [(p["start_s"], p["end_s"]) for p in phases if p["person"] == path.stem]
            start_s, end_s = np.array(spans, float).reshape(-1, 2).T[:, :, None]
            kept = ((ends_s > start_s + SETTLING_S) & (ends_s <= end_s)).any(0) & (truth > 0)
            sensor = wrist(bvp=(np.arange(len(wave)) / 64, wave[:, None]))
            found = reported(sensor, "hr_bpm", Windows.ending(ends_s[kept] - SKIN_LAG_S, RATE_S))
            errors.append(np.abs(found - truth[kept]))
    return errors


def held_out(folder):
    """The errors of every second person. The settings were chosen on the others."""
    return np.concatenate(rate_errors(folder)[1::2])
