"""A chart on a user's Matplotlib axes."""

from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np

from fewrows.report.charts.chart import Axis, Chart, plain_tick
from fewrows.report.charts.marks import INK, Band, Boxes, Line, Mark, Points, Region, Text
from fewrows.report.charts.names import LINE, letters, wrap

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}  # So that $x$ is no formula.
_DOTS_PER_INCH, _INCHES_WIDE, _INCHES_AROUND = 300, 4.8, 0.8
# Each letter comes from the first of these that is installed and has it.
_FONTS = ("Arial", "DejaVu Sans", "Microsoft YaHei", "Arial Unicode MS", "Noto Sans CJK JP")


def as_png(chart: Chart) -> bytes:
    """Return a picture for print, without touching pyplot or the user's own style."""
    from matplotlib import font_manager, style
    from matplotlib.figure import Figure

    fonts = [name for name in _FONTS if name in font_manager.get_font_names()]
    with style.context(["default", {"font.family": fonts, "font.size": 9}]):
        size = _INCHES_WIDE, _INCHES_AROUND + chart.height / 68
        figure, picture = Figure(size, layout="constrained"), BytesIO()
        if legend := draw(chart, figure.subplots()).get_legend():
            legend.set(loc="lower left", bbox_to_anchor=(0, 1), frame_on=False)
        figure.savefig(picture, format="png", dpi=_DOTS_PER_INCH)
    return picture.getvalue()


def draw(chart: Chart, ax: "Axes | None" = None) -> "Axes":
    """Draw on the given axes, or on those of a new pyplot figure, which a notebook will show."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(layout="constrained")[1]
    artists = [_draw_mark(ax, mark) for mark in chart.marks]
    _draw_axis(ax.xaxis, chart.x, ax.spines["bottom"])
    _draw_axis(ax.yaxis, chart.y, ax.spines["left"])
    across, up = chart.limits()
    ax.set(xlim=across, ylim=up)
    ax.spines[["top", "right"]].set_visible(False)
    entries = zip(artists, chart.marks, strict=True)
    if named := [(artist, mark.label) for artist, mark in entries if mark.label is not None]:
        _add_legend(ax, named)
    return ax


def _draw_mark(ax: Any, mark: Mark) -> Any:
    paint = {"color": mark.colour, "alpha": mark.opacity}
    match mark:
        case Line(x, y):
            dashes = (0, mark.dashes) if mark.dashes else "-"
            return ax.plot(x, y, linewidth=mark.width, linestyle=dashes, **paint)[0]
        case Points(x, y):
            return ax.plot(x, y, mark.marker, markersize=mark.size, markeredgewidth=0, **paint)[0]
        case Band(x, y, top):
            return ax.fill_between(x, y, top, linewidth=0, **paint)
        case Boxes():
            x, y, right, top = mark.corners()
            return ax.bar(x, top - y, right - x, y, align="edge", **paint)
        case Region(x, y, level):
            if level.min() < 0 < level.max():
                ax.contour(x, y, level, [0], colors=INK, linewidths=0.8)
            return ax.contourf(x, y, level, [0, np.inf], colors=[mark.colour], alpha=mark.opacity)
        case Text(x, y, text):
            place = {"ha": "center", "va": "center"} if mark.is_centred else {"va": "bottom"}
            return ax.text(x, y, text, size=mark.size, **place, **paint, **_AS_TYPED)


def _draw_axis(target: Any, axis: Axis, spine: Any) -> None:
    target.set_label_text(wrap(axis.title, LINE), **_AS_TYPED)
    if axis.names is not None:
        target.set_ticks(list(axis.names), list(axis.names.values()), **_AS_TYPED)
        target.set_tick_params(length=0)
        spine.set_visible(False)
        return
    target.get_major_locator().set_params(nbins=6, integer=axis.is_whole)
    if axis.format is not plain_tick or np.isfinite(axis.floor):
        target.set_major_formatter(lambda at, _: axis.format(at) if at >= axis.floor else "")


def _add_legend(ax: "Axes", entries: list[tuple[Any, object]]) -> None:
    names = [wrap(name, 40) for _, name in entries]
    widths = [letters(name) + 6 for name in names]
    # Matplotlib skips a label that starts with an underscore, so the names go in afterwards.
    legend = ax.legend(
        [artist for artist, _ in entries],
        ["name"] * len(entries),
        ncols=len(names) if sum(widths) <= LINE else max(1, int(LINE / max(widths))),
        columnspacing=1.2,
        handletextpad=0.5,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **_AS_TYPED)
