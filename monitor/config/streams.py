"""`[streams.ROLE]`: which stream fills a role, where no device profile says so."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from monitor.config.section import Section
from monitor.contract.roles import ROLES
from monitor.contract.units import unit_named

Channel = str | Annotated[int, Field(ge=0)]  # a label, or a position counted from 0


class StreamSetting(Section):
    name: str | None = None
    type: str | None = None
    source_id: str | None = None
    id: int | None = None  # as `inspect` lists it: tells apart twins in one file
    host: str | None = None  # another computer; naming it allows its streams
    channels: list[Channel] = []
    valid: list[Channel] = []  # flags: one for all channels, or one for each eye
    missing: list[float] = []  # values that the device sends in place of a measurement
    unit: str | None = None

    @property
    def names_a_stream(self) -> bool:
        """Whether this singles out a stream, which a host or a unit alone does not."""
        return (self.name, self.type, self.source_id, self.id) != (None,) * 4

    @model_validator(mode="after")
    def _positions_need_a_stream(self) -> Self:
        if not self.names_a_stream and any(isinstance(c, int) for c in self.channels):
            raise ValueError("channels given by position need the stream's name")
        return self


def _role(text: str) -> str:
    if text not in ROLES:
        raise ValueError(f"the roles are {', '.join(ROLES)}")
    return text


def _units_fit(streams: dict[str, StreamSetting]) -> dict[str, StreamSetting]:
    for role, setting in streams.items():
        units = ROLES[role].units
        if units and setting.unit is not None and not unit_named(units, setting.unit):
            raise ValueError(f"the units of {role} are {', '.join(units)}")
    return streams


RoleName = Annotated[str, AfterValidator(_role)]
Streams = Annotated[dict[RoleName, StreamSetting], AfterValidator(_units_fit)]
