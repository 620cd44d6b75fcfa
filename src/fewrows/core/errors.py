"""The one kind of error that is the user's to fix, and the one kind of warning about a table."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any


class InputError(ValueError):
    """A file, table or option that cannot be used. The message names the cause and the fix."""


class TableWarning(UserWarning):
    """Part of a table was left out, or was read in a way that is worth checking."""


class SharingWarning(TableWarning):
    """An equation gave something up so that it can be shared, or cannot safely be."""


@dataclass(frozen=True)
class Caution:
    """Something that undermines a result, or would have, and so belongs in its verdict."""

    kind: str
    text: str
    remedy: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Changes to the plan, such as ``{"ignore": ["pfs"]}``. A list adds to the plan's own."""
    handled: bool = False
    """Whether the cause was dealt with, so that the scores stand. ``remedy`` then undoes that."""


@contextmanager
def explaining_want_of_memory() -> Iterator[None]:
    """Make it an `InputError`, so that it is shown with its remedy and no traceback."""
    try:
        yield
    except MemoryError:
        raise InputError(
            "The computer ran out of memory. Close other programs, or try --jobs 1, --model "
            "equation, or fewer rows or columns."
        ) from None


@contextmanager
def as_input_error() -> Iterator[None]:
    """Make the block's refusal of an argument, be it a library's, an `InputError`."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from None
