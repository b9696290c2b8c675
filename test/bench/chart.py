"""The ratios as an SVG chart: bars from parity, on a logarithmic axis."""

import math
from html import escape

from results import figure
from targets import Outcome

WIDTH, LEFT, RIGHT, TOP, ROW = 920, 290, 730, 78, 24
INK, FAINT, GRID = "#1f2328", "#59636e", "#d8dee4"
FASTER, SLOWER = "#1f6fb2", "#d9822b"
TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]


def _text(x: float, y: float, text: str, anchor: str = "start", fill: str = INK) -> str:
    place = f'x="{x:.1f}" y="{y}" text-anchor="{anchor}"'
    return f'<text {place} fill="{fill}">{escape(text)}</text>'


def _rect(x: float, y: float, width: float, height: float, fill: str) -> str:
    size = f'width="{width:.1f}" height="{height}"'
    return f'<rect x="{x:.1f}" y="{y}" {size} fill="{fill}"/>'


def svg(outcomes: list[Outcome]) -> str:
    values = [0.5, 10, *(outcome.ratio for outcome in outcomes)]
    low, high = min(values) / 1.1, max(values) * 1.1
    bottom = TOP + ROW * len(outcomes)

    def at(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(ratio / low) / math.log(high / low)

    title = "How many times as fast planetree is as the best peer"
    parts = [
        f"<title>{title}</title>",
        _rect(0, 0, WIDTH, bottom + 34, "#fff"),
        f'<g font-size="16" font-weight="bold">{_text(16, 28, title)}</g>',
        _rect(16, 44, 12, 12, FASTER) + _text(34, 55, "faster"),
        _rect(96, 44, 12, 12, SLOWER) + _text(114, 55, "slower"),
        _text(RIGHT + 72, TOP - 8, "best peer", fill=FAINT),
    ]
    for tick in (tick for tick in TICKS if low <= tick <= high):
        parts.append(
            _rect(at(tick), TOP, 1, bottom - TOP, FAINT if tick == 1 else GRID)
        )
        parts.append(_text(at(tick), bottom + 18, f"{tick:g}x", "middle", FAINT))
    for number, outcome in enumerate(outcomes):
        y = TOP + ROW * number
        start, end = sorted([at(1), at(outcome.ratio)])
        fill = SLOWER if outcome.ratio < 1 else FASTER
        parts += [
            _text(LEFT - 10, y + 16, outcome.speedup.work, "end"),
            _rect(start, y + 5, max(end - start, 2), 14, fill),
            _text(RIGHT + 56, y + 16, f"{figure(outcome.ratio)}x", "end"),
            _text(RIGHT + 72, y + 16, outcome.rival, fill=FAINT),
        ]
    size = f'width="{WIDTH}" height="{bottom + 34}" viewBox="0 0 {WIDTH} {bottom + 34}"'
    font = 'font-family="sans-serif" font-size="13"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font} role="img">'
    return "\n".join([opening, *parts, "</svg>\n"])
