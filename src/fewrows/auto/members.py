"""A learner's place in a blend, and fitting a table of them side by side."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

from fewrows.auto.screening import noise_columns
from fewrows.numerics.arrays import Floats, Ints
from fewrows.numerics.parameters import check_option
from fewrows.numerics.validation import draw_seeds


@dataclass(frozen=True)
class Member:
    """One row of an outcome's table of members."""

    build: Callable[..., Any]
    """Makes the unfitted learner from ``random_state``."""
    share: float
    """Its weight before any row is seen, relative to the others'."""
    chooses_columns: bool = False
    """Whether it copes with columns of noise, and so is spared the screen."""


@dataclass(frozen=True)
class Training:
    """The encoded rows."""

    X: Floats
    y: Any
    groups: Ints | None


def choose_members(table: Mapping[str, Member], wanted: str | Sequence[str]) -> dict[str, Member]:
    """Return the named rows of the table, in its order."""
    names = [wanted] if isinstance(wanted, str) or not np.iterable(wanted) else list(wanted)
    if not names:
        raise ValueError(f"members is empty; choose from {', '.join(map(repr, table))}.")
    for name in names:
        check_option("each of members", name, table)
    return {name: member for name, member in table.items() if name in names}


def fit_members(
    table: Mapping[str, Member],
    wanted: str | Sequence[str],
    data: Training,
    random_state: Any,
    n_jobs: int | None,
) -> tuple[dict[str, Any], Ints]:
    """Return the fitted learners by name, and the columns that the screen hid.

    A learner's seed does not depend on which others take part.
    """
    members = choose_members(table, wanted)
    seeds = dict(zip(table, draw_seeds(random_state, len(table)), strict=True))
    hidden = _columns_to_hide(members, data)
    # A learner ignores for good a column that was constant in training.
    screened = data.X.copy()
    screened[:, hidden] = 0.0
    with _thread_pools().limit(limits=1):
        fitted = Parallel(n_jobs, prefer="threads")(
            delayed(member.build(random_state=seeds[name]).fit)(
                data.X if member.chooses_columns else screened, data.y, groups=data.groups
            )
            for name, member in members.items()
        )
    return dict(zip(members, fitted, strict=True)), hidden


def _columns_to_hide(members: Mapping[str, Member], data: Training) -> Ints:
    """The test needs independent rows, and the blend a member that leads back to the columns."""
    if data.groups is not None or len({m.chooses_columns for m in members.values()}) < 2:
        return np.empty(0, np.int64)
    return noise_columns(data.X, data.y)


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding the loaded libraries takes as long as a small fit, so it is done once."""
    return ThreadpoolController()
