"""How a running study tells its way in what it is doing."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from fewrows.core.errors import InputError
from fewrows.core.wording import warn
from fewrows.study.options import BasePlan, as_keywords

Progress = Callable[[int, int], object]


class Observer:
    """Shows nothing. The command line, the app and Python each show what suits them."""

    def step(self, title: str) -> AbstractContextManager[Progress]:
        """Wrap a step of the work, which may call what this yields as ``(done, total)``."""
        return nullcontext(lambda done, total: None)

    def reading(self, table: object) -> AbstractContextManager[object]:
        """Wrap the one step that is often too short to mention."""
        return self.step("Reading the table")

    def notes(self, texts: Iterable[str]) -> None:
        """Pass on what the user should know."""

    def compiling(self) -> None:
        """Say why a first run is slow."""


@contextmanager
def from_python(plan_type: type[BasePlan]) -> Iterator[Observer]:
    """Yield an observer whose notes are warnings, and spell each option as its keyword."""

    class Warner(Observer):
        def notes(self, texts: Iterable[str]) -> None:
            warn(as_keywords(text, plan_type) for text in texts)

    try:
        yield Warner()
    except InputError as error:
        error.args = (as_keywords(str(error), plan_type),)
        raise
