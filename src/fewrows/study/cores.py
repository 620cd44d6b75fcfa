"""The processes that share a study's fits.

A process takes about as long to import the libraries as a small table takes to fit. So the workers
start first, and nothing here imports a learner until it runs in one of them.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from joblib import Parallel, cpu_count, delayed, parallel_config

from fewrows.study.plan import Plan

_MOST_FOR_SHORT_WORK, _MOST_FOR_LONG_WORK = 4, 8
_ROWS_OF_LONG_WORK = 1000


def n_processes(plan: Plan, n_rows: int = 0) -> int:
    """Return how many local processes evaluate."""
    if not plan.evaluate or plan.scheduler:
        return 1
    if plan.jobs is not None:
        return cpu_count() if plan.jobs == -1 else plan.jobs
    if plan.thorough or n_rows > _ROWS_OF_LONG_WORK:
        return min(cpu_count(only_physical_cores=True), _MOST_FOR_LONG_WORK)
    return min(cpu_count(), _MOST_FOR_SHORT_WORK)


@contextmanager
def workers_starting(count: int) -> Iterator[None]:
    """Have joblib's workers get ready during the block. It keeps them for its next loop."""
    if count == 1:
        yield
        return
    with _local_workers():
        ready = Parallel(count, return_as="generator")(
            delayed(_get_ready)(compiles=worker == 0) for worker in range(count)
        )
    try:
        with _local_workers():
            yield
        list(ready)
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of unfinished tasks.
            ready.close()


def _local_workers() -> Any:
    """Each loop needs a backend of its own, and the same settings give it the same workers."""
    return parallel_config(backend="loky", inner_max_num_threads=1)


def _get_ready(compiles: bool) -> None:
    """On a first run, one worker compiles the mixture while its parent compiles DeepBoost."""
    from fewrows.mixtures.classifier import MixtureOfExpertsClassifier

    import_module("fewrows.evaluation.procedure")
    import_module("fewrows.study.kinds")
    if compiles:
        rows = [[0.0, 1.0], [2.0, 3.0], [4.0, 5.0], [6.0, 7.0]]
        MixtureOfExpertsClassifier(n_experts=2, n_starts=1).fit(rows, [0, 0, 1, 1])


@contextmanager
def on_first_compile(action: Callable[[], object]) -> Iterator[None]:
    """Act once if Numba compiles anything in the block, and not if its cache has it all."""
    from numba.core import event

    act_once = cache(action)

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            act_once()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
