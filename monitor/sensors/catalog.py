"""Every feature that a model may name, and which sensor it comes from."""

from collections.abc import Mapping, Sequence
from typing import Any

from monitor.contract.cards import Card
from monitor.contract.roles import SIGNALS
from monitor.errors import MonitorError
from monitor.sensors.context.sensor import GROUPS as CONTEXT_GROUPS
from monitor.sensors.eda.sequence import GROUPS as EDA_SEQUENCE_GROUPS
from monitor.sensors.eye.features import GROUPS as EYE_GROUPS
from monitor.sensors.face.sensor import GROUPS as FACE_GROUPS
from monitor.sensors.face.valence import GROUPS as FACE_VALENCE_GROUPS
from monitor.sensors.sensor import Group
from monitor.sensors.wrist.features import GROUPS as WRIST_GROUPS

GROUPS: Mapping[str, Sequence[Group[Any]]] = {
    "wrist": (*WRIST_GROUPS, *EDA_SEQUENCE_GROUPS),
    "eye": EYE_GROUPS,
    "face": (*FACE_GROUPS, *FACE_VALENCE_GROUPS),
    "context": CONTEXT_GROUPS,
}
GROUP_OF = {name: group for groups in GROUPS.values() for group in groups for name in group.units}
SENSOR_OF = {name: s for s, groups in GROUPS.items() for group in groups for name in group.units}
SENSOR_OF_SIGNAL = {
    **{name: signal.sensor for name, signal in SIGNALS.items()},
    **dict.fromkeys(("stimulus", "traits", "room"), "context"),
}


def signals_of(features: Sequence[str]) -> list[str]:
    """The signals that these features need, in a fixed order."""
    needed = {signal for name in features for signal in GROUP_OF[name].signals}
    return [signal for signal in SENSOR_OF_SIGNAL if signal in needed]


def check_inputs(card: Card) -> None:
    """Refuse a model that asks for what the engine does not compute."""
    for tensor in card.inputs:
        for name, unit in tensor.features.items():
            group = GROUP_OF.get(name)
            if group is None or (group.units[name], group.steps) != (unit, tensor.steps):
                raise MonitorError(
                    f'The model "{card.name}" needs the feature "{name}" in {unit}, which this '
                    "version does not compute. Train it again from its recipe, or remove it."
                )
