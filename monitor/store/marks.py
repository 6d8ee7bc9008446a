"""Stretches that an analyst marked in a review: artefacts, and phases that no marker named.

They lie in a file beside the recording, which itself is never changed.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from monitor.errors import MonitorError
from monitor.store.atomic import write_text
from monitor.store.exports import exporting, tidy_index
from monitor.store.locks import locked
from monitor.store.versioned import read_versioned

MAX_MARKS = 2000


class Mark(BaseModel):
    """A stretch, in seconds since the recording's first sample."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    kind: Literal["artefact", "phase"]
    start_s: Annotated[float, Field(ge=0)]
    end_s: float
    name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)] = ""

    @model_validator(mode="after")
    def _is_a_stretch(self) -> Self:
        if self.end_s <= self.start_s:
            raise ValueError("a stretch must end after it starts")
        if self.kind == "phase" and not self.name:
            raise ValueError("a phase needs a name")
        return self


class _MarksFile(BaseModel):
    format_version: int = 1
    unix_at_zero: float | None = None  # of the recording's first sample
    marks: list[Mark] = []


def marks_path(recording: Path) -> Path:
    return recording.with_name(f"{recording.name}.marks.json")


def read_marks(recording: Path, unix_at_zero: float | None = None) -> list[Mark]:
    """A recording's marks. Joined with other files, a visit may begin at another `unix_at_zero`."""
    path = marks_path(recording.resolve())
    if not path.exists():
        return []
    stored = read_versioned(path, _MarksFile, "Restore it, or delete it and mark anew.")
    shift_s = stored.unix_at_zero - unix_at_zero if stored.unix_at_zero and unix_at_zero else 0.0
    return [
        mark.model_copy(update={"start_s": mark.start_s + shift_s, "end_s": mark.end_s + shift_s})
        for mark in stored.marks
    ]


def change_marks(
    data_dir: Path,
    recording: Path,
    owner: str | None,
    unix_at_zero: float | None,
    change: Callable[[set[Mark]], set[Mark]],
) -> None:
    """Change the marks that are stored now, which another tab or monitor may have added to."""
    path = marks_path(recording.resolve())
    with locked(data_dir), exporting([owner]):
        if not recording.exists():
            raise MonitorError(f"{recording.name} has been deleted.")
        marks = sorted(change(set(read_marks(recording))), key=_order)
        if len(marks) > MAX_MARKS:
            raise MonitorError(f"A recording can have at most {MAX_MARKS} marks.")
        if marks:
            stored = _MarksFile(unix_at_zero=unix_at_zero, marks=marks)
            write_text(path, stored.model_dump_json(indent=1), durable=True)
        else:
            path.unlink(missing_ok=True)
            tidy_index(path.parent)


def _order(mark: Mark) -> tuple[float, float, str, str]:
    return mark.start_s, mark.end_s, mark.kind, mark.name
