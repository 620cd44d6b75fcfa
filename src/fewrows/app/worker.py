"""The process in which studies run, so that whatever happens to one leaves the app alive."""

import multiprocessing
import signal
import sys
import traceback
import warnings
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from fewrows.core.errors import InputError, explaining_want_of_memory
from fewrows.study.observer import Observer, Progress
from fewrows.study.options import BasePlan


class Job(NamedTuple):
    """The files are named from within the folder, so the report's command works there."""

    folder: Path
    plan: BasePlan
    table: str
    model_file: str


class Step(NamedTuple):
    title: str
    done: int = 0
    total: int = 0


class Results(NamedTuple):
    """All but the manuscript has been written."""

    notes: list[str]


class Ending(NamedTuple):
    problem: str | None


class _Reporter(Observer):
    def __init__(self, pipe: Any) -> None:
        self._pipe = pipe
        self.collected: list[str] = []

    @contextmanager
    def step(self, title: str) -> Iterator[Progress]:
        self._pipe.send(Step(title))
        yield lambda done, total: self._pipe.send(Step(title, done, total))

    def notes(self, texts: Iterable[str]) -> None:
        self.collected += texts

    def compiling(self) -> None:
        self._pipe.send(Step("Preparing the learners for this computer, which happens once"))


def work(pipe: Any) -> None:
    """Answer each `Job` with `Step`s, any `Results` and an `Ending`. None asks it to be ready."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the app, which then ends this.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        _answer(pipe)
    finally:
        for child in multiprocessing.active_children():  # joblib's would idle for five minutes.
            child.terminate()


def _answer(pipe: Any) -> None:
    from fewrows.study.jobs import rehearsals

    waiting = list(rehearsals())
    with suppress(EOFError, ConnectionError):  # The app has ended.
        while True:
            while waiting and not pipe.poll():
                with warnings.catch_warnings(action="ignore"):
                    waiting.pop(0)()
            if (job := pipe.recv()) is not None:
                _run(job, pipe)
            elif not waiting:  # joblib lets its workers go after five idle minutes.
                waiting = [next(rehearsals())]


def _run(job: Job, pipe: Any) -> None:
    from fewrows.study.jobs import run_into

    reporter, problem = _Reporter(pipe), None
    try:
        with chdir(job.folder), explaining_want_of_memory():
            add_manuscript = run_into(job.folder, job.plan, job.table, job.model_file, reporter)
        pipe.send(Results(reporter.collected))
        add_manuscript()
    except (InputError, OSError) as error:
        problem = str(error)
    except Exception as error:
        traceback.print_exc()
        problem = f"The study failed through a fault in fewrows ({error!r})."
    pipe.send(Ending(problem))
