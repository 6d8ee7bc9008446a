"""The signal check: each signal's state, its real cause, and what to do about it."""

from math import inf
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from monitor.config.study import Study
from monitor.contract.roles import FACE_COLOUR, ROLES, SIGNALS, roles_of
from monitor.inputs.matching.advice import advise, likely_role
from monitor.inputs.matching.offers import doubts
from monitor.live.health import sensor_states
from monitor.live.session import Session
from monitor.live.shell import Live
from monitor.live.streams import LiveStream

SETTLING_S = 15  # until then, the windows that judge a sensor reach back before its first sample
BAND, TRACKER, CAMERA, HEART_SENSOR = "Wristband", "Eye tracker", "Camera", "Chest strap or ECG"
ANY_HEART_SENSOR = "Wristband, chest strap or ECG"
DEVICES = {"wrist": BAND, "eye": TRACKER, "face": CAMERA}
_IF_ABSENT = {
    ANY_HEART_SENSOR: "Put one on and start its program or bridge, or go on without it.",
    BAND: "Switch the wristband on and start its bridge, or go on without it.",
    TRACKER: "Start the tracker's LSL program or its bridge, or go on without it.",
}
_IF_SILENT = {
    HEART_SENSOR: "It has stopped sending. Check its battery and its electrodes.",
    BAND: "It has stopped sending. Check its battery, and bring it nearer the computer.",
    TRACKER: "It has stopped sending. Check its cable, and that its program still runs.",
    CAMERA: "It has stopped sending. Check its cable, and that no other program uses it.",
}
_BY_REASON = {
    "warming_up": "It is still settling. Wait half a minute.",
    "off_wrist": "The band is not on the skin. Fasten it a finger's width above the wrist bone.",
    "moving": "The participant is moving. Ask them to sit still, with their hands on the table.",
    "eyes_closed": "The eyes are closed or lost. Check the seat, the tracker's tilt, and glare.",
    "no_face": "No face is in view. Point the camera at it, and light it from the front.",
    "bad_light": "The face is too dark or too bright. Face a window or a steady lamp.",
    "face_moving": "The camera sees a pulse only in a still face. Rest for a quarter of a minute.",
    "pulse_unclear": "The camera sees no clear pulse. Sit still and near it, in steady daylight.",
}
_IF_POOR = {
    "eda": "Contact is poor. Tighten the band by a notch; dry skin needs ten minutes to settle.",
    "pulse": "Beats are unclear. Tighten the band by a notch, and keep the hand still and warm.",
    "temperature": "The reading is not that of skin. Check that the band lies flat on the wrist.",
    "motion": "Samples are being lost. Bring the sensor nearer the computer.",
    "gaze": "Tracking drops out. Check the seating distance, and calibrate the tracker again.",
    "pupil": "The pupils are often lost. Check for glare on glasses, and for lashes in the way.",
    "face": "The face is often lost or turned away. Put the camera straight in front of it.",
}
_IF_PULSE_POOR = {
    HEART_SENSOR: "Beats are unclear. Moisten the strap's electrodes, or check the ECG's leads.",
    CAMERA: _BY_REASON["pulse_unclear"],
}
_NO_PUPIL = (
    "The tracker follows the gaze, but gives no pupil size. Switch that on in its program, or go "
    "on without it."
)


class _Unused(NamedTuple):
    """A stream that fills no role, or not all that it could."""

    signal: str | None  # that it seems to measure
    advice: str  # as the terminal gives it


_unused: WeakKeyDictionary[LiveStream, _Unused | None] = WeakKeyDictionary()


def sensors(live: Live) -> list[dict[str, Any]]:
    session, rows = live.session, []
    states = sensor_states(session)
    for signal, state in states.items():
        device = device_of(signal, _heard(session))
        quality = session.engine.conditions.get(signal, (0.0, ""))[0]
        if state == "absent":
            advice = _why_absent(live, signal, device)
        elif state == "poor":
            unfilled = signal == "pupil" and not quality and states["gaze"] == "good"
            advice = _why_poor(live, signal, device, _NO_PUPIL if unfilled else "")
        else:
            advice = _IF_SILENT[device] if state == "silent" else ""
        about = {"name": signal, "device": device, "state": state}
        rows.append(about | {"quality": quality, "advice": advice})
    return rows


def stream_advice(stream: LiveStream, study: Study) -> _Unused | None:
    """Why a stream is not used in full. Matching takes a while, so it is done once."""
    if stream not in _unused:
        info, role = stream.info, likely_role(stream.info, study)
        advice = " ".join(doubts(info, study)) if stream.offers else advise(info, study)
        signal = ROLES[role].signal if role and role in ROLES else None
        _unused[stream] = _Unused(signal, advice) if advice else None
    return _unused[stream]


def device_of(signal: str, heard: set[str]) -> str:
    """What measures a signal, by the roles that have sent anything."""
    of_heart = heard.intersection(roles_of("pulse"))
    strap = "ecg" in heard or (of_heart - {FACE_COLOUR} and not heard & {"bvp", "eda"})
    if signal == "pulse" and not strap:
        return CAMERA if of_heart == {FACE_COLOUR} else BAND if of_heart else ANY_HEART_SENSOR
    on_strap = signal == "pulse" or (
        signal == "motion" and "motion" in heard and "eda" not in heard
    )
    return HEART_SENSOR if strap and on_strap else DEVICES[SIGNALS[signal].sensor]


def _heard(session: Session) -> set[str]:
    return {role for role, lane in session.engine.lanes.items() if lane.first_s < inf}


def _why_absent(live: Live, signal: str, device: str) -> str:
    session = live.session
    if device == CAMERA:
        return _why_no_camera(live)
    for stream in session.streams.values():
        if stream.offers.keys() & set(roles_of(signal)) - {FACE_COLOUR}:
            if stream.corrections.count:
                return f'"{stream.info.name}" sends, but its samples cannot be used yet.'
            return (
                f'"{stream.info.name}" is listed, but sends nothing. Check that the device is on '
                "and that its program is streaming, or restart it."
            )
    for stream in session.streams.values():
        if (unused := stream_advice(stream, live.study)) and unused.signal == signal:
            how = "not fully understood" if stream.offers else "not used"
            return f'"{stream.info.name}" is {how}. {unused.advice}'
    heard = _heard(session) - {FACE_COLOUR}
    if any(device_of(ROLES[role].signal or "", heard) == device for role in heard):
        return (
            f"The {device.lower()} is connected, but does not send this. Switch it on in the "
            "device's program, if it measures it, or go on without it."
        )
    return _IF_ABSENT[device]


def _why_no_camera(live: Live) -> str:
    allowed = live.session.consent.face
    if live.session.profile and not allowed:
        return "The camera is off, since the participant refused face features."
    if live.study.camera.source is None:
        return "Name a camera under [camera] in the study file, or go on without it."
    return live.camera_state if allowed else "The camera is off, since no session runs."


def _why_poor(live: Live, signal: str, device: str, plain_cause: str) -> str:
    session = live.session
    reason = session.engine.conditions.get(signal, (0.0, "warming_up"))[1]
    holders = [session.holders[role] for role in roles_of(signal) if role in session.holders]
    joined_s = max((holder.first_arrival_s for holder in holders), default=-inf)
    if reason in ("", "no_signal") and live.clock() - joined_s < SETTLING_S:
        return _BY_REASON["warming_up"]
    if signal == "pulse" and device == CAMERA:
        reason = live.local.latest.get("signals", {}).get("reason", "")
    if signal == "pulse" and device != BAND and reason in ("", "no_signal", "off_wrist"):
        return _IF_PULSE_POOR[device]
    return plain_cause or _BY_REASON.get(reason, _IF_POOR[signal])
