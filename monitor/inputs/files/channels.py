"""What a channel measures, for formats in which the user names the channels.

Each channel is a stream of its own. Its type says what it measures, and
`calibration/devices/files.toml` gives that type its role.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from monitor.contract.streams import FILE_CHANNEL, SET_ASIDE, Floats, StreamInfo, Track
from monitor.contract.units import CONDUCTANCE, LONGEST_INTERVAL_S, unit_named
from monitor.inputs.files.tracks import MAX_MARKERS, BeatClock, Contents, stream

SLOWEST_WAVE_HZ = 5
HUMAN_BPM = (20, 250)
# The first pattern that is found in a label's words gives its type.
_TYPES = {
    "Trigger": r"^(status|digital.*|ttl\d*|(event )?mark(er)?s?|events?|trig(ger)?s?( \d+)?|stim)$",
    "RR": r"\b(rri?|r r|ibi|ppi|nn|interbeat)\b(?!.*\b(rate|resp))|^hrv$",
    "HeartRate": r"\b(hr|bpm|(heart|pulse|ecg|ekg) ?rate|(ppg|ecg)tohr)\b",
    "ECG": r"\b(e[ck]g(bit\w*|\d*)|electrocardiogram|mlii)\b|^(lead )?ii$",
    "EDA": r"\b((eda|gsr)(bit\w*|\d*|100c)|scl?|skin ?(conductance|resistance)|electrodermal)\b",
    "PPG": r"\b((ppg|bvp)(bit\w*|\d*|100c)|(photo)?pleth?\w*|pulse|blood volume)\b",
    "Temperature": r"\b(skt\w*|skin ?temp(erature)?)\b|^temp$",
    **{
        f"Accelerometer{axis.upper()}": rf"\bacc\w*( ln| wr)? ?{axis}\b|^{axis} m?g$"
        for axis in "xyz"
    },
}
_DERIVED = re.compile(
    r"\b(diff\w*|deriv\w*|phasic|scr|tonic|peaks?|quality|status\d*|range|amplitude|mean|sd|std|z"
    r"|norm\w*|count|valid\w*|coverage|variability)\b"
)
_UNLESS = " To use it, name it in the study file."
_LEAD_II = re.compile(r"(\b|_|ML)II\b|LL.RA")  # it has the tallest R wave in most people
_PROCESSED = re.compile(r"filter|clean|smooth|resist", re.IGNORECASE)
_UNIT_IN_LABEL = re.compile(
    r".*[\s_]([uµμ]s|microsiemens|k?ohms?|bpm|ms|mm|px|g|mg|c|celsius)", re.I
)


def type_of(label: str, unit: str = "") -> str:
    """What a channel measures, or nothing if its label and unit do not say."""
    words = " ".join(re.split(r"[\W_]+", label[:200].casefold())).strip()
    found = next((type for type, pattern in _TYPES.items() if re.search(pattern, words)), "")
    if found in ("ECG", "PPG") and unit.casefold() == "bpm":
        return "HeartRate"
    if words == "hrv" and unit != "ms":  # a Faros's name for its intervals
        return ""
    return "" if _DERIVED.search(words) and not found.startswith(("Acc", "Trigger")) else found


def channel(label: str, unit: str, number: int = 0) -> StreamInfo:
    label = label.strip() or f"channel {number + 1}"
    # A file in Windows' encoding has lost its µ.
    unit = re.sub("^\ufffd(?=[SVsv]$)", "u", re.sub(r"^[\[(](.*)[\])]$", r"\1", unit.strip()))
    if not unit and (suffix := _UNIT_IN_LABEL.fullmatch(label)):
        unit = suffix[1]
    type = type_of(label, unit)
    return stream(
        label, type, [label], "siemens" if (type, unit) == ("EDA", "S") else unit, FILE_CHANNEL
    )


def interpret(contents: Contents) -> None:
    """Read triggers as markers and intervals as beats, and choose among channels of one type."""
    tracks = contents.settle()
    triggers = [track for track in tracks if track.info.type == "Trigger"]
    for track in triggers:
        _mark_changes(contents, track, named=len(triggers) > 1)
    # Those of a table hold nothing besides.
    tracks[:] = [track for track in tracks if track.info.type != "Trigger" or track.info.rate_hz]
    chosen: dict[str, Track] = {}
    for index, track in sorted(enumerate(tracks), key=lambda pair: _preference(pair[1].info)):
        if track.info.source_id != FILE_CHANNEL:
            continue
        if track.info.type == "PPG" and _rate_hz(track) < SLOWEST_WAVE_HZ:  # an oximeter's "Pulse"
            track = tracks[index] = replace(track, info=replace(track.info, type="HeartRate"))
        type, name = track.info.type, track.info.name
        if doubt := _doubt(track):
            tracks[index] = _set_aside(track, doubt)
        elif type in chosen:
            doubt = f'"{chosen[type].info.name}" measures the same, and is used.{_UNLESS}'
            tracks[index] = _set_aside(track, doubt)
            if _preference(track.info) == _preference(chosen[type].info) and "Acc" not in type:
                contents.notes.append(f'"{name}" is left out: {doubt}')
        elif type:
            chosen[type] = track
            if type == "RR" and _add_beats(contents, track):
                tracks[index] = _set_aside(track, f'Its intervals are in "{name} beats".')


def _preference(info: StreamInfo) -> tuple[bool, ...]:
    unknown_unit = info.type == "EDA" and not unit_named(CONDUCTANCE, info.units[0])
    return unknown_unit, _PROCESSED.search(info.name) is not None, not _LEAD_II.search(info.name)


def _rate_hz(track: Track) -> float:
    span_s = (track.end_s or 0.0) - (track.start_s or 0.0)
    return track.info.rate_hz or ((track.count - 1) / span_s if span_s > 0 else 0.0)


def _set_aside(track: Track, doubt: str) -> Track:
    """The track, for the study file to name: no profile takes it."""
    return replace(track, info=replace(track.info, meta={SET_ASIDE: doubt}))


def _doubt(track: Track) -> str:
    type, unit = track.info.type, track.info.units[0]
    if type == "Trigger":
        return "Its changes are the markers."
    if not type and _DERIVED.search(" ".join(re.split(r"[\W_]+", track.info.name.casefold()))):
        return "By its name it is derived from a signal, and is not the signal itself."
    if type not in ("HeartRate", "RR") or not track.count:
        return ""
    values = next(track.blocks()).values
    usual = float(np.median(values[values > 0])) if (values > 0).any() else 0.0
    if type == "HeartRate" and usual and not HUMAN_BPM[0] <= usual <= HUMAN_BPM[1]:
        return f"It lies around {usual:g}, so it is no heart rate, but may be a pulse.{_UNLESS}"
    if type == "RR" and usual and not is_beat_interval(usual):
        return (
            f"Its values lie around {usual:g} {unit}".rstrip() + ", so they are no beat intervals."
        )
    return ""


def is_beat_interval(value: float) -> bool:
    """Whether a heart could beat so many seconds, or milliseconds, apart."""
    return value > 0 and any(HUMAN_BPM[0] <= minute / value <= HUMAN_BPM[1] for minute in (60, 6e4))


def _with_previous(track: Track) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Stamps, values, and the values of the samples before."""
    value = None
    for _, stamps, block in track.blocks():
        values = np.nan_to_num(block[:, 0])
        if value is None:  # an input may rest at any level
            value = values[0] if re.match("(?i)digital|status", track.info.name) else 0.0
        yield stamps, values, np.append(value, values[:-1])
        value = values[-1]


def _mark_changes(contents: Contents, track: Track, named: bool) -> None:
    stamps: list[float] = []
    codes: list[float] = []
    for times, values, before in _with_previous(track):
        fresh = (values != before) & (values > 0)
        stamps += times[fresh].tolist()
        codes += values[fresh].tolist()
        if len(codes) > MAX_MARKERS // 10:
            contents.notes.append(f'"{track.info.name}" changes too often to be read as markers.')
            return
    prefix = f"{track.info.name} " if named else ""
    contents.mark(stamps, [f"{prefix}{code:.10g}" for code in codes])


def _add_beats(contents: Contents, track: Track) -> bool:
    """Add a stream with a row for each beat, if the channel is zero or held between beats."""
    if _rate_hz(track) < 0.9 * HUMAN_BPM[1] / 60:
        return False
    info, clock = (
        stream(f"{track.info.name} beats", "RR", ["interval"], "s", FILE_CHANNEL),
        BeatClock(),
    )
    for stamps, values, before in _with_previous(track):
        fresh = (values > 0) & (values != before)
        intervals_s = values[fresh] / np.where(values[fresh] > LONGEST_INTERVAL_S, 1000, 1)
        contents.add(info, clock.stamps(stamps[fresh], intervals_s), intervals_s)
    return True
