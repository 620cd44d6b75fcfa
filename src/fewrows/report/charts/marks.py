"""What a chart is made of. Positions are in the data's units, and sizes in points."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fewrows.core.arrays import Floats

# Okabe and Ito's palette. A series differs from its neighbours in dashes or marker too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c8c8c")
DASHES = ((), (3.5, 1.5), (5, 1.5, 1, 1.5), (1, 1)) * 2
MARKERS = "os^Dv"
BLUE, ORANGE, GREEN = COLOURS[:3]
INK, GREY, PALE = "#1c2530", "#6b7480", "#c3c9d1"


@dataclass(frozen=True)
class _Mark:
    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    colour: str = BLUE
    opacity: float = 1.0
    label: object = None
    """Its entry in the legend, if it has one."""

    def extent(self) -> tuple[Floats, Floats]:
        """Return the positions that the x axis and the y axis should reach."""
        return _flat(self.x), _flat(self.y)


@dataclass(frozen=True, kw_only=True)
class Line(_Mark):
    """A line through the points, broken at each NaN."""

    width: float = 1.8
    dashes: tuple[float, ...] = ()
    """The lengths of dashes and gaps, in line widths."""


@dataclass(frozen=True, kw_only=True)
class Points(_Mark):
    marker: str = "o"
    size: float = 4.5


@dataclass(frozen=True)
class Band(_Mark):
    """The area from ``y`` up to ``top``."""

    top: ArrayLike
    _: KW_ONLY
    opacity: float = 0.16

    def extent(self) -> tuple[Floats, Floats]:
        return _flat(self.x), _flat(self.y, self.top)


@dataclass(frozen=True)
class Boxes(_Mark):
    """Rectangles from the corners (x, y) to the corners (right, top)."""

    right: ArrayLike
    top: ArrayLike

    def extent(self) -> tuple[Floats, Floats]:
        return _flat(self.x, self.right), _flat(self.y, self.top)

    def corners(self) -> Floats:
        """Return the four fields as the rows of one array."""
        return np.array(np.broadcast_arrays(*map(_flat, (self.x, self.y, self.right, self.top))))


@dataclass(frozen=True)
class Region(_Mark):
    """Where ``level``, of shape (y, x), is above zero: tinted and outlined."""

    level: Floats
    _: KW_ONLY
    opacity: float = 0.09


@dataclass(frozen=True)
class Text(_Mark):
    """Lines of text, centred on the point or else starting just above it."""

    text: str
    _: KW_ONLY
    colour: str = INK
    size: float = 9.0
    is_centred: bool = False


Mark = Line | Points | Band | Boxes | Region | Text


def reference(x: ArrayLike, y: ArrayLike, label: object = None) -> Line:
    """Return the thin dotted line that the data are compared with."""
    return Line(x, y, colour=GREY, width=1.0, dashes=(1, 1.7), label=label)


def segments(x: Any, y: Any, to_x: Any, to_y: Any, colour: str = INK) -> Line:
    """Return a thin stroke from each (x, y) to its (to_x, to_y)."""
    x, y, to_x, to_y, gaps = np.broadcast_arrays(x, y, to_x, to_y, np.nan)
    across, up = np.column_stack([x, to_x, gaps]), np.column_stack([y, to_y, gaps])
    return Line(across.ravel(), up.ravel(), colour=colour, width=1.0)


def _flat(*parts: ArrayLike) -> Floats:
    return np.concatenate([np.asarray(part, dtype=np.float64).ravel() for part in parts])
