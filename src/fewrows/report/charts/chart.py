"""A chart and its axes, and the two arrangements that several plots share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from fewrows.core.arrays import Floats
from fewrows.report.charts.marks import PALE, Boxes, Mark, Text, segments
from fewrows.report.charts.names import LINE, wrap

_PADDING = 0.025
_POINTS_PER_LINE = 11
_HISTOGRAM_BINS, _HISTOGRAM_SHARE = 40, 0.16


def plain_tick(value: float) -> str:
    text = f"{value:z,.8g}" if not 1e-9 <= abs(value) < 1e-4 else f"{value:.12f}".rstrip("0")
    return text.replace("-", "−")


def percent_tick(value: float) -> str:
    return f"{plain_tick(100 * value)}%"


@dataclass(frozen=True)
class Axis:
    title: str = ""
    _: KW_ONLY
    limits: tuple[float, float] | None = None
    """By default a little beyond the marks. A falling pair turns the axis round."""
    format: Callable[[float], str] = plain_tick
    names: Mapping[float, str] | None = None
    """Ticks of its own, or none at all. Such an axis has no line."""
    is_whole: bool = False
    """Whether ticks stand only at whole numbers."""
    floor: float = -np.inf
    """No tick stands below this."""

    def ticks(self, low: float, high: float, most: int = 6) -> Mapping[float, str]:
        """Return the text of each tick by its place."""
        if self.names is not None:
            return self.names
        low, high = max(min(low, high), self.floor), max(low, high)
        values = round_values(low, high, min(most, high - low) if self.is_whole else most)
        return {value: self.format(value) for value in values}


@dataclass(frozen=True)
class Chart:
    marks: Sequence[Mark]
    """From the back to the front."""
    x: Axis
    y: Axis = field(default_factory=Axis)
    height: float = 175
    """Of the area within the axes on the page, in points."""

    def limits(self) -> list[tuple[float, float]]:
        """Return those of the x axis and of the y axis."""
        extents = zip(*(mark.extent() for mark in self.marks), strict=True)
        return [
            axis.limits or padded(np.concatenate(extent))
            for axis, extent in zip((self.x, self.y), extents, strict=True)
        ]

    def legend(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.label is not None]


def round_values(low: float, high: float, most: float) -> list[float]:
    """Return the multiples in a range of the least round step that cuts it into ``most`` parts."""
    least = (high - low) / most
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
    step = steps[steps >= least][0]
    multiples = np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1)
    return [float(f"{value:.12g}") for value in step * multiples]


def padded(values: ArrayLike) -> tuple[float, float]:
    """Return limits a little beyond the finite values, which differ even if those do not."""
    finite = np.asarray(values, dtype=np.float64)
    finite = finite[np.isfinite(finite)]
    low, high = (finite.min(), finite.max()) if finite.size else (0.0, 1.0)
    size = max(abs(low), abs(high))
    margin = _PADDING * (high - low) if high - low > 1e-9 * size else 0.05 * size or 0.05
    return float(low - margin), float(high + margin)


def named_rows(names: Iterable[object], x: Axis, draw: Callable[[Floats], list[Mark]]) -> Chart:
    """Stack rows from the top down, and let ``draw`` fill them, given their heights in lines.

    Each name stands above its row, where it has the whole width of the chart.
    """
    labels = [wrap(name, LINE) for name in names]
    heights = np.cumsum([label.count("\n") + 2.2 for label in labels])
    marks = draw(heights)
    limits = Chart(marks, x).limits()[0]
    marks.insert(0, replace(segments(limits[0], heights, limits[1], heights, PALE), opacity=0.4))
    marks += [Text(limits[0], at - 0.45, label) for at, label in zip(heights, labels, strict=True)]
    y = Axis(limits=(heights[-1] + 0.9, 0.5), names={})
    return Chart(marks, replace(x, limits=limits), y, _POINTS_PER_LINE * (heights[-1] + 0.4))


def bars(heights: Floats, values: ArrayLike, colour: str) -> Boxes:
    """Return a bar from zero to each value, for `named_rows`."""
    return Boxes(0.0, heights - 0.35, values, heights + 0.35, colour=colour)


def above_histogram(chart: Chart, values: Floats) -> Chart:
    """Return the chart with the distribution of ``values`` along a strip below its marks."""
    (left, right), (bottom, top) = chart.limits()
    inside = values[(values >= left) & (values <= right)]
    counts, edges = np.histogram(inside, np.linspace(left, right, _HISTOGRAM_BINS + 1))
    base = bottom - _HISTOGRAM_SHARE * (top - bottom)
    # The least count still shows.
    tops = base + (bottom - base) * np.maximum(0.9 * counts / max(counts.max(), 1), 0.04)
    strip = Boxes(
        edges[:-1][counts > 0], base, edges[1:][counts > 0], tops[counts > 0], colour=PALE
    )
    x, y = (
        replace(chart.x, limits=(left, right)),
        replace(chart.y, limits=(base, top), floor=bottom),
    )
    return Chart([strip, *chart.marks], x, y, chart.height * (1 + _HISTOGRAM_SHARE))
