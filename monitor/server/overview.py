"""The session as the operator sees it: who, what is recorded, each sensor, and calibration."""

from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any

import numpy as np

from monitor.inputs.matching.offers import offers
from monitor.live.admission import admitted
from monitor.live.shell import Live
from monitor.sensors.eye.pupil.light_response import LightResponse
from monitor.server.signal_check import sensors, stream_advice
from monitor.store.profiles import Consent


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
        "sensors": sensors(live),
        "signals": live.local.latest.get("signals"),
        "streams": _streams(live),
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


def _streams(live: Live) -> list[dict[str, Any]]:
    unused = (stream_advice(stream, live.study) for stream in live.session.streams.values())
    return [
        state._asdict() | {"advice": why.advice if why else ""}
        for state, why in zip(live.streams(), unused, strict=True)
    ]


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
