"""Inline SVG that fills any width. Places are percentages, so text and dots keep their size."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from monitor.analysis.html import Content, Html, tag
from monitor.contract.streams import Floats

MAX_POINTS = 1500  # in a line; more are averaged
_STEPS = (1, 2, 5, 10)
_STEPS_S = (1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21_600, 86_400)


class Scale(NamedTuple):
    low: float
    high: float

    def share(self, value: Floats) -> Floats:
        return np.clip((value - self.low) / (self.high - self.low), 0, 1)

    def across(self, value: float) -> str:
        return f"{100 * self.share(np.array(value)):.2f}%"

    def down(self, value: float) -> str:
        return f"{100 - 100 * self.share(np.array(value)):.2f}%"

    def width(self, start: float, end: float) -> str:
        return f"{100 * np.ptp(self.share(np.array([start, end]))):.2f}%"

    def ticks(self, most: int = 4) -> list[float]:
        rough = (self.high - self.low) / most
        power = 10 ** np.floor(np.log10(rough))
        step = power * next((s for s in _STEPS if s * power >= rough), 10)
        counts = range(int(np.ceil(self.low / step)), int(np.floor(self.high / step)) + 1)
        return [float(f"{n * step:.10g}") for n in counts] if counts[1:] else self.ticks(most + 1)


SHARE = Scale(0.0, 1.0)


def scale_of(values: Floats) -> Scale:
    """A scale for these values, with a little room at both ends."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    room = 0.06 * (high - low) or 0.05 * abs(high) or 1.0
    return Scale(low - room, high + room)


def number(value: float, decimals: int, sign: str = "") -> str:
    return f"{value:{sign}z,.{decimals}f}".replace("-", "−") if value == value else "–"


def percent(share: float) -> str:
    """A share in percent. Only all is 100%, and only none is 0%."""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return "<1%" if share < 0.5 else ">99%"
    return f"{share:.0%}" if share >= 0 else "–"


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def svg(kind: str, label: str, *content: Content) -> Html:
    return tag(f"svg.{kind}", content, role="img", aria_label=label)


def thinned(x: Floats, y: Floats, most: int) -> tuple[Floats, Floats]:
    """At most `most` points, by averaging neighbours."""
    if len(x) <= most:
        return x, y
    size = -(-len(x) // most)
    means = pd.DataFrame({"x": x, "y": y}).groupby(np.arange(len(x)) // size).mean()
    return means.x.to_numpy(), means.y.to_numpy()


def line(kind: str, x: Floats, y: Floats, across: Scale, up: Scale, most: int = MAX_POINTS) -> Html:
    """A line that breaks where `y` is NaN, and where `x` skips."""
    x, y = thinned(x, y, most)
    known = np.isfinite(y)
    even = np.diff(x, prepend=np.nan) < 1.5 * np.median(np.diff(x)) if len(x) > 1 else False
    joins = (np.roll(known, 1) & even)[known]
    points = zip(1000 * across.share(x[known]), 200 - 200 * up.share(y[known]), joins, strict=True)
    # "h0" shows a lone value as a dot.
    path = "".join(f"L{x:.1f} {y:.1f}" if on else f"M{x:.1f} {y:.1f}h0" for x, y, on in points)
    drawn = tag(f"path.line.{kind}", d=path)
    return tag("svg", drawn, viewBox="0 0 1000 200", preserveAspectRatio="none")


def band(kind: str, across: Scale, start: float, end: float, title: str = "") -> Html:
    hint = tag("title", title) if title else ""
    where = {"x": across.across(start), "width": across.width(start, end), "height": "100%"}
    return tag(f"rect.{kind}", hint, **where)


def upright(kind: str, across: Scale, at: float, title: str = "") -> Html:
    x = across.across(at)
    return tag(f"line.{kind}", tag("title", title) if title else "", x1=x, x2=x, y2="100%")


def bar(kind: str, across: Scale, start: float, end: float, y: str = "50%") -> Html:
    return tag(f"line.{kind}", x1=across.across(start), x2=across.across(end), y1=y, y2=y)


def dot(kind: str, across: Scale, at: float, y: str = "50%") -> Html:
    return tag(f"circle.{kind}", cx=across.across(at), cy=y, r=2 if kind == "person" else 4)


def levels(up: Scale, ticks: Sequence[float]) -> Iterator[Html]:
    for tick in ticks:
        yield bar("rule", SHARE, 0, 1, up.down(tick))
        yield tag("text.level", f"{tick:g}".replace("-", "−"), x=-6, y=up.down(tick))


def axis(across: Scale, ticks: Iterable[tuple[float, str]]) -> Html:
    labels = (tag("text", text, x=across.across(at), y=13) for at, text in ticks)
    return tag("svg.axis", labels, aria_hidden="true")


def time_axis(across: Scale) -> Html:
    step_s = next((s for s in _STEPS_S if across.high / s < 8), across.high / 7)
    return axis(across, ((t, clock(t)) for t in np.arange(0, 0.98 * across.high, step_s)))


def legend(entries: Iterable[tuple[str, str]]) -> Html:
    """A legend. Each entry is a class and its meaning."""
    return tag("p.legend", (tag("span", tag(f"i.{kind}"), text) for kind, text in entries))
