"""Protocols and the notice to participants: ours in `calibration/`, or a lab's own."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationError, ValidationInfo, model_validator

from monitor.config.section import LocalPath, Section
from monitor.config.study import read_toml
from monitor.contract.markers import Emotion, Share, Text
from monitor.errors import MonitorError, describe

SHIPPED = Path(str(files("monitor.bundled_calibration")))
Seconds = Annotated[float, Field(gt=0, le=7200)]


class Instruction(Section):
    """A text that stays until the participant goes on."""

    kind: Literal["instruction"]
    title: Text = ""
    text: Text


class Rest(Section):
    kind: Literal["rest"]
    # The engine takes a baseline from one window, which reaches back 660 s at most.
    clean_s: float = Field(gt=0, le=600)
    text: Text = ""


class GreySteps(Section):
    kind: Literal["grey_steps"]
    levels: list[Share] = Field(min_length=3, max_length=30)
    step_s: float = Field(gt=0, le=20)


class Clips(Section):
    """Each clip once, in random order: scenario, cross, clip, four ratings."""

    kind: Literal["clips"]
    folder: LocalPath | None = None  # by default the study's [stimuli] folder
    practice: int = Field(0, ge=0)
    count: int | None = Field(None, gt=0)  # after practice; by default all the rest
    cross_s: Seconds = 1.0
    scenario: Text = ""  # for a clip with no text file beside it and no entry in `scenarios`
    scenarios: dict[Emotion, list[Text]] = Field(default_factory=dict)


class Task(Section):
    kind: Literal["task"]
    name: Text
    text: Text
    duration_s: Seconds
    activity: Literal["stroop", "breathing"] | None = None
    stress_every_s: float | None = Field(None, ge=1)
    tlx: bool = False


Step = Annotated[Instruction | Rest | GreySteps | Clips | Task, Field(discriminator="kind")]
KINDS: dict[str, type[Section]] = {
    "instruction": Instruction,
    "rest": Rest,
    "grey_steps": GreySteps,
    "clips": Clips,
    "task": Task,
}


class Protocol(Section):
    format_version: Literal[1] = 1
    title: Text
    summary: Text = ""
    steps: list[Step] = Field(min_length=1, max_length=200)

    @model_validator(mode="before")
    @classmethod
    def _read_steps(cls, given: object, info: ValidationInfo) -> object:
        if not isinstance(given, dict) or not isinstance(steps := given.get("steps"), list):
            return given
        return given | {"steps": [_step(n, step, info) for n, step in enumerate(steps, start=1)]}


def _step(number: int, given: object, info: ValidationInfo) -> Section:
    """Read one step, so that a fault names it as its author counts."""
    kind = str(given.get("kind")).strip().lower() if isinstance(given, dict) else ""
    if not isinstance(given, dict) or kind not in KINDS:
        raise ValueError(f"step {number} needs a kind, one of: {', '.join(KINDS)}")
    try:
        return KINDS[kind].model_validate(given | {"kind": kind}, context=info.context)
    except ValidationError as error:
        raise ValueError(f"step {number} ({kind}): {describe(error)}") from None


def protocol_paths(data_dir: Path) -> dict[str, Path]:
    """The protocols' files by name. A lab's file replaces ours of the same name."""
    folders = (SHIPPED / "protocols", data_dir / "protocols")
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def load_protocol(data_dir: Path, name: str) -> Protocol:
    paths = protocol_paths(data_dir)
    if name not in paths:
        raise MonitorError(f"There is no such protocol. There are: {', '.join(paths)}.")
    return read_toml(paths[name], Protocol)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError:
        raise MonitorError(f"{path} is not text in UTF-8. Save it again as UTF-8.") from None


def read_notice(data_dir: Path) -> str:
    """What a participant reads before consenting: the lab's `notice.txt`, or ours."""
    own = data_dir / "notice.txt"
    return read_text(own if own.exists() else SHIPPED / "notices" / "participant.txt")
