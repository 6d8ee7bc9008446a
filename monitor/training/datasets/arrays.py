"""Recordings made of arrays, for data sets in formats that no device writes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from monitor.contract.markers import Marker
from monitor.contract.roles import MARKERS, ROLES
from monitor.contract.streams import Floats, Recording, Samples, StreamInfo, Track


def recording_of(
    name: str,
    signals: Mapping[str, tuple[Floats, Floats]],
    markers: Sequence[tuple[float, Marker]] = (),
) -> Recording:
    """A recording of `signals`: by role, stamps and the first few of its columns."""
    tracks: list[Track] = []
    for role, (t, values) in signals.items():
        labels = ROLES[role].columns[: values.shape[1]]
        info = StreamInfo(len(tracks) + 1, role, role, labels, ("",) * len(labels))
        tracks.append(_track(info, t, values))
    if markers:
        info = StreamInfo(len(tracks) + 1, MARKERS, "Markers", ("",), ("",), format="string")
        texts = np.array([[marker.as_text()] for _, marker in markers], dtype=object)
        tracks.append(_track(info, np.array([t for t, _ in markers]), texts))
    return Recording(name, tracks)


def sampled(values: NDArray[Any], rate_hz: float) -> tuple[Floats, Floats]:
    """Stamps and columns for samples that began at zero and came at a steady rate."""
    return np.arange(len(values)) / rate_hz, values.astype(np.float64).reshape(len(values), -1)


def _track(info: StreamInfo, t: Floats, values: NDArray[Any]) -> Track:
    return Track(
        info, len(t), float(t[0]), float(t[-1]), lambda: iter([Samples(info.id, t, values)])
    )
