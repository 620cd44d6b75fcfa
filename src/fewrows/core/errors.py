"""The one kind of error that is the user's to fix, and the one kind of warning about a table."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class InputError(ValueError):
    """A file, table or option that cannot be used. The message names the cause and the fix."""


class TableWarning(UserWarning):
    """Part of a table was left out, or was read in a way that is worth checking."""


class Caution(NamedTuple):
    """Something that undermines a result, and so belongs in its verdict."""

    kind: str
    text: str


@contextmanager
def as_input_error() -> Iterator[None]:
    """Make the block's refusal of an argument, be it a library's, an `InputError`."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from None
