"""What an experiment, an agent or an operator tells the monitor, and how it is read from text."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from math import isfinite
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from monitor.errors import MonitorError, describe

MAX_MARKER_CHARS = 16_384
MAX_MARKER_BRACKETS = 600  # bounds nesting too; five hulls of 100 points fit
MAX_TEXT_CHARS = 2000
MAX_OWN_FIELDS = 64  # of a lab's own, in one marker
MAX_NAME_CHARS = 64  # of such a field's name
_PLACEHOLDER = re.compile(r"\{(\w+)\}")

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


OwnValue = bool | int | float | str
Point = tuple[float, float]
Hulls = dict[Region, Annotated[list[Point], Field(min_length=3, max_length=100)]]
# Two points span a box, and more their convex hull.
Areas = dict[
    Annotated[str, BeforeValidator(_text), Field(min_length=1, max_length=MAX_NAME_CHARS)],
    Annotated[list[Point], Field(min_length=2, max_length=100)],
]
Rect = tuple[float, float, Annotated[float, Field(gt=0)], Annotated[float, Field(gt=0)]]
Text = Annotated[str, BeforeValidator(_text), Field(max_length=MAX_TEXT_CHARS)]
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
    "phase_end",
    "note",
]
PROFILE_EVENTS = frozenset({"rating", "baseline_start", "baseline_end", "light_step", "light_end"})


class Marker(BaseModel):
    """One event. Further fields are a lab's own, and are kept with its trial, phase or rating."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, extra="allow"
    )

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
    areas: Areas | None = Field(
        None, description="A trial's areas of interest, by any name, placed like `regions`."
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
    phase: Text | None = Field(None, description="The name of the phase that a rating is about.")
    asked_s_ago: Annotated[float, Field(ge=0)] | None = Field(
        None, description="How long the rating took, which is no part of the time that it rates."
    )
    completed: bool | None = Field(
        None, description="False where a trial, phase or rest was broken off."
    )
    baseline_for: list[Literal["wrist", "eye", "face"]] | None = Field(
        None, description="The sensors whose baseline a `baseline_end` replaces; by default all."
    )
    reply_id: Annotated[str, Field(max_length=MAX_NAME_CHARS)] | None = Field(
        None, exclude=True, description="Asks for a reply over MQTT. It is not recorded."
    )
    left_out: SkipJsonSchema[Text | None] = None  # the fields that were sent but not valid

    @model_validator(mode="before")
    @classmethod
    def _tidy_own_fields(cls, given: Any) -> Any:
        """Keep a lab's own fields as cells of a table, within the limits."""
        if not isinstance(given, dict):
            return given
        fields = _by_folded_name(given)
        own = [name for name in fields if name not in cls.model_fields]
        faults = _other_regions_as_areas(fields)
        for place, name in enumerate(own):
            if (cell := _cell(fields.pop(name))) is None:
                continue
            if place >= MAX_OWN_FIELDS:
                faults.append(f"more than {MAX_OWN_FIELDS} fields of your own")
            elif not 0 < len(name) <= MAX_NAME_CHARS:
                faults.append(f"a field's name needs 1 to {MAX_NAME_CHARS} characters")
            elif len(str(cell)) > MAX_TEXT_CHARS:
                faults.append(f"{name}: over {MAX_TEXT_CHARS} characters")
            else:
                fields[name] = cell
        return _noting(fields, faults)

    @model_validator(mode="after")
    def _light_step_has_brightness(self) -> Self:
        if self.event == "light_step" and self.brightness is None:
            raise ValueError("a light_step needs its brightness")
        return self

    @property
    def own_fields(self) -> dict[str, OwnValue]:
        """What a lab added, such as `condition` or `rt`, by name in lower case."""
        return self.model_extra or {}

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
    """Read JSON, or a lab's own code through `mapping`. Other plain text becomes a note.

    A field that is not valid is dropped, and named in the marker's `left_out`.
    """
    if len(text) > MAX_MARKER_CHARS:
        raise MonitorError(f"A marker is longer than the limit of {MAX_MARKER_CHARS} characters.")
    text, mapping = text.strip(), mapping or {}
    for code, marker in mapping.items():
        if code.strip().lower() == text.lower():
            return marker
    if not text.startswith("{"):
        return _by_pattern(text, mapping) or Marker(event="note", text=text[:MAX_TEXT_CHARS])
    if text.count("[") + text.count("{") > MAX_MARKER_BRACKETS:
        raise MonitorError(f"A marker has more than {MAX_MARKER_BRACKETS} lists and objects.")
    try:
        return _salvaged(_by_folded_name(json.loads(text)))
    except (ValueError, RecursionError) as error:
        raise MonitorError(f"A marker is not valid JSON: {error}.") from None


def left_out_notes(markers: Iterable[tuple[float, Marker]]) -> list[str]:
    """Tell a recording's reader of the fields that were dropped: how often, and the first time."""
    times: dict[str, list[float]] = {}
    for t, marker in markers:
        if marker.left_out:
            times.setdefault(marker.left_out, []).append(t)
    return [
        f"Markers with a field that was left out: {len(t)}. The first is at {t[0]:.1f} s ({why})."
        for why, t in list(times.items())[:10]
    ]


def _by_pattern(text: str, mapping: Mapping[str, Marker]) -> Marker | None:
    """The marker of the first code like "start {name}" that fits, with those fields filled in."""
    for code, marker in mapping.items():
        if "{" in code and (found := _pattern(code).fullmatch(text)):
            fields = marker.model_dump(exclude_none=True)
            for name, word in zip(_PLACEHOLDER.findall(code.lower()), found.groups(), strict=True):
                fields[name] = word.strip() if name in Marker.model_fields else _number_or(word)
            return _salvaged(fields)
    return None


@lru_cache(maxsize=1024)
def _pattern(code: str) -> re.Pattern[str]:
    """A placeholder ends where the words after it first fit, so matching never backtracks far."""
    first, *after = map(re.escape, _PLACEHOLDER.split(code.strip())[::2])
    inner = "".join(f"(?>(.+?){words})" for words in after[:-1])
    return re.compile(first + inner + (f"(.+){after[-1]}" if after else ""), re.IGNORECASE)


def _number_or(word: str) -> OwnValue:
    with suppress(ValueError, RecursionError):
        if isinstance(number := json.loads(word), int | float):
            return number
    return word.strip()


def _other_regions_as_areas(fields: dict[str, Any]) -> list[str]:
    """Move the regions that are no parts of a face to `areas`, and say so: it may be a slip."""
    regions, areas = fields.get("regions"), fields.get("areas") or {}
    if not (isinstance(regions, dict) and isinstance(areas, dict)):
        return []
    if not (others := {name: x for name, x in regions.items() if name not in REGIONS[:-1]}):
        return []
    fields["regions"] = {name: x for name, x in regions.items() if name not in others} or None
    fields["areas"] = others | areas
    names = ", ".join(f"regions.{str(_text(name))[:MAX_NAME_CHARS]}" for name in others)
    return [f"{names}: no part of a face, so it counts only as an area of interest"]


def _salvaged(fields: dict[str, Any]) -> Marker:
    """The marker without its bad fields. It is refused only if the rest would mean nothing."""
    fields = _noting(fields, _other_regions_as_areas(fields))
    try:
        return Marker.model_validate(fields)
    except ValidationError as error:
        places, why = [problem["loc"] for problem in error.errors()], describe(error)
    for name, *within in filter(None, places):
        if within and name in ("regions", "areas", "tlx") and name in fields:
            fields[name].pop(within[0], None)
        else:
            fields.pop(str(name), None)
    # A rating that has lost what it names would pass to another trial or phase.
    if _folded(fields.get("event")) != "rating" or not {("trial",), ("phase",)} & set(places):
        with suppress(ValidationError):
            return Marker.model_validate(_noting(fields, [why]))
    raise MonitorError(f"A marker is not valid: {why}.")


def _by_folded_name(fields: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(_text(name)).strip().lower(): value for name, value in fields.items()}


def _cell(value: object) -> OwnValue | None:
    """A lab's value as a table holds it: a list or an object as JSON, and NaN as nothing."""
    if isinstance(value, float):
        return value if isfinite(value) else None
    if value is None or (isinstance(value, int) and abs(value) < 2**63):
        return value
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return str(_text(text))


def _noting(fields: dict[str, Any], faults: Iterable[str]) -> dict[str, Any]:
    said = dict.fromkeys(map(str, filter(None, (fields.get("left_out"), *faults))))
    return fields | {"left_out": "; ".join(said)[:MAX_TEXT_CHARS]} if said else fields
