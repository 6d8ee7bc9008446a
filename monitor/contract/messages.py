"""The message contract: flat JSON without NaN. The published schemas are made from these types."""

from typing import Annotated, Any, Literal, NotRequired, TypeAlias

import orjson
from pydantic import Field
from typing_extensions import TypedDict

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
HeartSource = Literal["ecg", "ibi", "bvp", "heart_rate"]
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


def encode(message: Message) -> bytes:
    """The bytes that every output sends."""
    return orjson.dumps(message)


def topic(station: str, kind: str) -> str:
    return f"affect/v1/{station}/{kind}"
