"""How the command's process starts and ends. A short command spends most of its time on that."""

import atexit
import gc
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """Let SIGTERM unwind as Ctrl-C does, so that workers are stopped and drafts removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


@contextmanager
def importing_quickly() -> Iterator[None]:
    """Wrap a command's imports, whose objects are never garbage, not even at exit."""
    if "sklearn" in sys.modules:  # The process is another program's.
        yield
        return
    atexit.register(gc.freeze)
    with collector_paused():
        _import_sklearn()
        yield
        gc.freeze()


@contextmanager
def collector_paused() -> Iterator[None]:
    """Importing and compiling make millions of objects, which it would search again and again."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def _import_sklearn() -> None:
    """Put off scipy.stats, a third of the wait, which SciPy then loads if it is ever used."""

    class Postponed(ModuleType):
        def __getattr__(self, name: str) -> Any:
            withdraw()
            return getattr(import_module(self.__name__), name)

    def withdraw() -> None:
        if isinstance(sys.modules.get("scipy.stats"), Postponed):
            del sys.modules["scipy.stats"]

    sys.modules.setdefault("scipy.stats", Postponed("scipy.stats"))
    try:
        import_module("sklearn")
    finally:
        withdraw()
