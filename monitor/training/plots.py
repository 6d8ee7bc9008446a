"""The calibration plot, as an SVG file."""

from collections.abc import Sequence
from html import escape
from textwrap import wrap

from monitor.training.scores import Calibration

_SIDE_PX, _MARGIN_PX, _TITLE_PX = 260, 60, 80
_ACROSS = 3
_INK = "#1f5fa8"


def calibration_svg(curves: Sequence[Calibration]) -> str:
    width, height = _SIDE_PX + _MARGIN_PX + 30, _TITLE_PX + _SIDE_PX + _MARGIN_PX
    panels = (
        f'<g transform="translate({i % _ACROSS * width + _MARGIN_PX} '
        f'{i // _ACROSS * height + _TITLE_PX})">{_panel(curve)}</g>'
        for i, curve in enumerate(curves)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{min(len(curves), _ACROSS) * width}" '
        f'height="{-(-len(curves) // _ACROSS) * height}" font-family="sans-serif" font-size="12" '
        'text-anchor="middle"><rect width="100%" height="100%" fill="white"/>'
        f"{''.join(panels)}</svg>\n"
    )


def _panel(curve: Calibration) -> str:
    side = _SIDE_PX
    points = [(x * side, (1 - y) * side) for x, y in zip(curve.said, curve.happened, strict=True)]
    line = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    parts = [
        f'<rect width="{side}" height="{side}" fill="none" stroke="#999"/>',
        f'<path d="M0 {side}L{side} 0" stroke="#999" stroke-dasharray="4"/>',
        f'<polyline points="{line}" fill="none" stroke="{_INK}" stroke-width="1.5"/>',
        _text(side / 2, -10, f"Mean gap {curve.error:.3f}; a dot's area is its share of answers"),
        _text(side / 2, side + 36, "Probability given"),
        _text(-side / 2, -38, "How often true, at equal priors", 'transform="rotate(-90)"'),
    ]
    for (x, y), share in zip(points, curve.share, strict=True):
        parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{16 * share**0.5:.1f}" fill="{_INK}"/>')
    for tick in (0, 0.25, 0.5, 0.75, 1):
        parts.append(_text(tick * side, side + 16, f"{tick:g}"))
        parts.append(_text(-6, (1 - tick) * side + 4, f"{tick:g}", 'text-anchor="end"'))
    for up, words in enumerate(reversed(wrap(curve.title, 42, max_lines=3))):
        parts.append(_text(side / 2, -30 - 15 * up, words, 'font-weight="bold"'))
    return "".join(parts)


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {style}>{escape(words)}</text>'
