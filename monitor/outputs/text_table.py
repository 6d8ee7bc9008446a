"""Tables as aligned text, for the terminal and for summaries."""

from collections.abc import Container, Sequence


def text_table(
    header: Sequence[str], rows: Sequence[Sequence[object]], right: Container[str] = ()
) -> list[str]:
    """The lines of a table. Columns of numbers, and those named in `right`, are set right."""
    columns = []
    for title, *values in zip(header, *rows, strict=True):
        cells = [title, *(f"{x:.3f}" if isinstance(x, float) else str(x) for x in values)]
        numeric = title in right or any(isinstance(x, int | float) for x in values)
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    return ["  ".join(line).rstrip() for line in zip(*columns, strict=True)]
