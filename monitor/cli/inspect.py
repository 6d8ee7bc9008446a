"""`inspect`: what a recording holds, and what the monitor would make of it."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli.common import DataDirOption, JsonOption, StudyOption, printable, tell
from monitor.outputs.text_table import text_table

if TYPE_CHECKING:
    from monitor.replays.inspection import Inspection, StreamSummary

_HEADINGS = ("id", "stream", "type", "role", "samples", "Hz", "from s", "to s", "gaps", "clock")
_NUMERIC = {"id", "samples", "Hz", "from s", "to s"}
_RATE_TOLERANCE = 0.05


def command(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="A recording, or one visit's files.")
    ],
    as_json: JsonOption = False,
    data_dir: DataDirOption = None,
    study_file: StudyOption = None,
) -> None:
    """List a recording's streams, roles, rates, clocks, gaps and damage."""
    from monitor.config.study import load_study
    from monitor.replays.inspection import summarize
    from monitor.replays.opening import open_visit

    study = load_study(study_file).overridden(data_dir=data_dir)
    summary = summarize(open_visit(paths, study))
    print(json.dumps(asdict(summary), indent=2) if as_json else printable(_report(summary)))
    for note in summary.notes:
        tell(f"Note: {note}")


def _report(summary: "Inspection") -> str:
    began = "no wall clock"
    if summary.start_unix is not None and abs(summary.start_unix) < 1e10:
        start = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=summary.start_unix)
        began = f"0 s is {start:%Y-%m-%d %H:%M:%S} UTC"
    rows = [_row(stream) for stream in summary.streams]
    lines = [f"{summary.name}: {began}", "", *text_table(_HEADINGS, rows, _NUMERIC)]
    return "\n".join((*lines, *_unused(summary)))


def _unused(summary: "Inspection") -> Iterator[str]:
    """The unused streams by cause, with the study file's lines for the first of each."""
    by_cause: dict[str, list[tuple[str, list[str]]]] = {}
    for stream in summary.streams:
        if stream.why_unused:
            cause, *lines = stream.why_unused.split("\n")
            by_cause.setdefault(f"{cause}\n{lines[:1]}", []).append((stream.name, [cause, *lines]))
    for streams in by_cause.values():
        yield from ("", f"Not used: {', '.join(name for name, _ in streams)}")
        yield from (f"  {line}" for line in streams[0][1])


def _row(stream: "StreamSummary") -> tuple[str, ...]:
    rate = "unknown" if stream.rate_hz is None else f"{stream.rate_hz:.2f}"
    declared_hz = stream.declared_rate_hz
    if stream.rate_hz and declared_hz and abs(stream.rate_hz / declared_hz - 1) > _RATE_TOLERANCE:
        rate = f"(declares {declared_hz:g}) {rate}"
    return (
        str(stream.id),
        " ".join(stream.name.split())[:50],
        " ".join(stream.type.split())[:20],
        ", ".join(stream.roles) or "-",
        f"{stream.samples:,}",
        rate,
        *("-" if time_s is None else f"{time_s:.2f}" for time_s in (stream.start_s, stream.end_s)),
        f"{stream.gaps} ({stream.gap_s:.1f} s)" if stream.gaps else "-",
        stream.clock,
    )
