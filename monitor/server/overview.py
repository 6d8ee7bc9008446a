"""The session as the operator sees it: who, what is recorded, each sensor, and calibration."""

from collections.abc import Mapping
from itertools import count, takewhile
from math import inf
from typing import Any

import numpy as np

from monitor.contract.roles import FACE_COLOUR, SIGNALS, roles_of
from monitor.inputs.matching.offers import offers
from monitor.live.admission import admitted
from monitor.live.health import sensor_states
from monitor.live.shell import Live
from monitor.sensors.eye.pupil.light_response import LightResponse
from monitor.store.profiles import Consent

SETTLING_S = 15  # until then, the windows that judge a sensor reach back before the session
DEVICES = {"wrist": "Wristband", "eye": "Eye tracker", "face": "Camera"}
HEART_SENSOR = "Chest strap or ECG"
_IF_ABSENT = {
    HEART_SENSOR: "Put it on and start its program or bridge, or go on without it.",
    "Wristband": "Switch the wristband on and start its bridge, or go on without it.",
    "Eye tracker": "Start the tracker's LSL program or its bridge, or go on without it.",
    "Camera": "Name a camera under [camera] in the study file, or go on without it.",
}
_IF_SILENT = {
    HEART_SENSOR: "It has stopped sending. Check its battery and its electrodes.",
    "Wristband": "It has stopped sending. Check its battery, and bring it nearer the computer.",
    "Eye tracker": "It has stopped sending. Check its cable, and that its program still runs.",
    "Camera": "It has stopped sending. Check its cable, and that no other program uses it.",
}
_BY_REASON = {
    "warming_up": "It is still settling. Wait half a minute.",
    "off_wrist": "The band is not on the skin. Fasten it a finger's width above the wrist bone.",
    "moving": "The hand is moving. Ask the participant to rest it on the table.",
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
    "motion": "Samples are being lost. Bring the wristband nearer the computer.",
    "gaze": "Tracking drops out. Check the seating distance, and calibrate the tracker again.",
    "pupil": "The pupils are often lost. Check for glare on glasses, and for lashes in the way.",
    "face": "The face is often lost or turned away. Put the camera straight in front of it.",
}
_IF_PULSE_POOR = {
    HEART_SENSOR: "Beats are unclear. Moisten the strap's electrodes, or check the ECG's leads.",
    "Camera": _BY_REASON["pulse_unclear"],
}


def has_unnamed_recording(live: Live) -> bool:
    session = live.session
    return bool(session.path and session.profile is None and session.origin_s is not None)


def overview(live: Live) -> dict[str, Any]:
    session = live.session
    baselines = session.engine.person.baselines
    return {
        "station": live.study.station,
        "source": session.source,
        "participant": session.profile and {"id": session.profile.id},
        "feed": session.consent.feed,
        "recording": {
            "state": live.recording_state,
            "seconds": session.now_s(),
            "unnamed": has_unnamed_recording(live),
        },
        "problems": live.problems(),
        "sensors": [_sensor(live, name, state) for name, state in sensor_states(session).items()],
        "signals": live.local.latest.get("signals"),
        "streams": [stream._asdict() for stream in live.streams()],
        "other_streams": [
            {"name": info.name, "without_face": admitted(info, (), Consent(face=False), live.study)}
            for info in live.sessions.infos.values()
            if not offers(info, live.study)
        ],
        "calibration": {
            "rest": [part for part, baseline in baselines.items() if _has_rest(part, baseline)],
            "light": _light(baselines.get("eye", {})),
            "kept": live.sessions.custody.keeps_calibration,
        },
    }


def _sensor(live: Live, name: str, state: str) -> dict[str, Any]:
    device = DEVICES[SIGNALS[name].sensor]
    lanes = live.session.engine.lanes
    heard = {role for role, lane in lanes.items() if lane.first_s < inf}
    if name == "pulse":
        device = _heart_device(heard)
    quality, reason = live.session.engine.conditions.get(name, (0.0, "warming_up"))
    if reason in ("", "no_signal") and live.session.now_s() < SETTLING_S:
        reason = "warming_up"
    poor = _BY_REASON.get(reason, _IF_POOR[name])
    if name == "pulse" and reason in ("", "no_signal", "off_wrist"):
        poor = _IF_PULSE_POOR.get(device, poor)
    advice = {
        "good": "",
        "poor": poor,
        "silent": _IF_SILENT[device],
        "absent": _IF_ABSENT[device],
    }[state]
    if name == "face" and not live.session.consent.face:
        why = "the participant refused face features" if live.session.profile else "no session runs"
        advice = f"The camera is off, since {why}."
    return {"name": name, "device": device, "state": state, "quality": quality, "advice": advice}


def _heart_device(heard: set[str]) -> str:
    """What measures the heart, by the roles that have sent anything."""
    if "ecg" in heard or ("ibi" in heard and not heard & {"bvp", "eda"}):
        return HEART_SENSOR
    by_camera = heard.intersection(roles_of("pulse")) == {FACE_COLOUR}
    return DEVICES["face" if by_camera else "wrist"]


def _has_rest(part: str, baseline: Mapping[str, float]) -> bool:
    return part != "eye" or bool(baseline.get("pupil_from_rest"))


def _light(baseline: Mapping[str, float]) -> dict[str, Any] | None:
    response = LightResponse.of(baseline)
    if response is None:
        return None
    names = takewhile(lambda n: f"{n}_size" in baseline, (f"light_step_{i}" for i in count()))
    greys = np.linspace(response.low, response.high, 40)
    return {
        "steps": [(baseline[f"{name}_brightness"], baseline[f"{name}_size"]) for name in names],
        "curve": np.column_stack((greys, response.size_at(greys))).tolist(),
        "unit": "mm" if response.in_mm else "tracker's units",
        "explained": response.explained,
        "error": response.error,
    }
