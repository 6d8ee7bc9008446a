"""Faults that the user can mend. Bad signal is not one of them: it gives `unknown`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

NEEDS_VISUAL_CPP = (
    "Install Microsoft's Visual C++ Redistributable: winget install Microsoft.VCRedist.2015+.x64"
)
_PLAINER = {
    "extra_forbidden": "no such setting",
    "missing": "this is needed",
    "model_type": "give named values, in braces or under a heading",
    "union_tag_not_found": "say which kind this is",
    "list_type": "give a list: values in brackets, or a heading in double brackets",
}


class MonitorError(Exception):
    """A fault that the user can mend. The command line prints it with no traceback."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}" if remedy else cause)
        self.cause, self.remedy = cause, remedy


class MarkerRefused(MonitorError):
    """The monitor did not take a program's marker as it was sent. The text says why."""


class FieldLeftOut(MarkerRefused):
    """The monitor took a marker, but without the fields that were not valid."""

    def __init__(self, left_out: str) -> None:
        super().__init__(f"The marker was taken only in part. Left out: {left_out}.")
        self.left_out = left_out


class Unreachable(MonitorError):
    """The monitor does not answer a client."""


@contextmanager
def reading(path: object) -> Iterator[None]:
    """Turn the system's refusal to read a file into an error that names the file."""
    try:
        yield
    except OSError as error:
        raise MonitorError(f"Cannot read {path}: {error.strerror}.") from None


@contextmanager
def validating(cause: str, remedy: str = "") -> Iterator[None]:
    """Turn a failed validation into an error that lists the wrong fields after `cause`."""
    from pydantic import ValidationError  # late, so that help is instant

    try:
        yield
    except ValidationError as error:
        raise MonitorError(f"{cause}: {describe(error)}.", remedy) from None


def describe(error: ValidationError) -> str:
    """Say in one line which fields are wrong, without echoing their values."""
    problems = []
    for problem in error.errors()[:5]:
        # People count a list's items from 1.
        parts = (part + 1 if isinstance(part, int) else part for part in problem["loc"])
        field = ".".join(str(part)[:40] for part in parts if part != "[key]")
        text = _PLAINER.get(problem["type"], problem["msg"].removeprefix("Value error, ")[:200])
        problems.append(f"{field}: {text}" if field else text)
    return "; ".join(problems)
