"""The roles that a stream can fill, and the signals that they measure.

A *role* is one kind of input to the engine, with fixed columns and units. One stream can fill
several roles. A *signal* is what messages name in `inputs`; several roles may measure the same one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from monitor.contract import face, units
from monitor.contract.units import Units

MARKERS = "markers"
FACE = "face"
FACE_COLOUR = "face_colour"
ROLE_OF_TYPE = {face.STREAM_TYPE: FACE, face.COLOUR_TYPE: FACE_COLOUR}  # the camera's streams


class Signal(NamedTuple):
    sensor: str  # the key of its baselines in profiles and journals
    title: str


SIGNALS: Mapping[str, Signal] = {
    "eda": Signal("wrist", "Skin conductance"),
    "pulse": Signal("wrist", "Pulse"),
    "temperature": Signal("wrist", "Temperature"),
    "motion": Signal("wrist", "Motion"),
    "gaze": Signal("eye", "Gaze"),
    "pupil": Signal("eye", "Pupil"),
    "face": Signal("face", "Face"),
}


class Bids(NamedTuple):
    """The label of a role's physio file, and the names of its first columns there."""

    label: str
    columns: tuple[str, ...]
    description: str
    unit: str


@dataclass(frozen=True)
class Role:
    """One kind of input. Its values are float64, and NaN where the device flags them invalid."""

    signal: str | None
    title: str  # as it stands in a sentence
    columns: tuple[str, ...] = ()
    units: Units = field(default_factory=dict)
    bids: Bids | None = None
    plain_unit: str | None = None  # set if it can be read without being told the unit
    consent: Literal["recording", "face"] = "recording"  # what the participant must have allowed
    sparse: bool = False  # seconds may pass between its samples
    restless: bool = False  # it never stands still, unless the sensor has failed
    stands_in_for: str | None = None  # a device's own reading of that raw role
    completes: str | None = None  # an axis of that role, sent as a stream of its own


def _axes(label: str, axes: str, completes: str | None = None) -> Role:
    bids = Bids(label, tuple(f"acceleration_{a}" for a in axes), "Acceleration, in g.", "g_n")
    columns = tuple(f"{axis}_g" for axis in axes)
    return Role("motion", "acceleration", columns, units.ACCELERATION, bids, completes=completes)


ROLES: Mapping[str, Role] = {
    "eda": Role(
        "eda",
        "skin conductance",
        ("eda_us", "relative"),  # 1 when the level holds an unknown offset, as from the E4 over BLE
        units.CONDUCTANCE,
        Bids("eda", ("eda",), "Skin conductance.", "uS"),
    ),
    "ecg": Role(
        "pulse",
        "the ECG",
        ("ecg",),  # in any unit, either way up
        {"any": units.WAVE["any"]},
        Bids("ecg", ("cardiac",), "Electrocardiogram.", "arbitrary"),
        plain_unit="any",
        restless=True,
    ),
    "bvp": Role(
        "pulse",
        "the pulse wave",
        ("bvp",),
        units.WAVE,
        Bids("bvp", ("cardiac",), "Optical pulse wave.", "arbitrary"),
        plain_unit="any",
        restless=True,
    ),
    "ibi": Role(
        "pulse",
        "beat intervals",
        ("interval_s",),  # stamped at the beat that ends the interval
        units.INTERVAL,
        plain_unit="any",
        sparse=True,
        stands_in_for="bvp",
    ),
    "heart_rate": Role(
        "pulse",
        "heart rate",
        ("hr_bpm",),
        units.RATE,
        Bids("heartrate", ("heart_rate",), "The device's own heart rate.", "1/min"),
        plain_unit="bpm",
        stands_in_for="bvp",
    ),
    "temperature": Role(
        "temperature",
        "skin temperature",
        ("skin_temp_c",),
        units.TEMPERATURE,
        Bids("temperature", ("temperature",), "Skin temperature.", "oC"),
    ),
    # Where a device sends each axis as its own stream, `motion` holds x, with y and z at zero.
    "motion": _axes("motion", "xyz"),
    "motion_y": _axes("motiony", "y", completes="motion"),
    "motion_z": _axes("motionz", "z", completes="motion"),
    "steps": Role(
        "motion",
        "the step counter",
        ("steps",),  # taken since the sample before
        {"count": units.WAVE["any"]},
        sparse=True,
        stands_in_for="motion",
    ),
    "gaze": Role(
        "gaze",
        "gaze",
        # Screen fractions from the top left; degrees in the scene camera where `head_mounted` is 1.
        ("x", "y", "head_mounted"),
        units.GAZE,
        Bids("eye1", ("x_coordinate", "y_coordinate"), "Gaze, from the top left.", "screen"),
        restless=True,
    ),
    "tracker_fixations": Role(
        "gaze",
        "the tracker's fixations",
        # Sample by sample, in screen fractions; NaN between fixations. A tracker reports a fixation
        # only once it has lasted a while, and `elapsed_s` is how long it has so far, or 0.
        ("x", "y", "number", "elapsed_s"),
        units.ON_SCREEN,
        stands_in_for="gaze",
    ),
    "pupil": Role(
        "pupil",
        "pupil size",
        ("left", "right", "in_mm"),  # diameters; where `in_mm` is 0, in a unit proportional to mm
        units.DIAMETER,
        Bids("pupil", ("pupil_left", "pupil_right"), "Pupil diameter.", "mm"),
        restless=True,
    ),
    FACE: Role("face", "the face", face.COLUMNS, consent="face"),
    FACE_COLOUR: Role("pulse", "the colour of the face", face.COLOUR_COLUMNS, consent="face"),
    MARKERS: Role(None, "markers", sparse=True),
}


def roles_of(signal: str) -> list[str]:
    return [name for name, role in ROLES.items() if role.signal == signal]
