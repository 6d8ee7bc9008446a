"""The vocabulary that sources and the engine share: streams as sent, and roles as understood.

A *stream* is what a device sends, in its own layout and units. A *role* is one kind of input to
the engine, with the fixed columns of `ROLE_COLUMNS`. One stream can fill several roles.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]

MARKERS = "markers"
FACE = "face"  # its columns are `signals.face.COLUMNS`

# Values are float64, and NaN wherever the device flags a sample as invalid.
ROLE_COLUMNS: Mapping[str, tuple[str, ...]] = {
    # `relative` is 1 when the level holds an unknown offset, as from the E4 over BLE.
    "eda": ("eda_us", "relative"),
    "bvp": ("bvp",),
    # Stamped at the beat that ends the interval.
    "ibi": ("interval_s",),
    "heart_rate": ("hr_bpm",),
    "temperature": ("skin_temp_c",),
    "motion": ("x_g", "y_g", "z_g"),
    # Where a device sends each axis as its own stream, `motion` holds x, with y and z at zero.
    "motion_y": ("y_g",),
    "motion_z": ("z_g",),
    # Screen fractions from the top left; degrees in the scene camera where `head_mounted` is 1.
    "gaze": ("x", "y", "head_mounted"),
    # The tracker's own fixations, sample by sample, in screen fractions; NaN between them.
    "tracker_fixations": ("x", "y", "number"),
    # Diameters: in millimetres where `in_mm` is 1, else in any unit proportional to them.
    "pupil": ("left", "right", "in_mm"),
}
ROLES = (*ROLE_COLUMNS, FACE, MARKERS)


@dataclass(frozen=True)
class StreamInfo:
    """A stream's header. `labels` and `units` have one entry per channel, empty if not given."""

    id: int
    name: str
    type: str
    labels: tuple[str, ...]
    units: tuple[str, ...]
    rate_hz: float = 0.0  # as declared, which may be far off; 0 means irregular
    format: str = "float32"  # LSL's name for it
    source_id: str = ""
    host: str = ""
    # Text leaves of the header's `desc` other than channels, by path: "screen/width_px".
    meta: Mapping[str, str] = field(default_factory=dict)
    xml: str = field(default="", repr=False)  # the header as received, if there was one


class Samples(NamedTuple):
    """Samples by channels. A string stream's values are an object array of `str`."""

    stream: int
    stamps: Floats
    values: NDArray[Any]


class ClockOffset(NamedTuple):
    """LSL's measurement: adding `offset_s` to the stream's clock gave the recorder's."""

    stream: int
    measured_at: float
    offset_s: float


@dataclass(frozen=True)
class Track:
    """One stream of a file. `blocks()` reads it afresh, a bounded piece at a time.

    Stamps are corrected, so all tracks of a recording share one clock. They may still hold
    duplicates, small disorder, and NaN for a sample that cannot be placed.
    """

    info: StreamInfo
    count: int
    start_s: float | None
    end_s: float | None
    blocks: Callable[[], Iterator[Samples]] = field(repr=False)
    clock: str = ""  # in words, for `inspect`: how the stamps were corrected


@dataclass(frozen=True)
class Recording:
    """One visit, whatever files it came from."""

    name: str
    tracks: Sequence[Track]
    unix_offset_s: float | None = None  # added to a stamp, gives Unix time
    notes: Sequence[str] = ()  # damage and doubts, for the user to read
