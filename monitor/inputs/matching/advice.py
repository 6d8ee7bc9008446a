"""What to tell the user about a stream that is not used: why, and the lines that would take it.

The terminal and the dashboard give the same words, so they are written only here.
"""

import json
import re
from collections.abc import Sequence

from monitor.config.study import Study
from monitor.contract.roles import MARKERS, ROLES
from monitor.contract.streams import SET_ASIDE, StreamInfo
from monitor.contract.units import unit_named
from monitor.inputs.matching.offers import doubts, offers, why_unused

MAX_NAMED = 20  # streams in one message
_SHOWN_LABELS = 12
_SLOWEST_WAVE_HZ = 20
# Words in a stream's name, type or labels that suggest a role. The first that is found counts.
_HINTS = {
    "ecg": r"e[ck]g|cardio|\blead",
    "eda": r"\b(eda|gsr|sc[lr]?\b)|conductance|galvanic|electroderm",
    "bvp": r"ppg|bvp|pleth|pulse|cardiac",
    "ibi": r"\b(rri?|ibi|ppi)\b|interval",
    "heart_rate": r"\bhr\b|heart|bpm",
    "pupil": r"pupil|diameter",
    "gaze": r"gaze|\beye|\bet\b",
    "temperature": r"temp|therm",
    "motion": r"\bacc",
}
_WIDTHS = {"gaze": 2, "motion": 3}


def advise(info: StreamInfo, study: Study) -> str:
    """Why a stream is not used, and on further lines what the study file must say to take it."""
    why = why_unused(info, study)
    no_signal = SET_ASIDE in info.meta and "study file" not in why  # a trigger, say
    if no_signal or info.type.startswith("AffectMonitor") or info.format == "string":
        return why
    if "[screen]" in why:
        return f"{why}\n[screen]\nwidth_px = 1920  # the screen's own\nheight_px = 1080"
    return "\n".join((why, *_study_lines(info, study)))


def nothing_usable(unused: Sequence[StreamInfo], study: Study) -> str:
    """The advice for each unused stream of a visit without signal, the likeliest first."""
    streams = [info for info in unused if not info.type.startswith("AffectMonitor")]
    streams.sort(key=lambda info: likely_role(info, study) is None)
    parts = [f'"{info.name}" is not used. {advise(info, study)}' for info in streams[:MAX_NAMED]]
    if len(streams) > MAX_NAMED:
        parts.append(f"So are {len(streams) - MAX_NAMED} more streams.")
    return "\n\n".join(parts)


def _study_lines(info: StreamInfo, study: Study) -> list[str]:
    role = likely_role(info, study)
    if role is None:
        return [f"[streams.ROLE]  # ROLE is one of {', '.join(_HINTS)}", *_selection(info, None)]
    lines = [f"[streams.{role}]", *_selection(info, role)]
    units = ROLES[role].units
    declared = any(unit_named(units, unit) for unit in info.units)
    if units and not (ROLES[role].plain_unit or declared or role in offers(info, study)):
        # A wrong unit gives wrong results, so none is filled in.
        lines.append(f'unit = "UNIT"  # UNIT is one of {", ".join(units)}')
    return lines


def _selection(info: StreamInfo, role: str | None) -> list[str]:
    lines = [f"name = {_toml(info.name)}"]
    width = _WIDTHS.get(role or "", 1)
    if len(info.labels) > width:
        channels = [label or index for index, label in enumerate(info.labels)]
        hinted = [c for c in channels if role in _HINTS and _suggests(role, str(c))]
        chosen = (hinted if len(hinted) >= width else channels)[:width]
        listed = ", ".join(_toml(channel) for channel in channels[:_SHOWN_LABELS])
        more = ", ..." * (len(channels) > _SHOWN_LABELS)
        lines.append(f"channels = {_toml(chosen)}  # choose among {listed}{more}")
    return lines


def likely_role(info: StreamInfo, study: Study) -> str | None:
    """The role that a stream which is not used seems to be made for."""
    if doubted := re.search(r"\[streams\.(\w+)\]", " ".join(doubts(info, study))):
        return doubted[1]
    if fitting := [role for role in offers(info, study) if role != MARKERS]:
        return fitting[0]
    text = " ".join((info.name, info.type, *info.labels[:100]))
    role = next((role for role in _HINTS if _suggests(role, text)), None)
    is_wave = info.rate_hz >= _SLOWEST_WAVE_HZ or _suggests("bvp", info.meta.get(SET_ASIDE, ""))
    return "bvp" if role == "heart_rate" and is_wave else role


def _suggests(role: str | None, text: str) -> bool:
    return re.search(_HINTS[role or ""], text.replace("_", " "), re.IGNORECASE) is not None


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
