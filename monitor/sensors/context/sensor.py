"""Features that no sensor measures: the expressed emotion, the person's traits and the room."""

from collections.abc import Mapping

import numpy as np

from monitor.contract.markers import EMOTIONS
from monitor.contract.streams import Floats
from monitor.dsp.ring import Ring
from monitor.dsp.windows import Windows
from monitor.sensors.context.traits import Traits
from monitor.sensors.sensor import Baseline, Condition, Features, Group

TRAIT_SCALE = 50.0  # as in the emotion paper


class Context:
    """A sensor without signals: it reads each window's scene."""

    roles = ()

    def __init__(self, traits: Traits | None) -> None:
        self.traits = traits
        self.rings: dict[str, Ring] = {}

    def push(self, role: str, t: Floats, values: Floats) -> None:
        raise KeyError(role)

    def conditions(self, windows: Windows) -> Mapping[str, Condition]:
        reasons = {
            "stimulus": [_why_no_emotion(scene.emotion) for scene in windows.scenes],
            "traits": ["" if self.traits else "no_traits"] * len(windows),
            "room": [
                "no_room" if None in (scene.room_lux, scene.room_temp_c) else ""
                for scene in windows.scenes
            ],
        }
        arrays = {signal: np.array(why, dtype=object) for signal, why in reasons.items()}
        return {signal: Condition(1.0 * (why == ""), why) for signal, why in arrays.items()}

    def rest_baseline(self, rest: Windows, before: Baseline) -> Baseline:
        return before


def _why_no_emotion(emotion: str | None) -> str:
    return "" if emotion in EMOTIONS else "unknown_emotion" if emotion else "no_stimulus"


def _stimulus(features: Features[Context]) -> dict[str, Floats]:
    shown = np.array([scene.emotion for scene in features.windows.scenes], dtype=object)
    return {f"stimulus_{emotion}": 1.0 * (shown == emotion) for emotion in EMOTIONS}


def _traits(features: Features[Context]) -> dict[str, Floats]:
    traits, rows = features.sensor.traits, len(features.windows)
    return {
        f"trait_{name}": np.full(rows, getattr(traits, name, np.nan) / TRAIT_SCALE)
        for name in Traits.model_fields
    }


def _room(features: Features[Context]) -> dict[str, Floats]:
    scenes = features.windows.scenes
    return {
        "room_lux": np.array([scene.room_lux for scene in scenes], dtype=np.float64),
        "room_temp_c": np.array([scene.room_temp_c for scene in scenes], dtype=np.float64),
    }


GROUPS: tuple[Group[Context], ...] = (
    Group({f"stimulus_{emotion}": "0 or 1" for emotion in EMOTIONS}, ("stimulus",), _stimulus),
    Group(
        {f"trait_{name}": "BFI-44 sum / 50" for name in Traits.model_fields}, ("traits",), _traits
    ),
    Group({"room_lux": "lux", "room_temp_c": "°C"}, ("room",), _room),
)
