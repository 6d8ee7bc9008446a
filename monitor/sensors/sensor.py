"""What the engine asks of the wrist, the eye and the face, and how features are named and found."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from monitor.contract.streams import Floats
from monitor.dsp.ring import Ring
from monitor.dsp.windows import Windows

# One sensor's personal calibration. It is stored in profiles, so it holds finite numbers only.
Baseline: TypeAlias = Mapping[str, float]
Rings: TypeAlias = Mapping[str, Ring]

FRESH_S = 6.0  # above each stage's look-ahead and step together


class Condition(NamedTuple):
    """How usable one signal is in each window."""

    quality: Floats  # share of usable input
    reason: NDArray[Any]  # object array of str: why it cannot be used, or "" if it can


class Sensor(Protocol):
    """Owns the signal stages of a few roles. Only `push` changes its state."""

    @property
    def roles(self) -> Sequence[str]: ...

    @property
    def rings(self) -> Mapping[str, Ring]:
        """All its rings. The engine trims them; traces and event tables are read from them."""

    def push(self, role: str, t: Floats, values: Floats) -> None:
        """Take at least one sample. `t` rises strictly, also from call to call."""

    def conditions(self, windows: Windows) -> Mapping[str, Condition]:
        """The condition of each of its signals, such as "eda" or "pupil"."""

    def rest_baseline(self, rest: Windows, before: Baseline) -> Baseline:
        """Update `before` from the one window `rest`, as far as that held clean signal."""


def latest(ring: Ring, windows: Windows, column: str) -> Floats:
    """A column's newest value in each window, or NaN if it has none that is fresh."""
    if not len(ring):
        return np.full(len(windows), np.nan)
    return windows.last(ring, FRESH_S).latest(column)


SensorT = TypeVar("SensorT")


@dataclass(frozen=True)
class Group(Generic[SensorT]):
    """Features that are computed together. Each is one value per window, or `steps` of them.

    NaN means not known, and keeps any model that needs the feature from answering.
    """

    units: Mapping[str, str]  # feature name -> unit
    signals: tuple[str, ...]  # whose conditions must hold; named in a message's `inputs`
    compute: Callable[["Features[SensorT]"], Mapping[str, Floats]]
    calibrated: bool = False  # NaN without a personal baseline
    steps: int | None = None


class Features(Mapping[str, Floats], Generic[SensorT]):
    """One sensor's features for some windows. A group is computed when first asked for."""

    def __init__(
        self,
        sensor: SensorT,
        groups: Sequence[Group[SensorT]],
        windows: Windows,
        baseline: Baseline | None = None,
    ) -> None:
        self.sensor, self.windows, self.baseline = sensor, windows, baseline or {}
        self._groups = groups
        self._known: dict[str, Floats] = {}

    def __getitem__(self, name: str) -> Floats:
        if name not in self._known:
            for group in self._groups:
                if name in group.units:
                    self._known.update(group.compute(self))
                    break
        return self._known[name]

    def __iter__(self) -> Iterator[str]:
        return (name for group in self._groups for name in group.units)

    def __len__(self) -> int:
        return sum(len(group.units) for group in self._groups)
