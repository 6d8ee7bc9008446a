"""Recordings made of arrays, for signals that come from no file that we read."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from monitor.contract.markers import Marker
from monitor.contract.roles import MARKERS, ROLES
from monitor.contract.streams import Floats, Recording, Samples, StreamInfo, Track
from monitor.errors import MonitorError

LATEST_START_S = 86_400.0
_ALIASES = {"hr": "heart_rate", "ppg": "bvp", "gsr": "eda"}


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


def _track(info: StreamInfo, t: Floats, values: NDArray[Any]) -> Track:
    return Track(
        info, len(t), float(t[0]), float(t[-1]), lambda: iter([Samples(info.id, t, values)])
    )


def users_arrays(
    given: Mapping[str, Any], rate_hz: Mapping[str, float] | float | None
) -> Recording:
    """A recording of what a user gives `monitor.load`. Its seconds stay those of the arrays."""
    signals = {}
    for name, values in given.items():
        role = _ALIASES.get(name.casefold(), name.casefold())
        if role not in ROLES or role == MARKERS:
            roles = ", ".join(name for name in ROLES if name != MARKERS)
            raise MonitorError(f'There is no signal "{name}".', f"Use {roles}.")
        own_hz = rate_hz.get(name) if isinstance(rate_hz, Mapping) else rate_hz
        signals[role] = _stamped(name, values, own_hz, len(ROLES[role].columns))
    if not signals:
        raise MonitorError("No signal was given.")
    return recording_of("arrays", signals, [(0.0, Marker(event="context"))])


def _stamped(name: str, given: Any, rate_hz: float | None, widest: int) -> tuple[Floats, Floats]:
    """One signal's seconds, and its values by channel."""
    if isinstance(given, tuple) and len(given) == 2:
        t, given = given
    elif rate_hz:
        t = np.arange(len(given)) / rate_hz
    elif hasattr(given, "iloc") and given.index.dtype.kind == "f":
        t = given.index
    else:
        raise MonitorError(
            f'"{name}" has no times.', "Give `rate_hz`, or a pair (seconds, values)."
        )
    try:
        t, values = np.asarray(t, dtype=np.float64), np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError):
        raise MonitorError(f'"{name}" must hold numbers only.') from None
    values = values[:, None] if values.ndim == 1 else values
    if values.ndim != 2 or t.shape != values.shape[:1] or not len(t) or values.shape[1] > widest:
        raise MonitorError(f'"{name}" needs a row for each time, and a column for each channel.')
    if not (0 <= t[0] < LATEST_START_S and (np.diff(t) > 0).all()):
        raise MonitorError(
            f'The times of "{name}" must rise, in seconds since the recording began.'
        )
    return t, values
