"""The learners that can join the blend, and fitting them side by side."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

from fewrows.auto.screening import noise_columns
from fewrows.deepboost.classifier import DeepBoostClassifier
from fewrows.mixtures.classifier_cv import MixtureOfExpertsClassifierCV
from fewrows.numerics.arrays import Floats, Ints
from fewrows.numerics.parameters import check_option
from fewrows.numerics.validation import draw_seeds
from fewrows.vmatrix.classifier_cv import VMatrixClassifierCV

Member = DeepBoostClassifier | VMatrixClassifierCV | MixtureOfExpertsClassifierCV

_LEARNERS: dict[str, Callable[..., Member]] = {
    "deepboost": partial(DeepBoostClassifier, n_folds=10),
    "vmatrix": VMatrixClassifierCV,
    "mixture": MixtureOfExpertsClassifierCV,
}


def check_members(members: str | Sequence[str]) -> list[str]:
    """Return the names once each, in a fixed order."""
    names = [members] if isinstance(members, str) or not np.iterable(members) else list(members)
    if not names:
        raise ValueError(f"members is empty; choose from {', '.join(map(repr, _LEARNERS))}.")
    for name in names:
        check_option("each of members", name, _LEARNERS)
    return [name for name in _LEARNERS if name in names]


def columns_to_hide(names: list[str], X: Floats, y: Ints, groups: Ints | None) -> Ints:
    """Return the columns to keep from every member but DeepBoost, the blend's way back to them."""
    if groups is not None or "deepboost" not in names or len(names) == 1:
        return np.empty(0, np.int64)  # The test behind the screen needs independent rows.
    return noise_columns(X, y)


def fit_members(
    names: list[str],
    X: Floats,
    y: Ints,
    groups: Ints | None,
    hidden: Ints,
    random_state: Any,
    n_jobs: int | None,
) -> dict[str, Member]:
    """Fit each learner at its defaults. Its seed does not depend on which others take part."""
    seeds = dict(zip(_LEARNERS, draw_seeds(random_state, len(_LEARNERS)), strict=True))
    # A learner ignores for good a column that was constant in training.
    screened = X.copy()
    screened[:, hidden] = 0.0
    with _thread_pools().limit(limits=1):
        fitted = Parallel(n_jobs, prefer="threads")(
            delayed(_LEARNERS[name](random_state=seeds[name]).fit)(
                X if name == "deepboost" else screened, y, groups=groups
            )
            for name in names
        )
    return dict(zip(names, fitted, strict=True))


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding the loaded libraries takes as long as a small fit, so it is done once."""
    return ThreadpoolController()
