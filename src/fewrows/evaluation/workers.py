"""Handing out the fits: to this process, to local processes, or to a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from joblib import parallel_config
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits

from fewrows.core.errors import InputError

Task = Callable[[], Any]
Progress = Callable[[int, int], object]


def run_tasks(
    batches: Sequence[Sequence[Task]], n_jobs: int | None, progress: Progress | None
) -> list[list[Any]]:
    """Run every task in one parallel loop, and return the results batch by batch, in order."""
    tasks = [partial(_run_alone, task) for batch in batches for task in batch]
    report = progress or (lambda done, total: None)
    report(0, len(tasks))
    results = []
    try:
        # The data travels inside the function. An argument would be scattered to one Dask worker,
        # and be lost for good if that worker stopped.
        for result in Parallel(n_jobs, return_as="generator")(delayed(task)() for task in tasks):
            results.append(result)
            report(len(results), len(tasks))
    except BrokenExecutor as error:
        raise InputError(
            "The system stopped one of the processes, most likely for want of memory. Fewer "
            "--jobs need less."
        ) from error
    in_order = iter(results)
    return [[next(in_order) for _ in batch] for batch in batches]


def _run_alone(task: Task) -> Any:
    with threadpool_limits(1), parallel_config(backend="sequential"):
        return task()


@contextmanager
def dask_scheduler(address: str, timeout: float = 5.0) -> Iterator[None]:
    """Send the block's joblib work to the Dask cluster at ``address``, such as tcp://host:8786.

    Raises InputError if no scheduler answers, or it has no worker, within ``timeout`` seconds.
    """
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "Using a scheduler needs Dask. Install it with: pip install 'fewrows[dask]'"
        ) from None
    try:
        client = Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answered at {address} ({error}). Check the address, which looks "
            "like tcp://host:8786, and that `dask scheduler` is running there."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=timeout)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler at {address} has no workers. Start one with: "
                f"dask worker {address}"
            ) from None
        with parallel_config(backend="dask", client=client):
            yield
