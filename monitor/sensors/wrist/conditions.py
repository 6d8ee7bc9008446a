"""Whether each of the wrist's signals can be used."""

from collections.abc import Callable

import numpy as np

from monitor.contract.roles import roles_of
from monitor.contract.streams import Floats
from monitor.dsp.windows import Span, Windows
from monitor.sensors.eda import conductance
from monitor.sensors.eda.contact import Contact
from monitor.sensors.heart.sources import SOURCES, rate_sources
from monitor.sensors.motion.steps import walking
from monitor.sensors.sensor import Condition, Rings, latest

MOTION_RINGS = [role for role in roles_of("motion") if role != "steps"]
SHORTEST_S = 10.0  # a shorter window is judged on this much
MIN_EDA_SHARE = 0.3
PROOF_S = 60.0

_REASONS = np.array(["", "no_signal", "off_wrist", "warming_up", "moving"], dtype=object)
_OK, _NO_SIGNAL, _OFF_WRIST, _WARMING_UP, _MOVING = range(len(_REASONS))
# By whether a pulse shows that the band is worn, then by `Contact`.
_EDA_REASON = np.array(
    [
        [_NO_SIGNAL, _OFF_WRIST, _WARMING_UP, _OFF_WRIST, _OK, _OK],
        [_NO_SIGNAL, _NO_SIGNAL, _WARMING_UP, _OK, _OK, _OK],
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

    contact = np.fmax(latest(rings["eda"], windows, "contact"), Contact.NONE).astype(np.int64)
    worn = pulse
    if "ecg_beats" in sources:  # which shows nothing about the band
        worn = np.where(sources["ecg_beats"], SOURCES["rhythm"].usable(rings, windows), pulse)
    skin = _EDA_REASON[worn * 1, contact]
    if (quiet := (contact == Contact.QUIET) & ~worn).any():
        skin[quiet & (latest(rings["rhythm"], windows, "followed") == 0)] = _OFF_WRIST
    skin[(skin == _OK) & (eda_share < MIN_EDA_SHARE)] = _NO_SIGNAL
    if (unproven := (skin == _OFF_WRIST) & (contact == Contact.DOUBTFUL)).any():
        # Neither a faint pulse nor the drift of dry skin shows at once.
        young = windows.last(rings["eda"], 2 * PROOF_S).rows < PROOF_S * conductance.RATE_HZ
        skin[unproven & young] = _WARMING_UP
    lost = np.where((skin == _OFF_WRIST) | (skin == _WARMING_UP), skin, _NO_SIGNAL)
    heart = np.where(pulse, _OK, lost)
    warmth = np.where((warm_share > 0) & (skin != _OFF_WRIST), _OK, lost)
    moving = walking(rings["steps"], windows)
    for name in MOTION_RINGS:
        moving |= latest(rings[name], windows, "exercising") == 1
    skin[moving & (skin == _OK)] = heart[moving & pulse] = _MOVING
    return {
        "eda": Condition(eda_share * (contact >= Contact.DOUBTFUL), _REASONS[skin]),
        "pulse": Condition(pulse_share, _REASONS[heart]),
        "temperature": Condition(warm_share, _REASONS[warmth]),
        "motion": Condition(motion_share, _REASONS[np.where(motion_share > 0, _OK, _NO_SIGNAL)]),
    }
