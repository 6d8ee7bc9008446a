"""What happened in each trial and in each longer stretch, from the signals inside it alone."""

from typing import Any

import numpy as np

from monitor.config.analysis import Analysis
from monitor.contract.streams import Floats
from monitor.dataset import variability
from monitor.dataset.signals import MIN_SHARE, Signal, column_of, signal_of
from monitor.dataset.skin_responses import separate
from monitor.dataset.traces import Columns, Traces

# The pupil's window, unless it is set: from when it can respond to the trial's end, but long
# enough to hold the response to a brief stimulus.
PUPIL_FROM_S, PUPIL_UNTIL_AT_LEAST_S = 0.5, 2.5
RISE_S = 2.0  # after the last onset that counts, the skin must be seen this much longer
MIN_SKIN_SHARE = 0.9  # of that time; a response could hide in a longer gap
MIN_COUNTED_SHARE = 0.25  # of a stretch, for a count of its responses

# Every table has these. The others are there only if their sensor was.
OF_TRIALS = ("scr_amplitude_us", "scr_latency_s", "pupil_response", "hr_response_bpm")
OF_STRETCHES = (
    *("scr_count", "scr_per_min", *variability.COLUMNS[2:]),
    *("eda_coverage", "beat_coverage", "pupil_coverage"),
)
COLUMNS = (
    *OF_TRIALS,
    *OF_STRETCHES,
    *("pupil_baseline", "pupil_response_corrected", "pupil_mean", "beats", "blinks_per_min"),
    *("eda_us", "eda_mean_us", "skin_temp_c", "skin_temp_mean_c"),
)


def of_trials(traces: Traces, start_s: Floats, end_s: Floats, settings: Analysis) -> Columns:
    """Each trial's responses, its levels, and the usable share of each response's window."""
    onsets_s = np.append(np.unique(start_s), np.inf)
    next_s = onsets_s[onsets_s.searchsorted(start_s, "right")]
    found = dict.fromkeys(OF_TRIALS, np.full(len(start_s), np.nan))
    if not len(start_s):
        return found
    if "eda" in traces:
        found |= _skin_responses(signal_of(traces, "eda"), start_s, next_s, settings)
        found["eda_us"] = _absolute_eda(traces).mean(start_s, end_s)
    if "pupil" in traces:
        found |= _pupil_responses(traces, start_s, end_s, next_s, settings)
    if len((heart := signal_of(traces, "hr")).t):
        window = _until_next(start_s, next_s, *settings.hr_s)
        found["hr_response_bpm"] = heart.mean(*window) - heart.baseline(
            start_s, settings.baseline_s
        )
        if "beats" not in traces and "smoothed" in traces["rate"]:  # over 8 s, so it shows none
            found["hr_response_bpm"] = np.full(len(start_s), np.nan)
        found["beat_coverage"] = heart.coverage(*window)
        found["hr_bpm"] = heart.mean(start_s, end_s)
    if "temperature" in traces:
        found["skin_temp_c"] = signal_of(traces, "temperature").mean(start_s, end_s)
    return found


def _until_next(start_s: Floats, next_s: Floats, from_s: float, to_s: Any) -> tuple[Floats, Floats]:
    """Each trial's window, which ends early where the next trial's begins."""
    return start_s + from_s, np.minimum(start_s + to_s, next_s + np.clip(from_s, 0, 1))


def _skin_responses(skin: Signal, start_s: Floats, next_s: Floats, settings: Analysis) -> Columns:
    """The largest response that begins in each trial's window."""
    onset_s, amplitude_us = separate(skin.t, skin.values, settings.scr_min_us)
    from_s, to_s = _until_next(start_s, next_s, *settings.scr_onset_s)
    coverage = skin.coverage(from_s, to_s + RISE_S)
    sizes, latencies = np.zeros(len(start_s)), np.full(len(start_s), np.nan)
    for row, (first, stop) in enumerate(onset_s.searchsorted(np.column_stack((from_s, to_s)))):
        if first < stop:
            largest = first + amplitude_us[first:stop].argmax()
            sizes[row], latencies[row] = amplitude_us[largest], onset_s[largest] - start_s[row]
    seen = np.where((coverage >= MIN_SKIN_SHARE) & (from_s < to_s), 1.0, np.nan)
    return {
        "scr_amplitude_us": (sizes * seen).round(4),
        "scr_latency_s": (latencies * seen).round(2),
        "eda_coverage": coverage,
    }


def _pupil_responses(
    traces: Traces, start_s: Floats, end_s: Floats, next_s: Floats, settings: Analysis
) -> Columns:
    own = PUPIL_FROM_S, np.maximum(end_s - start_s, PUPIL_UNTIL_AT_LEAST_S)
    window = _until_next(start_s, next_s, *settings.pupil_s or own)
    pupil = signal_of(traces, "pupil")
    baseline = pupil.baseline(start_s, settings.baseline_s)
    found = {"pupil_response": pupil.mean(*window) - baseline, "pupil_baseline": baseline}
    if len((corrected := signal_of(traces, "pupil_corrected")).t):
        baseline = corrected.baseline(start_s, settings.baseline_s)
        found["pupil_response_corrected"] = corrected.mean(*window) - baseline
    return found | {"pupil_coverage": pupil.coverage(*window)}


def _absolute_eda(traces: Traces) -> Signal:
    """Skin conductance where its level holds no unknown offset."""
    eda = traces["eda"]
    return Signal(eda["t"], np.where(eda["relative"] == 1, np.nan, eda["eda_us"]), 1.0)


def of_stretches(traces: Traces, start_s: Floats, end_s: Floats) -> Columns:
    """The levels, counts and heart-rate variability of phases or rated periods."""
    found = dict.fromkeys(OF_STRETCHES, np.full(len(start_s), np.nan))
    if "eda" in traces:
        coverage = signal_of(traces, "eda").coverage(start_s, end_s)
        count, rate = _counted(traces.get("responses"), start_s, end_s, coverage, MIN_COUNTED_SHARE)
        found |= {"scr_count": count, "scr_per_min": rate, "eda_coverage": coverage}
        found["eda_mean_us"] = _absolute_eda(traces).mean(start_s, end_s, MIN_COUNTED_SHARE)
    if "beats" in traces or "rate" in traces:
        found |= _heart(traces, start_s, end_s)
    if "temperature" in traces:
        found["skin_temp_mean_c"] = signal_of(traces, "temperature").mean(start_s, end_s)
    if "pupil" in traces:
        pupil = signal_of(traces, "pupil")
        found["pupil_coverage"] = coverage = pupil.coverage(start_s, end_s)
        found["pupil_mean"] = pupil.mean(start_s, end_s)
        tracked = coverage + _share(traces.get("blinks"), start_s, end_s)
        _, found["blinks_per_min"] = _counted(
            traces.get("blinks"), start_s, end_s, tracked, MIN_SHARE
        )
    return found


def _counted(
    events: Columns | None, start_s: Floats, end_s: Floats, coverage: Floats, least: float
) -> tuple[Floats, Floats]:
    """The events that began in each stretch: their number, and that per usable minute."""
    onsets_s = np.sort(events["start_s"]) if events else np.empty(0)
    count = onsets_s.searchsorted(end_s) - onsets_s.searchsorted(start_s)
    known = np.where(coverage >= least, count, np.nan)
    return known, 60 * known / np.maximum(coverage * (end_s - start_s), 1e-9)


def _share(events: Columns | None, start_s: Floats, end_s: Floats) -> Floats:
    """The share of each stretch that the events which began in it took up."""
    if not events:
        return np.zeros(len(start_s))
    sums_s = np.append(0.0, np.cumsum(events["end_s"] - events["start_s"]))
    first, stop = (events["start_s"].searchsorted(edge_s) for edge_s in (start_s, end_s))
    return (sums_s[stop] - sums_s[first]) / np.maximum(end_s - start_s, 1e-9)


def _heart(traces: Traces, start_s: Floats, end_s: Floats) -> Columns:
    """From single beats. Where too few were found, the rate alone may still be known."""
    beats = traces.get("beats") or dict.fromkeys(("start_s", "end_s", "interval_s"), np.empty(0))
    rows = [variability.variability(beats, *edges) for edges in zip(start_s, end_s, strict=True)]
    found = {c: np.array([row.get(c, np.nan) for row in rows], float) for c in variability.COLUMNS}
    rate = column_of(traces, "rate", "hr_bpm").mean(start_s, end_s)
    return found | {"hr_bpm": np.where(np.isnan(found["hr_bpm"]), rate, found["hr_bpm"])}
