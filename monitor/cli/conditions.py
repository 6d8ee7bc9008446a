"""The options with which `analyze` and `report` take a study's design."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from monitor.analysis.stats.conditions.design import Request

Names = list[str] | None
WithinOption = Annotated[
    Names, typer.Option(metavar="COLUMN", help="A factor that changes within each person.")
]
BetweenOption = Annotated[
    Names, typer.Option(metavar="COLUMN", help="A factor that has one value for each person.")
]
MeasureOption = Annotated[
    Names, typer.Option(metavar="COLUMN", help="What to compare.  [default: responses and ratings]")
]
ContrastOption = Annotated[
    Names, typer.Option(metavar='"A vs B"', help="Levels to compare.  [default: pairs]")
]


def request(within: Names, between: Names, measure: Names, contrast: Names) -> Request:
    """Columns may be given one to an option, or with commas between them."""
    from monitor.analysis.stats.conditions.design import Request

    columns = (
        [name.strip() for given in option or () for name in given.split(",") if name.strip()]
        for option in (within, between, measure)
    )
    return Request(*columns)._replace(contrasts=contrast or ())
