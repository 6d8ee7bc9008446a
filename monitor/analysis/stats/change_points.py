"""Where a recording's skin conductance and heart rate shift to another level."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
import ruptures

from monitor.analysis.stats.contrasts import Row, varies
from monitor.contract.kinds import KINDS
from monitor.contract.streams import Floats
from monitor.dataset.frames import numbers
from monitor.dataset.visit import Visit

SHORTEST_S = 60.0  # between two changes
MIN_KNOWN = 0.5  # of the windows, for a signal to take part
# Schwarz's criterion charges ln n for each new mean and for the change's place. Overlap makes
# each value count this many times, so the charge must too.
OVERLAP = KINDS["stress"].window_s / KINDS["stress"].step_s
# The first of each that is known: without an absolute level, the skin's activity stands in.
_SIGNALS = (("eda_mean_us", "eda_activity"), ("hr_mean_bpm",))
_DESCRIBED = ("p_stress", "eda_mean_us", "hr_mean_bpm")


def breaks(values: Floats) -> list[int]:
    """The rows at which the mean shifts, by PELT (Killick et al. 2012). NaN is allowed."""
    shortest = round(SHORTEST_S / KINDS["stress"].step_s)
    rows = np.flatnonzero(np.isfinite(values).any(axis=1))
    if len(rows) < 2 * shortest:
        return []
    scores = []
    for signal in values.T:
        known = np.flatnonzero(np.isfinite(signal))
        # A gap is bridged, since leaving its rows out would hide the other signal's changes.
        bridged = np.interp(rows, known, signal[known])
        scores.append((bridged - bridged.mean()) / bridged.std())
    penalty = OVERLAP * (len(scores) + 1) * np.log(len(rows) / OVERLAP)
    search = ruptures.KernelCPD("linear", min_size=shortest).fit(np.column_stack(scores))
    return rows[search.predict(pen=penalty)[:-1]].tolist()


def _usable(windows: pd.DataFrame, name: str) -> bool:
    known = np.isfinite(values := numbers(windows, name))
    return varies(values[known]) and known.mean() >= MIN_KNOWN


def change_points(visit: Visit) -> Iterator[Row]:
    windows, phases = visit.windows, visit.phases
    usable = ([name for name in names if _usable(windows, name)] for names in _SIGNALS)
    if not (signals := [names[0] for names in usable if names]):
        return
    found = breaks(windows[signals].to_numpy())
    middles_s = (windows["start_s"] + windows["t"]) / 2
    described = windows.reindex(columns=_DESCRIBED)
    edges_s = np.concatenate([phases["start_s"], phases["end_s"]])
    for before, after in pairwise(np.split(np.arange(len(middles_s)), found)):
        t = (middles_s[before[-1]] + middles_s[after[0]]) / 2
        row = {"recording": visit.name, "participant": visit.participant, "t": t}
        row["signals"] = " ".join(signals)
        row["after_phase_edge_s"] = min(t - edges_s, key=abs, default=np.nan)
        for name in _DESCRIBED:
            row[f"{name}_before"] = described[name][before].mean()
            row[f"{name}_after"] = described[name][after].mean()
        yield row
