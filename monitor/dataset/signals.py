"""One cleaned signal by its name, and what it did between two times or around an event."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monitor.config.analysis import EPOCH_SIGNALS
from monitor.contract.streams import Floats
from monitor.dataset.traces import HR_RATE_HZ, Traces, heart_rate
from monitor.errors import MonitorError
from monitor.sensors.eda import conductance
from monitor.sensors.eye.pupil import cleaning

MIN_SHARE = 0.5  # of a window, for its mean to count; the usual limit in pupillometry
MIN_BASELINE_SHARE = 0.1
# No response begins sooner, so this stands in where nothing was recorded before an onset.
EARLIEST_RESPONSE_S = 0.25
FACE_RATE_HZ = 10.0


@dataclass(frozen=True)
class Signal:
    """Samples with NaN in the gaps. Each holds until halfway to the next."""

    t: Floats
    values: Floats
    rate_hz: float  # of its epochs

    @cached_property
    def _integrals(self) -> tuple[Floats, Floats, Floats]:
        """The samples' edges, with the usable time and the signal's integral up to each."""
        if len(self.t) < 2:
            return np.zeros(1), np.zeros(1), np.zeros(1)
        t = np.pad(self.t, 1, mode="reflect", reflect_type="odd")
        edges_s, known = (t[1:] + t[:-1]) / 2, np.isfinite(self.values)
        seconds = np.diff(edges_s) * known
        area = seconds * np.where(known, self.values, 0.0)
        return edges_s, np.append(0.0, seconds.cumsum()), np.append(0.0, area.cumsum())

    def _between(self, which: int, start_s: Floats, end_s: Floats) -> Floats:
        edges_s, sums = self._integrals[0], self._integrals[which]
        return np.interp(end_s, edges_s, sums) - np.interp(start_s, edges_s, sums)

    def coverage(self, start_s: Floats, end_s: Floats) -> Floats:
        """The usable share of each span."""
        share = self._between(1, start_s, end_s) / np.maximum(end_s - start_s, 1e-9)
        return share.clip(0, 1).round(4)

    def mean(self, start_s: Floats, end_s: Floats, least: float = MIN_SHARE) -> Floats:
        """The mean over each span; NaN where less than the share `least` is usable."""
        enough = self.coverage(start_s, end_s) >= least
        seconds = np.where(enough, self._between(1, start_s, end_s), np.nan)
        return self._between(2, start_s, end_s) / seconds

    def baseline(self, onset_s: Floats, window_s: tuple[float, float]) -> Floats:
        """The level that each event's response is counted from."""
        before = self.mean(onset_s + window_s[0], onset_s + window_s[1], MIN_BASELINE_SHARE)
        first = self.mean(onset_s, onset_s + EARLIEST_RESPONSE_S, MIN_BASELINE_SHARE)
        return np.where(np.isnan(before), first, before)

    def moments(self, start_s: float, end_s: float) -> Floats:
        """The times of an epoch's samples, from its onset."""
        first, last = np.round([start_s * self.rate_hz, end_s * self.rate_hz], 6)
        return np.arange(np.ceil(first), np.floor(last) + 1) / self.rate_hz + 0.0

    def at(self, t: Floats) -> Floats:
        """The signal between its samples; NaN in gaps and outside the recording."""
        if not len(self.t):
            return np.full(t.shape, np.nan)
        return np.interp(t, self.t, self.values, left=np.nan, right=np.nan)


def signal_of(traces: Traces, name: str) -> Signal:
    """One of `EPOCH_SIGNALS`. It has no samples if it was not recorded."""
    if name not in EPOCH_SIGNALS:
        raise MonitorError(f'There is no signal "{name}".', f"Use {', '.join(EPOCH_SIGNALS)}.")
    trace, column, rate_hz = {
        "eda": ("eda", "eda_us", conductance.RATE_HZ),
        "pupil": ("pupil", "pupil", cleaning.RATE_HZ),
        "pupil_corrected": ("pupil", "pupil_corrected", cleaning.RATE_HZ),
        "hr": ("hr", "hr_bpm", HR_RATE_HZ),
        "temperature": ("temperature", "skin_temp_c", 1.0),
    }.get(name, ("face", name, FACE_RATE_HZ))
    return column_of(
        {"hr": heart_rate(traces) or {}} if name == "hr" else traces, trace, column, rate_hz
    )


def column_of(traces: Traces, trace: str, column: str, rate_hz: float = 1.0) -> Signal:
    if column not in (columns := traces.get(trace, {})):
        return Signal(np.empty(0), np.empty(0), rate_hz)
    return Signal(columns["t"], columns[column], rate_hz)
