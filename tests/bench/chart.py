"""The main table as an SVG bar chart."""

import math
from collections.abc import Mapping, Sequence
from html import escape

from bench.report import Row

_WIDTH, _LABELS, _PLOT, _TOP, _BAR, _GAP = 940, 400, 480, 64, 13, 10
_COLOURS = ["#1f6fb5", "#e69f00"]


def _text(x: float, y: float, text: str, anchor: str = "start", size: int = 13) -> str:
    attributes = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" font-size="{size}"'
    return f"<text {attributes}>{escape(text)}</text>"


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def draw(series: Mapping[str, Sequence[Row]]) -> str:
    """One bar per row and series, growing from 1x on a logarithmic axis."""
    groups = list(zip(*series.values(), strict=True))
    powers = [math.log2(row.ratio or 1) for group in groups for row in group]
    low, high = math.floor(min(0, *powers)), math.ceil(max(1, *powers))
    step = _BAR * len(series) + _GAP
    bottom = _TOP + step * len(groups)

    def x_of(ratio: float) -> float:
        return _LABELS + _PLOT * (math.log2(ratio) - low) / (high - low)

    title = "Operations per second of server CPU, relative to the better peer (log scale)"
    parts = [_box(0, 0, _WIDTH, bottom + 28, "white"), _text(_WIDTH / 2, 24, title, "middle", 15)]
    for index, name in enumerate(series):
        left = _LABELS + 150.0 * index
        parts += [_box(left, 37, _BAR, _BAR, _COLOURS[index]), _text(left + 18, 48, name)]
    for tick in (2.0**power for power in range(low, high + 1)):
        parts.append(_box(x_of(tick), _TOP - 4, 1, bottom - _TOP, "#555" if tick == 1 else "#ddd"))
        parts.append(_text(x_of(tick), bottom + 14, f"{tick:g}x", "middle"))
    for position, group in enumerate(groups):
        top = _TOP + step * position
        parts.append(_text(_LABELS - 10, top + (step - _GAP) / 2 + 4, group[0].name, "end"))
        for index, row in enumerate(group):
            left, right = sorted([x_of(1), x_of(row.ratio or 1)])
            y = top + _BAR * index
            parts.append(_box(left, y, right - left, _BAR - 1, _COLOURS[index]))
            parts.append(
                _text(right + 5, y + 10, f"{math.floor((row.ratio or 1) * 10) / 10}x", size=11)
            )
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {bottom + 28}"'
    return "\n".join([f'{head} font-family="sans-serif" fill="#222">', *parts, "</svg>\n"])
