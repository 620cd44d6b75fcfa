"""The one way in which this package compiles a function."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
Fields = tuple[Any, ...]
"""A named tuple's values as a plain tuple, which Numba takes as an argument twice as fast."""

_OPTIONS = {"nogil": True, "error_model": "numpy"}


def jit(function: Function) -> Function:
    """Compile on first call, and keep the result on disk if a cache folder is writable.

    The cache watches only the caller's file, so compiled functions that call each other
    belong in one module.
    """
    try:
        compiled: Any = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # No cache folder is writable.
        return numba.njit(**_OPTIONS)(function)
    if compiled is not function:  # NUMBA_DISABLE_JIT leaves it as it is.
        _discard_unfinished(Path(compiled.stats.cache_path))
    return compiled


@cache
def _discard_unfinished(folder: Path) -> None:
    """Delete cache files that a crash cut short, on which Numba would fail at every run."""
    for path in folder.glob("*.nb[ci]"):
        with suppress(OSError):  # Another process may be doing the same.
            if not path.read_bytes().endswith(pickle.STOP):
                path.unlink()


def subroutine(function: Function) -> Function:
    """Mark a helper that compiled functions call, and that creates no array.

    It needs no wrapper and no reference counts, so it compiles faster and costs less to call.
    Called from Python, it runs as Python. ``register_jitable`` documents the option ``_nrt``.
    """
    return register_jitable(_nrt=False, error_model="numpy")(function)
