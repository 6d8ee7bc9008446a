"""Build HTML and SVG in which text stays text: only `Html` is taken as markup."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from typing import TypeAlias, Union

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class Html(str):
    """Markup that is known to be safe."""


Content: TypeAlias = Union[str, Iterable["Content"]]  # noqa: UP007  (it refers to itself)


def joined(content: Content) -> Html:
    if isinstance(content, str):
        return content if isinstance(content, Html) else Html(escape(content))
    return Html("".join(map(joined, content)))


def tag(name: str, /, *content: Content, **attributes: object) -> Html:
    """An element. `name` may carry classes, as in "p.note"."""
    name, *classes = name.split(".")
    given = {"class": " ".join(filter(None, classes)) or None, **attributes}
    written = (
        f' {key.replace("_", "-")}="{escape(str(value))}"'
        for key, value in given.items()
        if value is not None
    )
    return Html(f"<{name}{''.join(written)}>{joined(content)}</{name}>")


def section(title: str, lead: str, *content: Content) -> Html:
    return tag("section", tag("h2", title), tag("p.lead", lead) if lead else "", content)


def grid(header: Sequence[Content], rows: Iterable[Sequence[Content]], kind: str = "") -> Html:
    """A table whose first column names its rows."""
    head = tag("tr", (tag("th", title, scope="col") for title in header))
    body = (
        tag("tr", tag("th", name, scope="row"), (tag("td", cell) for cell in cells))
        for name, *cells in rows
    )
    return tag("div.scrolls", tag(f"table.{kind}", tag("thead", head), tag("tbody", body)))


def page(title: str, *content: Content) -> str:
    """A whole page, which has no script and may load nothing."""
    style = (files("monitor.analysis") / "report.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f'<link rel="icon" href="data:,">{tag("title", title)}<style>{style}</style></head>'
        f"{tag('body', tag('main', content))}</html>\n"
    )
