"""Options and terminal output that several commands share."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, TypeVar

import typer

Item = TypeVar("Item")

StudyOption = Annotated[
    Path | None, typer.Option("--study", metavar="FILE", help="The study's settings, in TOML.")
]
DataDirOption = Annotated[
    Path | None, typer.Option("--data-dir", metavar="DIR", help="Recordings, profiles and models.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
LanOption = Annotated[
    bool, typer.Option("--lan", help="Advertise the streams to other computers too.")
]


def printable(text: str) -> str:
    """Text that cannot steer the terminal, since names come from files and the network."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)


def tell(text: str) -> None:
    """Print progress or a warning on stderr; stdout is for data."""
    print(printable(text), file=sys.stderr, flush=True)


def progress(items: Iterable[Item], what: str, total: int | None = None) -> Iterator[Item]:
    """Show a bar while `items` are taken, if a person is watching."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, total=total, description=escape(printable(what)))
