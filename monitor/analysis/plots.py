"""Figures of a fixed size that stand alone as SVG files, and also fit into the report.

Every colour is an element's `color`, so the report's dark theme can change the text's.
"""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from monitor.analysis.charts import Scale, scale_of
from monitor.analysis.html import Content, Html, tag
from monitor.analysis.measures import Measure
from monitor.contract.streams import Floats

WIDTH, TOP, RIGHT = 520, 46, 14
BEGINNING = '<svg class="figure"'
# Okabe and Ito's, which the colour-blind can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8a8f94", "#8c6d31")
BLUR_SHARE = 0.02  # of the screen's width: about a degree
_Place = float | Floats  # in pixels
_LETTER_PX = 6.4
_HEAT = np.array([[255, 237, 160, 0], [254, 196, 79, 200], [236, 112, 20, 235], [153, 20, 4, 255]])


class Heading(NamedTuple):
    title: str
    about: str
    simulated: bool


class _Frame(NamedTuple):
    """The plotted area: its scales, and its edges in pixels."""

    across: Scale
    up: Scale
    left: float
    top: float
    bottom: float

    def x(self, value: Floats) -> Floats:
        return np.round(self.left + (WIDTH - RIGHT - self.left) * self.across.share(value), 1)

    def y(self, value: Floats) -> Floats:
        return np.round(self.bottom - (self.bottom - self.top) * self.up.share(value), 1)

    def path(self, x: Floats, y: Floats) -> str:
        return "M" + "L".join(f"{a:g} {b:g}" for a, b in zip(self.x(x), self.y(y), strict=True))


def _short(words: str, most: int) -> str:
    """Text that fits, and that XML can hold."""
    words = "".join(c if c.isprintable() else " " for c in words)
    return words if len(words) <= most else words[: most - 1] + "…"


def _text(words: str, x: _Place, y: _Place, anchor: str = "start", **more: object) -> Html:
    return tag("text", words, x=f"{x:g}", y=f"{y:g}", text_anchor=anchor, **more)


def _stroke(path: str, width: float = 1, **more: object) -> Html:
    return tag("path", d=path, fill="none", stroke="currentColor", stroke_width=width, **more)


def _figure(heading: Heading, height: float, *content: Content) -> Html:
    title = _short(heading.title, 60)
    about = "Simulated data: " * heading.simulated + heading.about
    return tag(
        "svg.figure",
        _text(title, 2, 15, font_size=14, font_weight=600),
        _text(about[0].upper() + about[1:], 2, 32, opacity=0.7),
        content,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {WIDTH} {height:g}",
        width=WIDTH,
        height=f"{height:g}",
        font_family="Inter, Helvetica, Arial, sans-serif",
        font_size=12,
        fill="currentColor",
        role="img",
        aria_label=title,
    )


def _tick(value: float) -> str:
    return f"{value:g}".replace("-", "−")


def _x_axis(frame: _Frame, title: str) -> Iterator[Html]:
    for tick in frame.across.ticks(7):
        x = frame.x(np.array(tick))
        yield _stroke(f"M{x:g} {frame.top:g}V{frame.bottom:g}", opacity=0.1 if tick else 0.45)
        yield _text(_tick(tick), x, frame.bottom + 16, "middle")
    yield _text(title, (frame.left + WIDTH - RIGHT) / 2, frame.bottom + 34, "middle")


def _y_axis(frame: _Frame, title: str) -> Iterator[Html]:
    for tick in frame.up.ticks(6):
        y = frame.y(np.array(tick))
        yield _stroke(f"M{frame.left:g} {y:g}H{WIDTH - RIGHT}", opacity=0.1 if tick else 0.45)
        yield _text(_tick(tick), frame.left - 6, y + 4, "end")
    yield _text(title, -(frame.top + frame.bottom) / 2, 12, "middle", transform="rotate(-90)")


def _runs(rows: pd.DataFrame, step: float) -> Iterator[pd.DataFrame]:
    """The stretches of a curve that no gap parts."""
    return (run for _, run in rows.groupby((rows.time_s.diff() > 1.5 * step).cumsum()))


def curves(heading: Heading, numbers: pd.DataFrame, y_title: str) -> Html:
    """A line with a band for each `condition`, from its `time_s`, `mean`, `low` and `high`."""
    groups = [(_short(str(name), 36), rows) for name, rows in numbers.groupby("condition")]
    legend, x, top = [], 62.0, TOP + 8
    for (name, _), colour in zip(groups, COLOURS, strict=False):
        if x + (width := 34 + _LETTER_PX * len(name)) > WIDTH:
            x, top = 62.0, top + 16
        legend += [_stroke(f"M{x:g} {top - 4}h16", 3, color=colour), _text(name, x + 21, top)]
        x += width
    # Where few people have a value, a huge interval must not flatten the rest.
    usual = numbers[numbers.people > numbers.groupby("condition").people.transform("max") / 2]
    shown = np.concatenate([[0], numbers["mean"], usual.low, usual.high])
    times = np.unique(numbers.time_s)
    across = Scale(times[0], times[-1]) if len(times) > 1 else scale_of(times)
    frame = _Frame(across, scale_of(shown), 62, top + 10, top + 220)
    step, bands, lines = np.diff(times).min(initial=np.inf), [], []
    for (_, rows), colour in zip(groups, COLOURS, strict=False):
        for run in _runs(rows.dropna(subset="low"), step):
            edge = np.append(run.time_s, run.time_s[::-1]), np.append(run.low, run.high[::-1])
            bands.append(tag("path", d=frame.path(*edge) + "Z", fill=colour, opacity=0.16))
        path = "".join(frame.path(run.time_s, run["mean"]) for run in _runs(rows, step))
        lines.append(_stroke(path, 2, color=colour, stroke_linejoin="round"))
    axes = _x_axis(frame, "Time from onset, s"), _y_axis(frame, y_title)
    return _figure(heading, frame.bottom + 42, axes, legend, bands, lines)


def means(heading: Heading, numbers: pd.DataFrame, people: pd.Series, measure: Measure) -> Html:
    """A row for each `condition`: its `mean`, `low` and `high`, over a dot for each person."""
    names = [_short(str(name), 28) for name in numbers.condition]
    shown = np.concatenate([people, numbers.low, numbers.high]) * measure.factor
    left, row_px = 14 + _LETTER_PX * max(map(len, names)), 34 if len(names) <= 4 else 24
    frame = _Frame(scale_of(shown), Scale(0, 1), left, TOP, TOP + row_px * len(names))
    marks: list[Content] = []
    for place, (name, row) in enumerate(zip(names, numbers.to_dict("records"), strict=True)):
        y = TOP + row_px * (place + 0.5)
        colour = COLOURS[place if len(names) <= len(COLOURS) else 0]
        own = frame.x(people[row["condition"]].to_numpy() * measure.factor)
        dots = (
            tag("circle", cx=x, cy=f"{y + row_px * (i * 0.618 % 1 - 0.5) / 2:.1f}", r=2)
            for i, x in enumerate(own if len(own) > 1 else ())
        )
        marks += [_text(name, left - 8, y + 4, "end"), tag("g", dots, opacity=0.25)]
        mean, low, high = frame.x(np.array([row["mean"], row["low"], row["high"]]) * measure.factor)
        marks += [_stroke(f"M{low:g} {y:g}H{high:g}", 2.5, color=colour)] * int(low == low)
        marks.append(tag("circle", cx=mean, cy=y, r=4.5, color=colour, fill="currentColor"))
    title = ", ".join(filter(None, (_short(measure.title, 40), measure.unit)))
    return _figure(heading, frame.bottom + 42, _x_axis(frame, title), marks)


def _picture(share: Floats, aspect: float) -> str:
    """Blurred shares as a PNG's address, from clear for none to dark for the most."""
    import cv2

    rows, columns = share.shape
    blur = BLUR_SHARE * columns, BLUR_SHARE * rows * aspect
    smooth = cv2.GaussianBlur(np.ascontiguousarray(share), (0, 0), blur[0], sigmaY=blur[1])
    level = smooth / smooth.max() * (len(_HEAT) - 1)
    channels = [np.interp(level, range(len(_HEAT)), _HEAT[:, i]) for i in (2, 1, 0, 3)]
    _, png = cv2.imencode(".png", np.dstack(channels).astype(np.uint8))
    return "data:image/png;base64," + b64encode(png.tobytes()).decode()


def _hull(corners: Floats) -> Floats:
    import cv2

    points = np.column_stack((corners.real, corners.imag)).astype(np.float32)
    return cv2.convexHull(points)[:, 0].astype(np.float64)


def heat_map(
    heading: Heading, share: Floats, outlines: Mapping[str, Floats], aspect: float
) -> Html:
    """The screen, darker where fixations lasted longer, with the outlines of its areas."""
    width = WIDTH - RIGHT - 2
    frame = _Frame(Scale(0, 1), Scale(1, 0), 2, TOP, round(TOP + width / aspect))
    box = {"x": 2, "y": TOP, "width": width, "height": frame.bottom - TOP}
    marks: list[Content] = [
        tag("rect", **box, opacity=0.05),
        tag("image", **box, preserveAspectRatio="none", href=_picture(share, aspect)),
    ]
    for name, corners in outlines.items():
        x, y = _hull(corners).T
        label = _short(name, 24), frame.x(x.max()) + 4, frame.y(y.mean()) + 4
        if label[1] + _LETTER_PX * len(label[0]) > WIDTH:
            marks.append(_text(label[0], label[1] - 8, label[2], "end"))
        else:
            marks.append(_text(*label))
        marks.append(_stroke(frame.path(x, y) + "Z", opacity=0.7))
    return _figure(heading, frame.bottom + 4, marks)
