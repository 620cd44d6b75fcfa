"""Checks of the estimators' parameters, and what they turn into."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from fewrows.core.arrays import Floats, Ints
from fewrows.core.folds import assign_folds
from fewrows.core.parameters import check_count, check_option, check_positive
from fewrows.mixtures.kernels import MAX_DEGREE, KernelChoice
from fewrows.mixtures.model import Descent


def check_grid(name: str, values: Any) -> list[Any]:
    """Return the values to try, of which a lone value is a list of one."""
    grid = list(values) if np.iterable(values) and not isinstance(values, str) else [values]
    if not grid:
        raise ValueError(f"{name} must hold at least one value.")
    return grid


def choose_kernel(kernel: Any, gamma: Any, degree: Any, max_rank: Any) -> KernelChoice | None:
    if not callable(kernel):
        check_option("kernel", kernel, (None, "rbf", "poly", "precomputed"))
    choice = KernelChoice(
        kernel,
        check_positive("gamma", gamma),
        check_count("degree", degree, most=MAX_DEGREE),
        check_count("max_rank", max_rank),
    )
    return None if kernel is None else choice


def warn_unless_converged(descents: tuple[Descent, ...], max_iter: int) -> None:
    if not all(descent.converged for descent in descents):
        warnings.warn(
            f"The objective was still falling after max_iter={max_iter} steps. "
            "Raise max_iter or tol, or strengthen the penalty.",
            ConvergenceWarning,
            stacklevel=2,
        )


def make_splits(
    cv: Any, strata: Ints, weights: Floats, groups: Ints | None, seed: int
) -> list[tuple[Ints, Ints]]:
    """Return (training rows, held-out rows) for every split that leaves rows to train on."""
    if isinstance(cv, Integral):
        folds = assign_folds(strata, check_count("cv", cv, least=2), groups, seed)
        splits = [(folds != k, folds == k) for k in np.unique(folds)]
    else:
        from sklearn.model_selection import check_cv  # Slow to import, and predicting needs none.

        splits = list(check_cv(cv, strata, classifier=True).split(strata[:, None], strata, groups))
    if not splits:
        raise ValueError("cv holds no splits.")
    if groups is not None and any(np.isin(groups[a], groups[b]).any() for a, b in splits):
        raise ValueError("cv divides a group. Give a number of folds, or a splitter for groups.")
    rows = np.arange(len(strata))
    return [(rows[train], rows[test]) for train, test in splits if weights[train].any()]
