"""Bringing together streams whose clocks have nothing in common, such as Unix time and LSL's.

Streams whose times overlap share a *domain*, and move together. A recorder writes chunks as they
arrive, so the chunks that lie side by side in the file show how far two domains are apart.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monitor.xdf.clocks.stamp_survey import Trail, lag_s, median
from monitor.xdf.clocks.stream_clock import LONG_GAP_S, StreamClock, is_unix

_WAVEFORM_REACH_S, _EVENT_REACH_S = 60.0, 3600.0  # this near to a domain is within it


@dataclass
class _Domain:
    start_s: float
    end_s: float
    trail: Trail
    clocks: list[StreamClock]

    def distance_s(self, other: "_Domain") -> float:
        return max(self.start_s - other.end_s, other.start_s - self.end_s)

    def first_sample_s(self) -> float:
        """The first sample's time, of a waveform if any: an event may be much older."""
        waveforms = [clock for clock in self.clocks if clock.is_waveform]
        return min((clock.span()[0] for clock in waveforms), default=self.start_s)

    def chunk_s(self) -> float:
        steps_s = np.diff(self.trail.times_s)
        return median(steps_s) if len(steps_s) else np.inf


def align(clocks: Sequence[StreamClock]) -> float | None:
    """Shift the streams onto one clock. Gives Unix time minus that clock, if a stream shows it."""
    domains = _domains(clocks)
    unix_offset_s = None
    for domain in domains:
        shift_s = 0.0 if domain is domains[0] else _shift_s(domain, domains[0])
        for clock in domain.clocks:
            clock.shift_s += shift_s
        if unix_offset_s is None and domain.clocks and is_unix(domain.start_s):
            unix_offset_s = 0.0 - shift_s
    return unix_offset_s


def _domains(clocks: Sequence[StreamClock]) -> list[_Domain]:
    """Group streams by clock. The first, to keep, is the longest LSL-stamped waveform's, if any."""
    own = [_Domain(*clock.span(), clock.trail(), [clock]) for clock in clocks]
    own.sort(key=lambda d: (is_unix(d.start_s), -len(d.trail.bytes)))
    waveforms = [domain for domain in own if domain.clocks[0].is_waveform]
    events = [domain for domain in own if not domain.clocks[0].is_waveform]
    # The recorder's own clock leaves a better trail than a few markers do.
    trails = [clock.recorder for clock in clocks if clock.recorder is not None]
    longest = sorted(trails, key=lambda trail: -len(trail.bytes))[:1]
    recorder = [_Domain(t.times_s.min(), t.times_s.max(), t, []) for t in longest]
    domains: list[_Domain] = []
    for group, reach_s in ((waveforms + recorder, _WAVEFORM_REACH_S), (events, _EVENT_REACH_S)):
        for domain in group:
            home = min(domains, key=domain.distance_s, default=None)
            if home is None or home.distance_s(domain) > reach_s:
                domains.append(domain)
            else:
                home.start_s = min(home.start_s, domain.start_s)
                home.end_s = max(home.end_s, domain.end_s)
                home.clocks += domain.clocks
    return [domain for domain in domains if domain.clocks]


def _shift_s(domain: _Domain, kept: _Domain) -> float:
    apart_s = kept.distance_s(domain)
    foreign = is_unix(domain.start_s) != is_unix(kept.start_s)
    lag = lag_s(kept.trail, domain.trail, min_points=1 if foreign else 3)
    together_s = kept.first_sample_s() - domain.first_sample_s()
    if lag is not None and abs(lag) > _WAVEFORM_REACH_S / 2:
        # Streams that ran when the recorder started began together, which is the finer evidence.
        doubt_s = min(kept.chunk_s(), domain.chunk_s())
        shift_s = together_s if abs(together_s - lag) < 0.6 * doubt_s else lag
        outcome = f"They were aligned by their order in the file, to about {doubt_s:.1f} s."
    elif foreign:
        shift_s = together_s
        outcome = "Nothing in the file relates the clocks, so they are taken to start together."
    else:
        shift_s, outcome = 0.0, "They were left so; if they ran together, a clock was wrong."
    if shift_s or apart_s > LONG_GAP_S:
        cause = ", since only one is stamped in Unix time" if foreign else ""
        domain.clocks[0].notes.append(
            f'Its times do not overlap those of "{kept.clocks[0].info.name}": the clocks are'
            f" {apart_s:,.0f} s apart{cause}. {outcome}"
        )
    for clock in domain.clocks if shift_s else ():
        clock.said.append(f"moved by {shift_s:+.2f} s")
    return shift_s
