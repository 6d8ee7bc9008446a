"""What decoders give, and its way into a sink."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from monitor.contract.streams import Floats, Samples, StreamInfo
from monitor.inputs.sinks import Sink


class StreamBlock(NamedTuple):
    info: StreamInfo
    stamps: Floats  # on the LSL clock
    values: Floats  # samples by channels


def stream(
    name: str, kind: str, rate_hz: float, units: Mapping[str, str], **meta: str
) -> StreamInfo:
    """A header whose channels are the keys of `units`. `Outlets` gives it its ids."""
    labels = tuple(units)
    return StreamInfo(0, name, kind, labels, tuple(units.values()), rate_hz, "double64", meta=meta)


class Outlets:
    """A bridge's streams. They stay open while the device is away, so its absence is a gap."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._ids: dict[tuple[str, tuple[str, ...]], int] = {}
        self._device = ""

    def announce(self, device: str, streams: Iterable[StreamInfo] = ()) -> None:
        """Name the device, and open streams early: LSL drops what is sent before anyone listens."""
        self._device = device
        for info in streams:
            self._id(info)

    def send(self, batches: Iterable[StreamBlock]) -> None:
        for info, stamps, values in batches:
            self._sink.push(Samples(self._id(info), stamps, values))

    def _id(self, info: StreamInfo) -> int:
        key = info.name, info.labels
        if key not in self._ids:
            self._ids[key] = len(self._ids) + 1
            source_id = f"affect-monitor/{self._device}/{info.name}"
            self._sink.open(replace(info, id=self._ids[key], source_id=source_id))
        return self._ids[key]
