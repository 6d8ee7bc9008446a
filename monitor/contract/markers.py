"""What an experiment, an agent or an operator tells the monitor, and how it is read from text."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from monitor.errors import MonitorError, describe

MAX_MARKER_CHARS = 16_384
MAX_MARKER_BRACKETS = 600  # bounds nesting too; five hulls of 100 points fit

Emotion = Literal["angry", "disgust", "fear", "happy", "neutral", "sad"]
EMOTIONS: tuple[str, ...] = get_args(Emotion)
Region = Literal["eyes", "eyebrows", "nose", "mouth"]
REGIONS: tuple[str, ...] = (*get_args(Region), "outside")

_OTHER_SPELLINGS = {
    "anger": "angry",
    "disgusted": "disgust",
    "afraid": "fear",
    "fearful": "fear",
    "happiness": "happy",
    "joy": "happy",
    "sadness": "sad",
}


def _folded(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _emotion(value: object) -> object:
    word = _folded(value)
    return (_OTHER_SPELLINGS.get(word, word) or None) if isinstance(word, str) else word


def _text(value: object) -> object:
    if isinstance(value, str):  # JSON can hold half an emoji, which UTF-8 cannot
        return value.encode(errors="replace").decode()
    return int(value) if isinstance(value, float) and value.is_integer() else value


Point = tuple[float, float]
Hulls = dict[Region, Annotated[list[Point], Field(min_length=3, max_length=100)]]
Rect = tuple[float, float, Annotated[float, Field(gt=0)], Annotated[float, Field(gt=0)]]
Text = Annotated[str, BeforeValidator(_text), Field(max_length=2000)]
Share = Annotated[float, Field(ge=0, le=1)]
NinePoint = Annotated[float, Field(ge=1, le=9)]
Event = Literal[
    "trial_start",
    "trial_end",
    "context",
    "rating",
    "baseline_start",
    "baseline_end",
    "light_step",
    "light_end",
    "phase",
    "note",
]
PROFILE_EVENTS = frozenset({"rating", "baseline_start", "baseline_end", "light_step", "light_end"})


class Marker(BaseModel):
    """One event. Fields that do not belong to it are ignored, as are a lab's own."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    event: Annotated[Event, BeforeValidator(_folded)]
    trial: Text | None = None
    # Any word is kept, so that the trial still counts; only the six of `EMOTIONS` are estimated.
    emotion: Annotated[Text | None, BeforeValidator(_emotion)] = None
    stimulus: Text | None = Field(None, description="The clip's file name.")
    brightness: Share | None = Field(None, description="The screen's mean grey level.")
    rect: Rect | None = Field(
        None, description="Left, top, width and height of the clip or face, in screen fractions."
    )
    regions: Hulls | None = Field(
        None, description="Points around each region, in fractions of `rect` or of the screen."
    )
    room_lux: Annotated[float, Field(ge=0, le=200_000)] | None = None
    room_temp_c: Annotated[float, Field(ge=-20, le=60)] | None = None
    felt_valence: NinePoint | None = None
    felt_arousal: NinePoint | None = None
    perceived_valence: NinePoint | None = None
    perceived_arousal: NinePoint | None = None
    stress: Annotated[float, Field(ge=0, le=20)] | None = None
    tlx: dict[Text, float] | None = Field(None, max_length=6, description="NASA-TLX, by scale.")
    name: Text | None = Field(None, description="Of a phase.")
    text: Text | None = Field(None, description="Of a note.")

    @model_validator(mode="after")
    def _light_step_has_brightness(self) -> Self:
        if self.event == "light_step" and self.brightness is None:
            raise ValueError("a light_step needs its brightness")
        return self

    def as_text(self) -> str:
        return self.model_dump_json(exclude_none=True)


class ClipFrame(BaseModel):
    """One frame of a stimulus. Hulls are in fractions of the picture; none if it shows no face."""

    brightness: Share
    regions: Hulls = {}


class Clip(BaseModel):
    """What `stimuli` found in one clip."""

    name: str
    rate_hz: float = Field(gt=0)
    width_px: int = Field(gt=0)
    height_px: int = Field(gt=0)
    emotion: str | None = None
    frames: list[ClipFrame] = Field(min_length=1)


def clip_key(stimulus: str) -> str:
    """The name under which a clip is looked up: no folder, no ending, lower case."""
    return stimulus.replace("\\", "/").rpartition("/")[2].rsplit(".", 1)[0].lower()


def parse_marker(text: str, mapping: Mapping[str, Marker] | None = None) -> Marker:
    """Read JSON, or a lab's own code through `mapping`. Other plain text becomes a note."""
    if len(text) > MAX_MARKER_CHARS:
        raise MonitorError(f"A marker is longer than the limit of {MAX_MARKER_CHARS} characters.")
    text = text.strip()
    for code, marker in (mapping or {}).items():
        if code.strip().lower() == text.lower():
            return marker
    if not text.startswith("{"):
        return Marker(event="note", text=text[:2000])
    if text.count("[") + text.count("{") > MAX_MARKER_BRACKETS:
        raise MonitorError(f"A marker has more than {MAX_MARKER_BRACKETS} lists and objects.")
    try:
        fields: dict[str, Any] = json.loads(text)
        return Marker.model_validate({key.lower(): value for key, value in fields.items()})
    except ValidationError as error:
        raise MonitorError(f"A marker is not valid: {describe(error)}.") from None
    except (ValueError, RecursionError) as error:
        raise MonitorError(f"A marker is not valid JSON: {error}.") from None
