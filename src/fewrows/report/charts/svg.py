"""A chart as an SVG element. The browser draws the text, so every script has a font."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from html import escape
from typing import Any

import numpy as np
from contourpy import contour_generator
from markupsafe import Markup
from numpy.typing import ArrayLike

from fewrows.core.arrays import Floats
from fewrows.report.charts.chart import Chart
from fewrows.report.charts.marks import GREY, INK, Band, Boxes, Line, Mark, Points, Region, Text
from fewrows.report.charts.names import LINE, letters, wrap

_WIDTH, _FONT = 290.0, 9.0
_LETTER, _LEADING = 0.58, 1.2  # In font sizes.
_RIGHT, _TICK, _SAMPLE = 14.0, 3.0, 16.0
_SHAPES = {  # Each marker's outline about its centre, at a size of 1.
    "o": "m-{r} 0a{r} {r} 0 1 0 {d} 0a{r} {r} 0 1 0 -{d} 0",
    "s": "m-{r} -{r}h{d}v{d}h-{d}z",
    "^": "m0 -{r}l{r} {d}h-{d}z",
    "v": "m0 {r}l{r} -{d}h-{d}z",
    "D": "m0 -{r}l{r} {r}l-{r} {r}l-{r} -{r}z",
}


@dataclass(frozen=True)
class _Frame:
    """Where the data's units lie in the picture: (from, to) in the one and in the other."""

    x_limits: tuple[float, float] = (0.0, 1.0)
    y_limits: tuple[float, float] = (0.0, 1.0)
    across: tuple[float, float] = (0.0, 1.0)
    up: tuple[float, float] = (0.0, 1.0)

    def x(self, values: ArrayLike) -> Floats:
        return _rescaled(values, self.x_limits, self.across)

    def y(self, values: ArrayLike) -> Floats:
        return _rescaled(values, self.y_limits, self.up)


def as_svg(chart: Chart) -> Markup:
    """Return an element for an HTML page, which refers to nothing outside itself."""
    x_limits, y_limits = chart.limits()
    y_ticks = chart.y.ticks(*y_limits, most=7 if chart.height > 150 else 5)
    y_title = wrap(chart.y.title, int(chart.height / _FONT / _LETTER) + 3)
    tick_width = max(map(letters, y_ticks.values()), default=0) * _FONT * _LETTER
    left = max(_height(y_title) + tick_width + 9, _RIGHT)
    legend, top = _legend(chart.legend(), left)
    frame = _Frame(x_limits, y_limits, (left, _WIDTH - _RIGHT), (top + chart.height, top))
    x_axis, bottom = _x_axis(chart, frame)
    shapes = "".join(_mark(mark, frame) for mark in chart.marks if not isinstance(mark, Text))
    texts = "".join(_mark(mark, frame) for mark in chart.marks if isinstance(mark, Text))
    # An inner <svg> clips what it holds, and needs no id as a clip path would.
    box = [f"{side:.1f}" for side in (left, top, _WIDTH - _RIGHT - left, chart.height)]
    inner = '<svg x="{}" y="{}" width="{}" height="{}" viewBox="{}">'.format(*box, " ".join(box))
    return Markup(
        f'<svg class="chart" viewBox="0 0 {_WIDTH:g} {bottom:.0f}" font-size="{_FONT:g}" '
        f'fill="{INK}">{legend}{x_axis}{_y_axis(chart, frame, y_ticks, y_title)}'
        f"{inner}{shapes}</svg>{texts}</svg>"
    )


def as_file(svg: str) -> bytes:
    """Return such an element as a document that stands alone, on white and at its own size."""
    width, height = re.findall(r'viewBox="0 0 (\d+) (\d+)"', svg)[0]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
        f'viewBox="0 0 {width} {height}" font-family="Arial, Helvetica, sans-serif">'
        f'<rect width="100%" height="100%" fill="white"/>{svg}</svg>'
    ).encode(errors="replace")


def _x_axis(chart: Chart, frame: _Frame) -> tuple[str, float]:
    """Return the axis, and where the picture ends below it."""
    (left, right), base = frame.across, frame.up[0]
    widest = max(map(letters, chart.x.ticks(*frame.x_limits).values()), default=0)
    room = int((right - left) / ((widest + 1.5) * _FONT * _LETTER))
    ticks = chart.x.ticks(*frame.x_limits, most=int(np.clip(room, 2, 7)))
    places = frame.x(list(ticks))
    parts = []
    if chart.x.names is None:
        strokes = "".join(f"M{place:.1f} {base:.1f}v{_TICK}" for place in places)
        parts.append(_thin(f"M{left:.1f} {base:.1f}H{right:.1f}{strokes}", GREY))
    for place, text in zip(places, ticks.values(), strict=True):
        inward = min(place, _WIDTH - letters(text) * _FONT * _LETTER / 2)
        parts.append(_text(text, inward, base + _TICK + 1, "middle", hang=0.0))
    top = base + _TICK + 4 + max(map(_height, ticks.values()), default=0)
    title = wrap(chart.x.title, int(LINE * (right - left) / (_WIDTH - 2 * _RIGHT)) + 2)
    parts.append(_text(title, (left + right) / 2, top, "middle", hang=0.0))
    return "".join(parts), top + _height(title) + 3


def _y_axis(chart: Chart, frame: _Frame, ticks: Mapping[float, str], title: str) -> str:
    left, (base, top), places = frame.across[0], frame.up, frame.y(list(ticks))
    parts = [
        _text(text, left - _TICK - 2, place, "end", hang=0.5)
        for place, text in zip(places, ticks.values(), strict=True)
    ]
    if chart.y.names is None:
        strokes = "".join(f"M{left:.1f} {place:.1f}h-{_TICK}" for place in places)
        parts.append(_thin(f"M{left:.1f} {base:.1f}V{top:.1f}{strokes}", GREY))
    turned = _text(title, -(base + top) / 2, 1, "middle", hang=0.0)
    return f'{"".join(parts)}<g transform="rotate(-90)">{turned}</g>'


def _legend(marks: list[Mark], left: float) -> tuple[str, float]:
    """Flow the entries along lines, and return them with where the axes start below them."""
    parts, x, top, bottom = [], left, 1.0, 1.0
    for mark in marks:
        name = wrap(mark.label, int((_WIDTH - left - _SAMPLE) / _FONT / _LETTER) - 3)
        width = _SAMPLE + 3 + letters(name) * _FONT * _LETTER
        if x > left and x + width > _WIDTH:
            x, top = left, bottom
        middle = top + _FONT * _LEADING / 2
        parts += [_mark(_sample(mark, x, middle), _Frame()), _text(name, x + _SAMPLE + 3, top)]
        x, bottom = x + width + 6, max(bottom, top + _height(name) + 1)
    return "".join(parts), bottom + 5


def _sample(mark: Mark, x: float, y: float) -> Mark:
    if isinstance(mark, Line):
        return replace(mark, x=[x, x + _SAMPLE], y=[y, y])
    if isinstance(mark, Points):
        return replace(mark, x=[x + _SAMPLE / 2], y=[y], size=5.5, opacity=1.0)
    return Boxes(x + 3, y - 4, x + _SAMPLE, y + 4, colour=mark.colour, opacity=mark.opacity)


def _mark(mark: Mark, frame: _Frame) -> str:
    x, y = frame.x(mark.x), frame.y(mark.y)
    match mark:
        case Line():
            return _stroked(_through(x, y), mark)
        case Points():
            shape = _SHAPES[mark.marker].format(r=f"{mark.size / 2:g}", d=f"{mark.size:g}")
            known = np.column_stack([x, y])[np.isfinite(x + y)]
            return _filled((f"M{a:.1f} {b:.1f}{shape}" for a, b in known), mark)
        case Band():
            return _filled([_through(np.r_[x, x[::-1]], np.r_[y, frame.y(mark.top)[::-1]])], mark)
        case Boxes():
            corners = mark.corners()
            (x, right), (y, top) = frame.x(corners[::2]), frame.y(corners[1::2])
            boxes = zip(x, y, right, top, strict=True)
            return _filled(
                (f"M{a:.1f} {b:.1f}H{c:.1f}V{d:.1f}H{a:.1f}z" for a, b, c, d in boxes), mark
            )
        case Region():
            return _region(contour_generator(x, y, mark.level, fill_type="OuterOffset"), mark)
        case Text():
            anchor, hang = ("middle", 0.5) if mark.is_centred else ("start", 1.0)
            text = _text(mark.text, x[0], y[0], anchor, hang, mark.size)
            return f'<g fill="{mark.colour}" font-size="{mark.size:g}">{text}</g>'


def _region(contours: Any, mark: Region) -> str:
    rings = [
        _through(*ring.T)
        for points, starts in zip(*contours.filled(0, np.inf), strict=True)
        for ring in np.split(points, starts[1:-1])
    ]
    outline = "".join(_through(*line.T) for line in contours.lines(0))
    return _filled(rings, mark) + _thin(outline, INK)


def _text(
    text: str, x: float, y: float, anchor: str = "start", hang: float = 0.0, size: float = _FONT
) -> str:
    """Return lines of text, of which the share ``hang`` lies above ``y``."""
    first = y - hang * _height(text, size) + 0.93 * size
    return "".join(
        f'<text x="{x:.1f}" y="{first + row * size * _LEADING:.1f}" text-anchor="{anchor}">'
        f"{escape(line.rstrip())}</text>"
        for row, line in enumerate(text.split("\n") if text else [])
    )


def _height(text: str, size: float = _FONT) -> float:
    return (text.count("\n") + 1) * size * _LEADING if text else 0.0


def _through(x: Floats, y: Floats) -> str:
    """Return the path through the points, which starts anew after one that is not finite."""
    known = np.isfinite(x + y)
    moves = np.where(np.r_[False, known[:-1]], "L", "M")
    steps = zip(moves[known].tolist(), x[known].tolist(), y[known].tolist(), strict=True)
    return "".join(f"{move}{a:.1f} {b:.1f}" for move, a, b in steps)


def _filled(paths: Iterable[str], mark: Mark) -> str:
    return f'<path d="{"".join(paths)}" fill="{mark.colour}" opacity="{mark.opacity:.2f}"/>'


def _stroked(path: str, line: Line) -> str:
    dashes = " ".join(f"{length * line.width:g}" for length in line.dashes) or "none"
    return (
        f'<path d="{path}" fill="none" stroke="{line.colour}" stroke-width="{line.width:g}" '
        f'stroke-dasharray="{dashes}" opacity="{line.opacity:g}"/>'
    )


def _thin(path: str, colour: str) -> str:
    return _stroked(path, Line([], [], colour=colour, width=0.8))


def _rescaled(values: ArrayLike, old: tuple[float, float], new: tuple[float, float]) -> Floats:
    shares = (np.atleast_1d(np.asarray(values, dtype=np.float64)) - old[0]) / (old[1] - old[0])
    return new[0] + shares * (new[1] - new[0])
