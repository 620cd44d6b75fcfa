"""Processes that share the fits with this one, and that can start before there is anything to fit.

A process takes seconds to import the libraries, and a small table's fits take little longer.
joblib's workers start with the first task, while their parent idles. These import while their
parent does, and it then works beside them.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from queue import SimpleQueue
from threading import Lock, Thread
from typing import IO, Any, cast

from joblib.externals.loky.backend.reduction import dumps  # Unlike pickle's, it takes closures.

Task = Callable[[], Any]

current_crew: "ContextVar[Crew | None]" = ContextVar("crew", default=None)

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_NOT_DONE = object()


class Crew:
    """Each worker runs ``warm_up`` before it is given a task."""

    def __init__(self, warm_up: Task) -> None:
        self._warm_up = warm_up
        self._workers: list[_Worker] = []

    def __len__(self) -> int:
        return len(self._workers)

    def grow_to(self, n_workers: int) -> None:
        with suppress(OSError):  # Where no more processes may start, fewer do the work.
            while len(self._workers) < n_workers:
                self._workers.append(_Worker(self._warm_up))

    def wait_until_warm(self) -> None:
        for worker in self._workers:
            worker.warming.join()

    def stop(self) -> None:
        while self._workers:
            self._workers.pop().stop()

    def run(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        """Yield each task's position and result, in no set order.

        A task that fails in a worker, or whose worker dies, is run again here.
        """
        waiting, finished = deque(range(len(tasks))), SimpleQueue[tuple[int, Any]]()

        def feed(worker: _Worker) -> None:
            worker.warming.join()
            for index in _taken_from(waiting):
                finished.put((index, result := worker.attempt(tasks[index])))
                if result is _NOT_DONE:
                    return

        for worker in self._workers:
            Thread(target=feed, args=(worker,), daemon=True).start()
        try:
            for _ in tasks:
                own = next(_taken_from(waiting), None) if finished.empty() else None
                index, result = finished.get() if own is None else (own, _NOT_DONE)
                yield index, tasks[index]() if result is _NOT_DONE else result
        finally:
            waiting.clear()


@contextmanager
def working_with(crew: Crew) -> Iterator[None]:
    """Give the block's fits to the crew, whose workers end with the block."""
    token = current_crew.set(crew)
    try:
        yield
    finally:
        current_crew.reset(token)
        crew.stop()


class _Worker:
    """A process that runs this module. It ends with its first error, or when its parent does."""

    def __init__(self, warm_up: Task) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],  # -P: import nothing from the user's folder.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD,
        )
        self._talking = Lock()
        self.warming = Thread(target=self.attempt, args=(warm_up,), daemon=True)
        self.warming.start()

    def attempt(self, task: Task) -> Any:
        with self._talking, suppress(Exception):
            _send(task, cast(IO[bytes], self._process.stdin))
            return pickle.load(cast(IO[bytes], self._process.stdout))
        return _NOT_DONE

    def stop(self) -> None:
        self._process.kill()
        with self._talking, suppress(OSError), self._process:
            pass  # Leaving the block closes the pipes and reaps the process.


def _taken_from(waiting: deque[int]) -> Iterator[int]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def _send(value: Any, pipe: IO[bytes]) -> None:
    pipe.write(dumps(value))
    pipe.flush()


def _serve() -> None:
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Nothing that a task prints may land among the results.
    while True:
        _send(pickle.load(sys.stdin.buffer)(), results)


if __name__ == "__main__":
    _serve()
