"""The one way in which this package compiles a function."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
Fields = tuple[Any, ...]
"""A named tuple as a plain one, which Numba accepts in half the time: it reads no names."""

# No function is called through a C pointer, and that wrapper takes time to compile.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _MendingCache(FunctionCache):
    """Compiles again where a file is damaged, as it is after a crash or on a full disk."""

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(signature, target_context)
        except Exception:  # The files are pickles, and a damaged one can raise anything.
            self.flush()
            return None


def jit(function: Function) -> Function:
    """Compile on first call, and keep the result on disk if a cache folder is writable.

    The cache watches only the caller's file, so compiled functions that call each other
    belong in one module.
    """
    compiled: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):
        compiled._cache = _MendingCache(function)  # What cache=True does, with Numba's own class.
    return compiled


def subroutine(function: Function) -> Function:
    """Mark a helper that compiled functions call, and that creates no array.

    It needs no wrapper and no reference counts, so it compiles faster and costs less to call.
    Called from Python, it runs as Python.
    """
    return register_jitable(_nrt=False, error_model="numpy")(function)
