"""Whether each of the wrist's signals can be used, and which source gives the heart rate."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np

from monitor.contract.streams import Bools, Floats
from monitor.dsp.ring import Ring
from monitor.dsp.windows import Span, Windows, ratio
from monitor.sensors.eda import conductance
from monitor.sensors.eda.contact import Contact
from monitor.sensors.sensor import Condition

Rings: TypeAlias = Mapping[str, Ring]

MOTION_RINGS = ("motion", "motion_y", "motion_z")
SHORTEST_S = 10.0  # a shorter window is judged on this much
FRESH_S = 6.0  # above each stage's look-ahead and step together
MIN_EDA_SHARE = 0.3
PROOF_S = 60.0
DEVICE_S, MIN_DEVICE_SHARE = 20.0, 0.3

E4_TICK_HZ = 64

_REASONS = np.array(["", "no_signal", "off_wrist", "warming_up", "moving"], dtype=object)
_OK, _NO_SIGNAL, _OFF_WRIST, _WARMING_UP, _MOVING = range(len(_REASONS))
# By whether there is a pulse, then by `Contact`.
_EDA_REASON = np.array(
    [
        [_NO_SIGNAL, _OFF_WRIST, _WARMING_UP, _OFF_WRIST, _OK],
        [_NO_SIGNAL, _NO_SIGNAL, _WARMING_UP, _OK, _OK],
    ]
)


def conditions(rings: Rings, windows: Windows) -> dict[str, Condition]:
    start = np.minimum(windows.start, windows.end - SHORTEST_S)

    def share(name: str, total: Callable[[Span], Floats]) -> Floats:
        if not len(rings[name]):
            return np.zeros(len(windows))
        span = windows.between(rings[name], start, windows.end)
        return np.minimum(total(span) / (windows.end - start), 1.0)

    sources = rate_sources(rings, windows)
    pulse, pulse_share = np.zeros(len(windows), dtype=np.bool_), np.zeros(len(windows))
    for name, chosen in sources.items():
        pulse |= chosen
        pulse_share += chosen * share(name, lambda span: span.sum("clean_s"))
    eda_share = share("eda", lambda span: span.count("eda_us") / conductance.RATE_HZ)
    warm_share = share("temperature", lambda span: span.count("skin_temp_c"))
    motion_share = share("motion", lambda span: span.count("movement_g"))

    contact = np.fmax(_latest(rings["eda"], windows, "contact"), Contact.NONE).astype(np.int64)
    skin = _EDA_REASON[pulse * 1, contact]
    skin[(skin == _OK) & (eda_share < MIN_EDA_SHARE)] = _NO_SIGNAL
    if (unproven := (skin == _OFF_WRIST) & (contact == Contact.DOUBTFUL)).any():
        # Neither a faint pulse nor the drift of dry skin shows at once.
        young = windows.last(rings["eda"], 2 * PROOF_S).rows < PROOF_S * conductance.RATE_HZ
        skin[unproven & young] = _WARMING_UP
    lost = np.where((skin == _OFF_WRIST) | (skin == _WARMING_UP), skin, _NO_SIGNAL)
    heart = np.where(pulse, _OK, lost)
    warmth = np.where((warm_share > 0) & (skin != _OFF_WRIST), _OK, lost)
    for name in MOTION_RINGS:
        if (moving := _latest(rings[name], windows, "exercising") == 1).any():
            skin[moving & (skin == _OK)] = heart[moving & pulse] = _MOVING
    return {
        "eda": Condition(eda_share * (contact >= Contact.DOUBTFUL), _REASONS[skin]),
        "pulse": Condition(pulse_share, _REASONS[heart]),
        "temperature": Condition(warm_share, _REASONS[warmth]),
        "motion": Condition(motion_share, _REASONS[np.where(motion_share > 0, _OK, _NO_SIGNAL)]),
    }


def rate_sources(rings: Rings, windows: Windows) -> dict[str, Bools]:
    """For each ring that gives some window's heart rate, which windows those are.

    A strap's beats come first, then our own reading of the pulse wave. What a band makes of that
    same wave is used only in its absence: an E4 reports a heart rate even on a table.
    """
    rhythm = _latest(rings["rhythm"], windows, "followed")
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


def _latest(ring: Ring, windows: Windows, column: str) -> Floats:
    if not len(ring):
        return np.full(len(windows), np.nan)
    return windows.last(ring, FRESH_S).latest(column)


def _covers(ring: Ring, windows: Windows) -> Bools:
    if not len(ring):
        return np.zeros(len(windows), dtype=np.bool_)
    return windows.last(ring, DEVICE_S).sum("clean_s") >= MIN_DEVICE_SHARE * DEVICE_S


def _on_e4_ticks(rows: Mapping[str, Floats]) -> Floats:
    ticks = rows["interval_s"] * E4_TICK_HZ
    return np.where(np.abs(ticks - np.round(ticks)) < 0.02, 1.0, 0.0)
