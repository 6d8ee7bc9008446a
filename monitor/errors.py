"""Faults that the user can mend. Bad signal is not one of them: it gives `unknown`."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class MonitorError(Exception):
    """Its text names the cause and the fix; the command line prints it with no traceback."""


def describe(error: ValidationError) -> str:
    """Say in one line which fields are wrong, without echoing their values."""
    problems = []
    for problem in error.errors()[:5]:
        field = ".".join(str(part)[:40] for part in problem["loc"])
        unknown = problem["type"] == "extra_forbidden"
        text = "no such setting" if unknown else problem["msg"].removeprefix("Value error, ")[:200]
        problems.append(f"{field}: {text}" if field else text)
    return "; ".join(problems)
