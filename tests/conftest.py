import os
import sys
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

os.environ.setdefault("MPLBACKEND", "Agg")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


class _MissingOracle(ModuleType):
    """Skips only the tests that use it, so that the others in their files still run."""

    def __getattr__(self, name):
        if name.startswith("_") or name == "pytestmark":
            raise AttributeError(name)
        pytest.skip(f"needs {self.__name__}")


if find_spec("cvxpy") is None:
    sys.modules["cvxpy"] = _MissingOracle("cvxpy")


@pytest.fixture(scope="session", autouse=True)
def _one_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def lock(monkeypatch):
    """Make files of some names unmovable, as Windows does while Excel has them open."""

    def lock(*names, after_moves=0):
        replace, moves = os.replace, count()

        def refuse(source, end):
            if next(moves) >= after_moves and {Path(source).name, Path(end).name} & set(names):
                raise PermissionError(13, "Access is denied", str(source), None, str(end))
            replace(source, end)

        monkeypatch.setattr(os, "replace", refuse)

    return lock
