"""Pieces of the notes and messages about a table."""

import inspect
import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from fewrows.core.errors import TableWarning

_QUOTED, _NUMBER = r"""(?:'[^']*'|"[^"]*")""", r"-?\d[\d.]*(?:e[-+]?\d+)?"
_MISSING_CODE = r"(?:-?[789.]+|-1) "
_CITED_CELL = re.compile(
    rf"(?<![\w.-])(?!{_MISSING_CODE}){_NUMBER}(?= in {_QUOTED} \((?:row|position))"
    rf"|(?<!\w)(?<! in ){_QUOTED}(?= \((?:row|position))"
    rf"|(?<=The target is )(?:{_NUMBER}|, | and | more)+(?= in \d)"
)


def warn(notes: Iterable[str], category: type[TableWarning] = TableWarning) -> None:
    """Pass notes on, as from the caller's line, outside fewrows and scikit-learn's wrappers."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("fewrows.", "sklearn.")):
        frame, level = frame.f_back, level + 1
    for note in notes:
        warnings.warn(note, category, stacklevel=level)


def quoted(text: str) -> str:
    """Return a user's text for a message: in quotes, on one line, short and safe to print."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def some(items: Sequence[object], total: int | None = None, shown: int = 5) -> str:
    """List the first few of ``total`` items and count the rest."""
    listed = ", ".join(map(str, items[:shown]))
    rest = (len(items) if total is None else total) - min(shown, len(items))
    return f"{listed} and {rest:,} more" if rest else listed


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def row_list(lines: Sequence[int]) -> str:
    return f"row{'' if len(lines) == 1 else 's'} {some(lines)}"


def cite_rows(positions: Any, lines: Any) -> str:
    """Name rows by their ``lines`` in a file or, if there is none, by their positions."""
    if lines is not None:
        return row_list(lines[positions].tolist())
    return f"position{'s' if len(positions) > 1 else ''} {some(positions.tolist())}"


def without_cells(text: str) -> str:
    """Return a message fit to share: it still names rows, but not what their cells hold."""
    return _CITED_CELL.sub("[withheld]", text)


def option(keyword: str) -> str:
    """Name a setting for both the command line and Python."""
    return f"--{keyword.replace('_', '-')} ({keyword}= in Python)"
