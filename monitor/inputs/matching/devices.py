"""Device profiles: the files in `calibration/devices/`, which say how streams are recognised."""

import re
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Literal

from monitor.config.section import Section
from monitor.config.streams import Channel
from monitor.config.study import read_toml
from monitor.contract.streams import FILE_CHANNEL, StreamInfo


def fits(pattern: str | None, text: str) -> bool:
    """Whether a pattern, a regular expression in any letter case, matches the whole text."""
    return pattern is None or re.fullmatch(pattern, text.strip(), re.IGNORECASE) is not None


class Layout(Section):
    """One way in which a stream can fill a role. Every condition that is given must hold."""

    role: str
    rank: int
    name: str | None = None
    type: str | None = None
    maker: str | None = None  # looked for in the name, source id and description
    count: int | None = None  # of channels
    rate_hz: float | None = None
    has: str | None = None  # a label that shows whose stream this is
    channels: list[Channel] = []  # the left eye's, then the right's; either eye is enough
    valid: list[Channel] = []
    scale: list[Channel] = []
    elapsed: Channel | None = None  # for fixations: how long the present one has lasted
    stands_by: bool = False  # it also fills the samples that the device's better layout lacks
    missing: list[float] = []
    unit: str | None = None  # a unit in the stream's header goes first, unless this one is fixed
    unit_is_fixed: bool = False
    text: str | None = None  # for markers: what every sample says

    def applies_to(self, info: StreamInfo) -> bool:
        origin = " ".join((info.name, info.source_id, *info.meta.values()))
        return (
            self.count in (None, len(info.labels))
            and self.rate_hz in (None, info.rate_hz)
            and (info.source_id != FILE_CHANNEL or self.maker == FILE_CHANNEL)
            and fits(self.name, info.name)
            and fits(self.type, info.type)
            and (self.maker is None or re.search(self.maker, origin, re.IGNORECASE) is not None)
            and (self.has is None or any(fits(self.has, label) for label in set(info.labels)))
        )


class Device(Section):
    format_version: Literal[1]
    name: str
    layout: list[Layout]


@cache
def devices() -> tuple[Device, ...]:
    folder = Path(str(files("monitor.bundled_calibration") / "devices"))
    return tuple(read_toml(path, Device) for path in sorted(folder.glob("*.toml")))
