"""The recent course of skin conductance, as the felt model's LSTM reads it."""

from typing import Any

from monitor.features.sensor import Group

GROUPS: tuple[Group[Any], ...] = ()
