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
from monitor.sensors.lab import PREFIX
from monitor.sensors.sensor import Group
from monitor.sensors.wrist.features import GROUPS as WRIST_GROUPS

GROUPS: Mapping[str, Sequence[Group[Any]]] = {
    "wrist": (*WRIST_GROUPS, *EDA_SEQUENCE_GROUPS),
    "eye": EYE_GROUPS,
    "face": (*FACE_GROUPS, *FACE_VALENCE_GROUPS),
    "context": CONTEXT_GROUPS,
}
SENSOR_OF_SIGNAL = {
    **{name: signal.sensor for name, signal in SIGNALS.items()},
    **dict.fromkeys(("stimulus", "traits", "room"), "context"),
}


class Catalog:
    """The features that one study has: ours, and the groups of the lab's own module."""

    def __init__(self, own: Sequence[Group[Any]] = ()) -> None:
        self.own = {name: group for group in own for name in group.units}
        self.groups = {
            sensor: (*ours, *(g for g in own if SENSOR_OF_SIGNAL[g.signals[0]] == sensor))
            for sensor, ours in GROUPS.items()
        }
        self.group_of = {n: g for groups in self.groups.values() for g in groups for n in g.units}
        self.sensor_of = {
            n: s for s, groups in self.groups.items() for g in groups for n in g.units
        }

    def signals_of(self, features: Sequence[str]) -> list[str]:
        """The signals that these features need, in a fixed order."""
        needed = {signal for name in features for signal in self.group_of[name].signals}
        return [signal for signal in SENSOR_OF_SIGNAL if signal in needed]

    def check_inputs(self, card: Card) -> None:
        """Refuse a model that asks for what the engine does not compute."""
        for tensor in card.inputs:
            for name, unit in tensor.features.items():
                group = self.group_of.get(name)
                if group is None or (group.units[name], group.steps) != (unit, tensor.steps):
                    raise MonitorError(
                        f'The model "{card.name}" needs the feature "{name}" in {unit}.',
                        "That is a lab's own: give --study a file whose `features` computes it."
                        if name.startswith(PREFIX)
                        else "This version does not compute that. Train it again from its recipe, "
                        "or remove it.",
                    )


BUILT_IN = Catalog()
GROUP_OF, SENSOR_OF, signals_of = BUILT_IN.group_of, BUILT_IN.sensor_of, BUILT_IN.signals_of
