"""Heart rate and its variability in one stretch, after the Task Force of the ESC (1996).

Only accepted intervals count, so those around an ectopic or missed beat are left out, not mended.
"""

import numpy as np

from monitor.contract.streams import Floats
from monitor.dataset.traces import Columns

COLUMNS = ("beats", "beat_coverage", "hr_bpm", "rmssd_ms", "sdnn_ms", "pnn50", "lf_ms2", "hf_ms2")
MIN_COVERAGE = 0.25  # fewer beats are those of the still moments only
MIN_PAIRS = 20  # of successive intervals
MIN_SPECTRUM_COVERAGE = 0.8  # a gap spreads one band's power into the other
SEGMENT_S = 120.0
# By column: the band in Hz, and the shortest stretch that shows it.
BANDS = {"lf_ms2": (0.04, 0.15, 120.0), "hf_ms2": (0.15, 0.40, 60.0)}
_STEP_HZ = 0.005


def variability(beats: Columns, start_s: float, end_s: float) -> dict[str, float]:
    """The `COLUMNS` that the beats wholly inside a stretch can support."""
    inside = slice(
        beats["start_s"].searchsorted(start_s), beats["end_s"].searchsorted(end_s, "right")
    )
    interval_s, length_s = beats["interval_s"][inside], end_s - start_s
    coverage = min(interval_s.sum() / length_s, 1.0) if len(interval_s) else 0.0
    found = {"beats": len(interval_s), "beat_coverage": round(coverage, 4)}
    if coverage < MIN_COVERAGE:
        return found
    found["hr_bpm"] = 60 / interval_s.mean()
    change_ms = 1000 * beats["change_s"][inside][1:]  # the first is from before the stretch
    if len(change_ms := change_ms[np.isfinite(change_ms)]) < MIN_PAIRS:
        return found
    found["rmssd_ms"] = np.sqrt(np.mean(change_ms**2))
    found["sdnn_ms"] = 1000 * interval_s.std(ddof=1)
    # The Task Force divides by the number of intervals, which is one more than that of pairs.
    found["pnn50"] = 100 * (np.abs(change_ms) > 50 + 1e-6).sum() / (len(change_ms) + 1)
    powers = _band_powers(beats["end_s"][inside], interval_s, start_s, end_s)
    return found | {name: x for name, x in powers.items() if length_s >= BANDS[name][2]}


def _band_powers(t: Floats, interval_s: Floats, start_s: float, end_s: float) -> dict[str, float]:
    """Welch's mean over half-overlapping segments, of those that have nearly all their beats."""
    length_s = min(end_s - start_s, SEGMENT_S)
    count = int(np.ceil(2 * (end_s - start_s - length_s) / length_s)) + 1
    hz = np.arange(BANDS["lf_ms2"][0] + _STEP_HZ / 2, BANDS["hf_ms2"][1], _STEP_HZ)
    spectra = []
    for from_s in np.linspace(start_s, end_s - length_s, count):
        rows = slice(*t.searchsorted([from_s, from_s + length_s]))
        if interval_s[rows].sum() >= max(MIN_SPECTRUM_COVERAGE * length_s, BANDS["hf_ms2"][2] / 2):
            spectra.append(_spectrum(t[rows] - from_s, interval_s[rows], length_s, hz))
    if 2 * len(spectra) < count:
        return {}
    density = np.mean(spectra, axis=0)
    return {
        n: density[(hz > low) & (hz < high)].sum() * _STEP_HZ for n, (low, high, _) in BANDS.items()
    }


def _spectrum(t: Floats, interval_s: Floats, length_s: float, hz: Floats) -> Floats:
    """Power in ms²/Hz, taken at the beats' own times: resampling would damp the high band."""
    taper, weight_s = np.sin(np.pi * t / length_s) ** 2, interval_s
    swing_ms = 1000 * (interval_s - np.polyval(np.polyfit(t, interval_s, 1), t))
    angles = (2 * np.pi * np.outer(hz, t)).astype(np.float32)
    parts = (wave(angles) @ (taper * weight_s * swing_ms) for wave in (np.cos, np.sin))
    return 2 * sum(part**2 for part in parts) / (taper**2 * weight_s).sum()
