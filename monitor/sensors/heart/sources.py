"""Which source gives the heart rate in each window, and reading from whichever does."""

from collections.abc import Callable, Mapping

import numpy as np

from monitor.contract.streams import Bools, Floats
from monitor.dsp.ring import Ring
from monitor.dsp.windows import Span, Windows, ratio
from monitor.sensors.sensor import Rings, latest

DEVICE_S, MIN_DEVICE_SHARE = 20.0, 0.3

E4_TICK_HZ = 64


def rate_sources(rings: Rings, windows: Windows) -> dict[str, Bools]:
    """For each ring that gives some window's heart rate, which windows those are.

    A strap's beats come first, then our own reading of the pulse wave. What a band makes of that
    same wave is used only in its absence: an E4 reports a heart rate even on a table.
    """
    rhythm = latest(rings["rhythm"], windows, "followed")
    if (no_wave := np.isnan(rhythm)).any() and len(rings["rhythm"]):
        # What the band made of a dead wave is no better once that wave has ended.
        no_wave &= windows.last(rings["rhythm"], DEVICE_S).latest("followed") != 0
    strap, rate = (_covers(rings[name], windows) for name in ("device_beats", "heart_rate"))
    if (strap & ~no_wave).any():
        ticks = windows.last(rings["device_beats"], DEVICE_S).mean(_on_e4_ticks)
        strap &= no_wave | (ticks < 1)
    sources = {
        "device_beats": strap,
        "rhythm": ~strap & (rhythm == 1),
        "heart_rate": ~strap & no_wave & rate,
    }
    return {name: chosen for name, chosen in sources.items() if chosen.any()}


def by_source(
    sources: Mapping[str, Bools], count: int, read: Callable[[str], Floats | tuple[Floats, ...]]
) -> Floats:
    """Take what `read` gives for a ring's name, in the windows that have that source."""
    result = np.full(count, np.nan)
    for name, chosen in sources.items():
        result = np.where(chosen, read(name), result)
    return result


def mean_rate(span: Span) -> Floats:
    return ratio(span.sum(lambda rows: rows["hr_bpm"] * rows["clean_s"]), span.sum("clean_s"))


def _covers(ring: Ring, windows: Windows) -> Bools:
    if not len(ring):
        return np.zeros(len(windows), dtype=np.bool_)
    return windows.last(ring, DEVICE_S).sum("clean_s") >= MIN_DEVICE_SHARE * DEVICE_S


def _on_e4_ticks(rows: Mapping[str, Floats]) -> Floats:
    ticks = rows["interval_s"] * E4_TICK_HZ
    return np.where(np.abs(ticks - np.round(ticks)) < 0.02, 1.0, 0.0)
