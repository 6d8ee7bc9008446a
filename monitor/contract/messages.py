"""The message contract: flat JSON without NaN. The published schemas are made from these types."""

from typing import Annotated, Any, Literal, NotRequired, TypeAlias

import orjson
from pydantic import Field
from typing_extensions import TypedDict

REPLIES = "context/reply"  # a level down, where a subscription to `STATION/+` does not see them

Message: TypeAlias = dict[str, Any]
Source = Literal["live", "simulated", "replay"]
Evidence = Literal["good", "weak"]
AxisEvidence = Annotated[
    Literal["good", "weak", "none"],
    Field(description="With `none`, nothing speaks to this axis, and its number means nothing."),
]
Level = Literal["low", "medium", "high", "unknown"]
Probability = Annotated[float, Field(ge=0, le=1)]
Signed = Annotated[float, Field(ge=-1, le=1)]
ActionUnit = Annotated[
    float, Field(description="About 0 for a face at rest, 1 for a strong action.")
]
HeartSource = Literal["ecg", "ibi", "bvp", "heart_rate", "camera"]
SensorState = Literal["good", "poor", "silent", "absent"]


class Estimate(TypedDict):
    """The fields of every message but `status`."""

    station: str
    seq: Annotated[int, Field(ge=0, description="Counts per kind, from 0 in each recording.")]
    source: Source
    t: Annotated[float, Field(description="End of the window, in seconds since the first sample.")]
    unix: NotRequired[Annotated[float, Field(description="`t` in Unix seconds, if known.")]]
    valid_for_s: Annotated[float, Field(description="How long after `unix` to act on it.")]
    state: Literal["ok", "unknown"]
    reason: Annotated[str, Field(description="Why the state is `unknown`; empty when `ok`.")]
    quality: Annotated[Probability, Field(description="Share of usable input.")]
    model: Annotated[str, Field(description="The bundles used, joined by `+`.")]
    inputs: Annotated[list[str], Field(description="The signals used.")]
    calibrated: Annotated[bool, Field(description="Whether personal calibration was used.")]


class Stress(Estimate):
    """Stress, every 5 s. `p_stress` assumes equal priors, so 0.5 is the decision point."""

    kind: Literal["stress"]
    evidence: Evidence
    level: Level
    p_stress: NotRequired[Probability]
    p_low: NotRequired[Probability]
    p_medium: NotRequired[Probability]
    p_high: NotRequired[Probability]


class Affect(Estimate):
    """Felt or perceived emotion, at a trial's end and every second outside trials."""

    kind: Literal["felt", "perceived"]
    trial: NotRequired[str]
    valence_evidence: AxisEvidence
    arousal_evidence: AxisEvidence
    valence_label: Literal["negative", "neutral", "positive", "unknown"]
    arousal_label: Level
    valence: NotRequired[Annotated[Signed, Field(description="p_positive - p_negative")]]
    arousal: NotRequired[Annotated[Signed, Field(description="p_high - p_low")]]
    p_negative: NotRequired[Probability]
    p_neutral: NotRequired[Probability]
    p_positive: NotRequired[Probability]
    p_low: NotRequired[Probability]
    p_medium: NotRequired[Probability]
    p_high: NotRequired[Probability]
    light_corrected: NotRequired[
        Annotated[bool, Field(description="Present if the pupil was used; false if uncorrected.")]
    ]


class Expression(Estimate):
    """The facial expression, twice a second, once a camera has sent anything."""

    kind: Literal["expression"]
    evidence: Evidence
    label: Literal["angry", "disgust", "fear", "happy", "sad", "surprise", "neutral", "unknown"]
    p_angry: NotRequired[Probability]
    p_disgust: NotRequired[Probability]
    p_fear: NotRequired[Probability]
    p_happy: NotRequired[Probability]
    p_sad: NotRequired[Probability]
    p_surprise: NotRequired[Probability]
    p_neutral: NotRequired[Probability]
    speaking: NotRequired[bool]
    head_yaw_deg: NotRequired[
        Annotated[float, Field(description="Positive to the picture's right.")]
    ]
    head_pitch_deg: NotRequired[Annotated[float, Field(description="Positive upward.")]]
    head_roll_deg: NotRequired[Annotated[float, Field(description="Positive clockwise.")]]
    au01_inner_brow_raiser: NotRequired[ActionUnit]
    au02_outer_brow_raiser: NotRequired[ActionUnit]
    au04_brow_lowerer: NotRequired[ActionUnit]
    au05_upper_lid_raiser: NotRequired[ActionUnit]
    au06_cheek_raiser: NotRequired[ActionUnit]
    au07_lid_tightener: NotRequired[ActionUnit]
    au09_nose_wrinkler: NotRequired[ActionUnit]
    au10_upper_lip_raiser: NotRequired[ActionUnit]
    au12_lip_corner_puller: NotRequired[ActionUnit]
    au14_dimpler: NotRequired[ActionUnit]
    au15_lip_corner_depressor: NotRequired[ActionUnit]
    au16_lower_lip_depressor: NotRequired[ActionUnit]
    au17_chin_raiser: NotRequired[ActionUnit]
    au18_lip_puckerer: NotRequired[ActionUnit]
    au20_lip_stretcher: NotRequired[ActionUnit]
    au22_lip_funneler: NotRequired[ActionUnit]
    au23_lip_tightener: NotRequired[ActionUnit]
    au24_lip_pressor: NotRequired[ActionUnit]
    au25_lips_part: NotRequired[ActionUnit]
    au26_jaw_drop: NotRequired[ActionUnit]
    au27_mouth_stretch: NotRequired[ActionUnit]
    au28_lip_suck: NotRequired[ActionUnit]
    au38_nostril_dilator: NotRequired[ActionUnit]
    au39_nostril_compressor: NotRequired[ActionUnit]
    au41_lid_droop: NotRequired[ActionUnit]
    au43_eyes_closed: NotRequired[ActionUnit]


class Signals(Estimate):
    """Those measurements that are known, every second."""

    kind: Literal["signals"]
    evidence: Evidence
    hr_bpm: NotRequired[float]
    hr_source: NotRequired[Annotated[HeartSource, Field(description="What gave `hr_bpm`.")]]
    rmssd_ms: NotRequired[float]
    eda_us: NotRequired[float]
    scr_per_min: NotRequired[float]
    skin_temp_c: NotRequired[float]
    pupil_change: NotRequired[
        Annotated[
            float, Field(description="Share of the baseline, or else of the last 5 minutes' mean.")
        ]
    ]
    light_corrected: NotRequired[Annotated[bool, Field(description="Of `pupil_change`.")]]
    blinks_per_min: NotRequired[float]
    gaze_region: NotRequired[Literal["eyes", "eyebrows", "nose", "mouth", "outside"]]
    gaze_x_deg: NotRequired[float]
    gaze_y_deg: NotRequired[float]
    screen_assumed: NotRequired[
        Annotated[bool, Field(description="Degrees rest on an assumed screen and distance.")]
    ]


class Status(TypedDict):
    """The station's state, on change. Retained; as the last will, offline and with no sensors."""

    kind: Literal["status"]
    station: str
    source: Source
    online: bool
    unix: NotRequired[float]
    eda: NotRequired[SensorState]
    pulse: NotRequired[SensorState]
    temperature: NotRequired[SensorState]
    motion: NotRequired[SensorState]
    gaze: NotRequired[SensorState]
    pupil: NotRequired[SensorState]
    face: NotRequired[SensorState]
    recording: NotRequired[Literal["on", "off", "failed"]]


class Reply(TypedDict):
    """The answer to a marker from MQTT that was at fault, or that has a `reply_id`."""

    kind: Literal["reply"]
    station: str
    accepted: bool
    reason: Annotated[str, Field(description="Why it was refused, or what was left out of it.")]
    marker: Annotated[str, Field(description="The beginning of the marker's text.")]
    reply_id: NotRequired[str]


def encode(message: Message) -> bytes:
    """The bytes that every output sends."""
    return orjson.dumps(message)


def topic(station: str, kind: str) -> str:
    return f"affect/v1/{station}/{kind}"
