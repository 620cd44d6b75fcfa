"""The first run's compilation: say that it is happening, and spread it over two cores.

Numba compiles one function at a time in a process. So while this process compiles DeepBoost,
a second one runs this module, and leaves the mixture's code in the cache on disk.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import joblib
import numpy as np
from numba.core import event

from fewrows.cli.console import note
from fewrows.deepboost.classifier import DeepBoostClassifier
from fewrows.mixtures.classifier import MixtureOfExpertsClassifier

_TINY_TABLE = np.arange(8.0).reshape(4, 2), [0, 0, 1, 1]


@contextmanager
def compiling(*, both_learners: bool) -> Iterator[None]:
    """Wrap the first fit. With a warm cache, nothing is said or started."""
    with _on_first_compile(
        lambda: note("Compiling the learners for this computer. Later runs skip this step.")
    ):
        if both_learners and joblib.cpu_count() > 1:
            with ExitStack() as helper, _on_first_compile(lambda: helper.enter_context(_start())):
                DeepBoostClassifier(n_bags=1, n_rounds=1).fit(*_TINY_TABLE)
        yield


def _start() -> "subprocess.Popen[bytes]":
    """If the helper fails, this process compiles the mixture itself, so its output is dropped."""
    silent = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", __name__]
    return subprocess.Popen(command, stdin=silent, stdout=silent, stderr=silent)


@contextmanager
def _on_first_compile(action: Callable[[], object]) -> Iterator[None]:
    act_once = cache(action)

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            act_once()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


if __name__ == "__main__":
    MixtureOfExpertsClassifier(n_experts=2, n_starts=1).fit(*_TINY_TABLE)
