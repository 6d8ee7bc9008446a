"""Every feature that a model may name, and which sensor it comes from."""

from collections.abc import Mapping, Sequence
from typing import Any

from monitor.contract.cards import Card
from monitor.contract.roles import SIGNALS
from monitor.errors import MonitorError
from monitor.sensors.context import sensor as context
from monitor.sensors.eda import sequence
from monitor.sensors.eye import features as eye
from monitor.sensors.face import sensor as face
from monitor.sensors.sensor import Group
from monitor.sensors.wrist import features as wrist

GROUPS: Mapping[str, Sequence[Group[Any]]] = {
    "wrist": (*wrist.GROUPS, *sequence.GROUPS),
    "eye": eye.GROUPS,
    "face": face.GROUPS,
    "context": context.GROUPS,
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
