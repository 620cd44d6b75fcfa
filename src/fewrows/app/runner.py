"""Handing studies to the worker process, one at a time, and following their progress."""

import multiprocessing
from collections import deque
from contextlib import suppress
from threading import Condition, Thread

from fewrows.app.shelf import MODEL_COPY, Entry
from fewrows.app.worker import Ending, Job, Step, work
from fewrows.study.options import BasePlan

_CANCELLED = "You cancelled this study. Nothing is lost: run it again when you are ready."
_INTERRUPTED = "The app was closed before this study finished. Nothing is lost: run it again."
_CRASHED = "The system stopped this study, most likely for want of memory. Nothing is lost."
_SECONDS_TO_STOP, _SECONDS_FOR_MANUSCRIPT = 3, 60


class Runner:
    def __init__(self) -> None:
        self._changed = Condition()
        self._waiting: deque[tuple[Entry, BasePlan] | None] = deque()
        self._steps: dict[str, Step] = {}
        """Of each study that runs or waits."""
        self._running: str | None = None
        self._stopped_for: str | None = None
        self._is_closed = False
        self._start_worker()
        self._thread = Thread(target=self._hand_out, daemon=True)
        self._thread.start()

    def get_ready(self) -> None:
        """Have the worker import and compile while the user is still choosing."""
        with self._changed:
            self._waiting.append(None)
            self._changed.notify_all()

    def submit(self, entry: Entry, plan: BasePlan) -> None:
        with self._changed:
            if entry.name not in self._steps:
                # Recorded in advance, in case the app is killed. A run that ends replaces it.
                entry.changed(problem=_INTERRUPTED)
                self._steps[entry.name] = Step("Waiting for an earlier study")
                self._waiting.append((entry, plan))
                self._changed.notify_all()

    def step_of(self, entry: Entry) -> Step | None:
        """Return None unless the study runs or waits."""
        return self._steps.get(entry.name)

    def is_at(self, entry: Entry) -> bool:
        """Whether the worker is still at the study, whose manuscript comes after its results."""
        return entry.name == self._running

    def wait_for(self, entry: Entry) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self.is_at(entry))

    def cancel(self, entry: Entry) -> None:
        """Return once nothing more is written to the study's folder. A finished one stays whole."""
        with self._changed:
            if self.is_at(entry):
                if self.step_of(entry):
                    self._stop_worker(_CANCELLED)
                self.wait_for(entry)
            elif self._steps.pop(entry.name, None):
                self._waiting = deque(j for j in self._waiting if j and j[0].name != entry.name)
                entry.changed(problem=_CANCELLED)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            if self._running not in self._steps:  # A finished study gets its manuscript.
                self._changed.wait_for(lambda: self._running is None, _SECONDS_FOR_MANUSCRIPT)
            self._stop_worker(_INTERRUPTED)
            self._changed.notify_all()
        self._thread.join()

    def _start_worker(self) -> None:
        context = multiprocessing.get_context("spawn")  # Forking a threaded server is unsafe.
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=work, args=(theirs,))
        self._process.start()
        self._stopped_for = None
        theirs.close()

    def _stop_worker(self, reason: str) -> None:
        self._stopped_for = reason
        self._process.terminate()
        self._process.join(_SECONDS_TO_STOP)
        self._process.kill()
        self._process.join()

    def _hand_out(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._is_closed)
                if self._is_closed:
                    return
                if not self._process.is_alive():
                    self._start_worker()
                if (job := self._waiting.popleft()) is None:
                    with suppress(OSError):
                        self._pipe.send(None)
                    continue
                entry, plan = job
                self._running, self._steps[entry.name] = entry.name, Step("Getting ready")
            with suppress(OSError):  # The folder may have been removed by hand.
                entry.changed(problem=self._follow(entry, plan).problem)
            with self._changed:
                self._running = None
                self._steps.pop(entry.name, None)
                self._changed.notify_all()

    def _follow(self, entry: Entry, plan: BasePlan) -> Ending:
        with suppress(EOFError, OSError):
            self._pipe.send(Job(entry.folder, plan, str(entry.record.table), MODEL_COPY))
            while not isinstance(message := self._pipe.recv(), Ending):
                if isinstance(message, Step):
                    self._steps[entry.name] = message
                else:
                    entry.changed(notes=message.notes)
                    del self._steps[entry.name]
            return message
        return Ending(self._why_stopped())

    def _why_stopped(self) -> str:
        with self._changed:
            self._stop_worker(self._stopped_for or _CRASHED)
            self.get_ready()  # A new worker starts at once.
            return str(self._stopped_for)
