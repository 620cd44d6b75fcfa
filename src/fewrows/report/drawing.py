"""What every plot shares: colours, users' names as plain text, and the way to inline SVG."""

import io
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from fewrows.numerics.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

# Okabe and Ito's palette. A series differs from its neighbours in dashes or marker too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c8c8c")
DASHES = ("-", "--", "-.", (0, (1, 1))) * 2
MARKERS = "o^sDvPX*"
BLUE, ORANGE, GREY = COLOURS[0], COLOURS[1], "#6b7480"
REFERENCE_LINE: dict[str, Any] = {"color": GREY, "linewidth": 1, "linestyle": ":", "zorder": 1}

AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Text properties under which ``$x$`` is three characters and no formula."""

_LINE = 50  # narrow letters across the axes
_MAX_LINES = 8
_PAGE_STYLE = {
    # The browser draws the text, so every script has a font, and names can be searched for.
    "svg.fonttype": "none",
    "font.size": 9,
    "text.color": "#1c2530",
    "axes.labelcolor": "#1c2530",
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.loc": "lower left",
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "xtick.color": "#4d5866",
    "ytick.color": "#4d5866",
}


def axes_or_new(ax: "Axes | None") -> "Axes":
    """Return the user's axes, or those of a new pyplot figure, which a notebook will show."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1]


def wrap(name: object, width: int) -> str:
    """Break a name into lines about ``width`` narrow letters wide, at spaces where it has any."""
    lines, used = [""], 0.0
    for word in re.findall(r"\S+\s*|\s+", str(name)):
        if used and used + _width(word.rstrip()) > width:
            lines, used = [*lines, ""], 0.0
        for letter in word:
            if used >= width and not letter.isspace() and _width(letter):
                lines, used = [*lines, ""], 0.0
            lines[-1] += letter if unicodedata.category(letter) != "Cc" else " "
            used += _width(letter)
        if len(lines) > _MAX_LINES:
            return "\n".join(lines[:_MAX_LINES]) + "…"
    return "\n".join(lines)


def _width(text: str) -> float:
    def letter_width(letter: str) -> float:
        if unicodedata.category(letter).startswith("M"):
            return 0.0
        return 2.0 if unicodedata.east_asian_width(letter) in "WF" else 1.0 + letter.isupper() / 4

    return sum(map(letter_width, text))


def add_legend(ax: "Axes", entries: Sequence[tuple["Artist", object]]) -> None:
    """Add a legend that shows each name as typed."""
    names = [wrap(name, 40) for _, name in entries]
    widths = [_width(name) + 6 for name in names]
    # Matplotlib skips a label that starts with an underscore, so the names go in afterwards.
    legend = ax.legend(
        [artist for artist, _ in entries],
        ["name"] * len(entries),
        ncols=len(names) if sum(widths) <= _LINE else max(1, int(_LINE / max(widths))),
        columnspacing=1.2,
        handletextpad=0.5,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **AS_TYPED)


def draw_named_bars(
    ax: "Axes", names: Iterable[object], values: ArrayLike, colours: str | Sequence[str] = BLUE
) -> Floats:
    """Draw bars from the top down and return their heights on the y axis, in lines of text.

    Each name stands above its bar, where it has the whole width of the axes.
    """
    labels = [wrap(name, _LINE) for name in names]
    heights = np.cumsum([label.count("\n") + 2.2 for label in labels])
    ax.barh(heights, values, 0.7, color=colours)
    for label, height in zip(labels, heights, strict=True):
        ax.text(
            0, height - 0.42, label, va="bottom", transform=ax.get_yaxis_transform(), **AS_TYPED
        )
    ax.set(ylim=(heights[-1] + 0.9, 0.5), yticks=[])
    ax.spines[["left", "top", "right"]].set_visible(False)
    ax.locator_params(axis="x", nbins=5)
    return heights


def named_bars_height(names: Iterable[object]) -> float:
    """Return the inches that `draw_named_bars` needs on the page."""
    return 0.1 + 0.15 * sum(wrap(name, _LINE).count("\n") + 2.2 for name in names)


def inline_svg(draw: Callable[["Axes"], object], name: str, height: float = 2.5) -> Markup:
    """Draw on axes ``height`` inches tall and return an ``<svg>`` element for an HTML page.

    The picture grows around its labels. It is the same whatever the user's Matplotlib settings,
    and its ids are unique among pictures of different ``name``.
    """
    from matplotlib import style
    from matplotlib.backends.backend_svg import FigureCanvasSVG
    from matplotlib.figure import Figure

    buffer = io.StringIO()
    with style.context(["default", _PAGE_STYLE, {"svg.hashsalt": name}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = FigureCanvasSVG(Figure(figsize=(3.3, height))).figure
        draw(ax := figure.add_axes((0, 0, 1, 1)))
        if legend := ax.get_legend():
            legend.set_bbox_to_anchor((0, 1.02))  # Above the axes, it hides no data.
        figure.savefig(buffer, format="svg", bbox_inches="tight", pad_inches=0.04)
    return Markup(_as_element(buffer.getvalue()))


def _as_element(document: str) -> str:
    """Keep the drawing of an SVG file, without its header, repeated ids and global style."""
    width, height = re.findall(r'viewBox="0 0 (\S+) (\S+)"', document)[0]
    body = re.sub(r'<g id="[^"]*"', "<g", document[document.index('<g id="figure_1"') :])
    # Markup in a name is escaped, so this shortens the numbers in tags and in no text.
    body = re.sub(r"<[^>]*>", lambda tag: _shortened(tag[0]), body)
    return f'<svg viewBox="0 0 {width} {height}" style="width:{float(width) / 11:.1f}em">{body}'


def _shortened(tag: str) -> str:
    return " ".join(re.sub(r"(\.\d\d)\d+", r"\1", tag).split())
