"""The calibration plot, as an SVG file."""

from collections.abc import Iterator, Sequence
from textwrap import wrap

from monitor.analysis.html import Html, tag
from monitor.training.scores import Calibration

_SIDE_PX, _MARGIN_PX, _TITLE_PX = 260, 60, 80
_ACROSS = 3
_INK = "#1f5fa8"


def calibration_svg(curves: Sequence[Calibration]) -> str:
    width, height = _SIDE_PX + _MARGIN_PX + 30, _TITLE_PX + _SIDE_PX + _MARGIN_PX
    drawn = [tag("rect", width="100%", height="100%", fill="white")]
    for i, curve in enumerate(curves):
        x, y = i % _ACROSS * width + _MARGIN_PX, i // _ACROSS * height + _TITLE_PX
        drawn.append(tag("g", _panel(curve), transform=f"translate({x} {y})"))
    columns, rows = min(len(curves), _ACROSS), -(-len(curves) // _ACROSS)
    size = {"width": columns * width, "height": rows * height}
    font = {"font_family": "sans-serif", "font_size": 12, "text_anchor": "middle"}
    return tag("svg", drawn, xmlns="http://www.w3.org/2000/svg", **size, **font) + "\n"


def _panel(curve: Calibration) -> Iterator[Html]:
    side = _SIDE_PX
    points = [(x * side, (1 - y) * side) for x, y in zip(curve.said, curve.happened, strict=True)]
    line = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    yield tag("rect", width=side, height=side, fill="none", stroke="#999")
    yield tag("path", d=f"M0 {side}L{side} 0", stroke="#999", stroke_dasharray=4)
    yield tag("polyline", points=line, fill="none", stroke=_INK, stroke_width=1.5)
    lead = f"Mean gap {curve.error:.3f}; a dot's area is its share of answers"
    yield tag("text", lead, x=side / 2, y=-10)
    yield tag("text", "Probability given", x=side / 2, y=side + 36)
    upright = {"x": -side / 2, "y": -38, "transform": "rotate(-90)"}
    yield tag("text", "How often true, at equal priors", **upright)
    for (x, y), share in zip(points, curve.share, strict=True):
        yield tag("circle", cx=f"{x:.1f}", cy=f"{y:.1f}", r=f"{16 * share**0.5:.1f}", fill=_INK)
    for tick in (0, 0.25, 0.5, 0.75, 1):
        yield tag("text", f"{tick:g}", x=tick * side, y=side + 16)
        yield tag("text", f"{tick:g}", x=-6, y=(1 - tick) * side + 4, text_anchor="end")
    for up, words in enumerate(reversed(wrap(curve.title, 42, max_lines=3))):
        yield tag("text", words, x=side / 2, y=-30 - 15 * up, font_weight="bold")
