"""The use of further cores: for the first run's compilation, and for the evaluation.

Numba compiles one function at a time in a process. So while this process compiles DeepBoost, a
worker compiles the mixture, and each finds the other's code in the cache on disk. Nothing here
imports a learner until it is called, since the workers start first.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

import joblib

import fewrows
from fewrows.cli.console import note
from fewrows.cli.process import collector_paused, importing_quickly
from fewrows.evaluation.crew import Crew, working_with

_TINY_TABLE = [[0.0, 1.0], [2.0, 3.0], [4.0, 5.0], [6.0, 7.0]], [0, 0, 1, 1]
_PROCESSES_FOR_SHORT_WORK, _PROCESSES_FOR_LONG_WORK = 4, 8


@contextmanager
def early_crew(jobs: int | None, *, wanted: bool) -> Iterator[Crew]:
    """Start the workers, if they are ``wanted`` for the evaluation, and end them with the block."""
    crew = Crew(_warm_up)
    with working_with(crew):
        if wanted:
            crew.grow_to(n_workers(jobs, long_work=False))
        yield crew


def n_workers(jobs: int | None, *, long_work: bool) -> int:
    """Return how many processes work beside this one."""
    if jobs is None and long_work:
        cores = min(joblib.cpu_count(only_physical_cores=True), _PROCESSES_FOR_LONG_WORK)
        return cores - 1
    if jobs is None:
        return min(joblib.cpu_count(), _PROCESSES_FOR_SHORT_WORK) - 1
    return (joblib.cpu_count() if jobs == -1 else jobs) - 1


@contextmanager
def compiling(crew: Crew, *, both_learners: bool) -> Iterator[None]:
    """Wrap the first fit. With a warm cache, nothing is said or waited for."""
    started: list[bool] = []

    def start_worker() -> None:
        crew.grow_to(1)
        started.append(True)

    with _on_first_compile(
        lambda: note("Compiling the learners for this computer. Later runs skip this step.")
    ):
        if both_learners and joblib.cpu_count() > 1:
            with collector_paused(), _on_first_compile(start_worker):
                fewrows.DeepBoostClassifier(n_bags=1, n_rounds=1).fit(*_TINY_TABLE)
            if started:
                crew.wait_until_warm()
        yield


def _warm_up() -> None:
    with importing_quickly():
        import_module("fewrows.evaluation.procedure")
        import_module("fewrows.blend.classifier")
        fewrows.MixtureOfExpertsClassifier(n_experts=2, n_starts=1).fit(*_TINY_TABLE)


@contextmanager
def _on_first_compile(action: Callable[[], object]) -> Iterator[None]:
    from numba.core import event

    act_once = cache(action)

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            act_once()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
