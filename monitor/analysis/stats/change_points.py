"""Where a recording's skin conductance and heart rate shift to another level."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import ruptures

from monitor.analysis.stats.contrasts import varies
from monitor.contract.kinds import KINDS
from monitor.contract.streams import Floats
from monitor.dataset import table
from monitor.dataset.records import Record
from monitor.dataset.table import Table

SHORTEST_S = 60.0  # between two changes
MIN_KNOWN = 0.5  # of the windows, for a signal to take part
# Schwarz's criterion charges ln n for each new mean and for the change's place. Overlap makes
# each value count this many times, so the charge must too.
OVERLAP = KINDS["stress"].window_s / KINDS["stress"].step_s
# The first of each that is known: without an absolute level, the skin's activity stands in.
_SIGNALS = (("eda_mean_us", "eda_activity"), ("hr_mean_bpm",))
_DESCRIBED = ("p_stress", "eda_mean_us", "hr_mean_bpm")


def breaks(values: Floats) -> list[int]:
    """PELT (Killick et al. 2012) on shifts of the mean. Rows are windows, and NaN is allowed."""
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


def _usable(windows: Table, name: str) -> bool:
    known = np.isfinite(values := table.numbers(windows, name))
    return varies(values[known]) and known.mean() >= MIN_KNOWN


def change_points(record: Record) -> Iterator[dict[str, Any]]:
    windows, phases = record.tables["windows"], record.tables["phases"]
    usable = ([name for name in names if _usable(windows, name)] for names in _SIGNALS)
    if not (signals := [names[0] for names in usable if names]):
        return
    found = breaks(np.column_stack([windows[name] for name in signals]))
    middles_s = (windows["start_s"] + windows["t"]) / 2
    edges_s = np.concatenate([phases["start_s"], phases["end_s"]])
    for before, after in pairwise(np.split(np.arange(len(middles_s)), found)):
        t = (middles_s[before[-1]] + middles_s[after[0]]) / 2
        row = {"recording": record.name, "participant": record.participant, "t": t}
        row["signals"] = " ".join(signals)
        row["after_phase_edge_s"] = min(t - edges_s, key=abs, default=np.nan)
        for name in _DESCRIBED:
            row[f"{name}_before"] = table.mean(table.numbers(windows, name)[before])
            row[f"{name}_after"] = table.mean(table.numbers(windows, name)[after])
        yield row
