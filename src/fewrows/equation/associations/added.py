"""Whether some columns add to the others, tested in the unshrunk regression."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from fewrows.core.arrays import Floats, Ints, Labels
from fewrows.equation.associations.fitting import (
    fit_regression,
    independent_terms,
    pool,
    score_tests,
)
from fewrows.equation.associations.imputation import impute
from fewrows.equation.associations.predictors import Predictor, indicators, standardised
from fewrows.equation.associations.regressions import Linear, Regression, regression_of
from fewrows.evaluation.folds import are_centres
from fewrows.evaluation.result import SignificanceTest
from fewrows.outcomes.protocol import Outcome, Targets
from fewrows.table.columns.model import type_table

EVENTS_PER_TERM = 5  # Vittinghoff and McCulloch (2007).
_MAX_TERMS = 300


def added_test(
    outcome: Outcome,
    y: Targets,
    X: Any,
    added: Sequence[str],
    groups: Labels | None = None,
    by: Any = None,
) -> SignificanceTest | None:
    """Test the ``added`` columns of a raw table or, given ``by``, their interaction with that.

    The answer is None if there are too few rows for the terms.
    """
    table, regression = type_table(X)[0], regression_of(outcome, y)
    if table.n_terms > min(len(y) / 2, _MAX_TERMS):
        return None
    predictors = [Predictor.of(table, column) for column in table.schema.used]
    predictors = [p for p in predictors if p.X.size and (p.can_be_imputed or p.name in added)]
    if not any(p.name in added for p in predictors):
        return None
    is_added = np.concatenate([np.full(p.X.shape[1], p.name in added) for p in predictors])
    centres, clusters = allow_for_groups(outcome, y, groups)
    tests = []
    for terms in impute(predictors, centres, regression, seed=0):
        base, new = np.hstack([centres, terms[:, ~is_added]]), terms[:, is_added]
        if by is not None:
            levels = indicators(pd.factorize(np.asarray(by), use_na_sentinel=False)[0])
            products = (new[:, :, None] * levels[:, None]).reshape(len(y), -1)
            base, new = np.hstack([base, new, levels]), standardised(products)[0]
        if (test := _nested_test(regression, base, new, clusters)) is None:
            return None
        tests.append(test)
    return _pooled(tests)


def _pooled(tests: list[tuple[str, float, int]]) -> SignificanceTest:
    """Combine the imputed tables' χ² statistics (Li, Meng, Raghunathan and Rubin, 1991)."""
    (name, p_value, k), m = tests[0], len(tests)
    if m > 1 and k:
        squares = special.chdtri(k, np.maximum([test[1] for test in tests], 1e-300))
        rise = (1 + 1 / m) * np.var(np.sqrt(squares), ddof=1) + 1e-4
        statistic = max(squares.mean() / k - (m + 1) / (m - 1) * rise, 0.0) / (1 + rise)
        p_value = special.fdtrc(k, k ** (-3 / m) * (m - 1) * (1 + 1 / rise) ** 2, statistic)
        name = f"{name} after multiple imputation"
    return SignificanceTest(name, float(p_value))


def allow_for_groups(
    outcome: Outcome, y: Targets, groups: Labels | None
) -> tuple[Floats, Ints | None]:
    """Return the terms of a few centres, or else the clusters that robust errors need."""
    codes = None if groups is None else pd.factorize(groups)[0]
    if codes is not None and are_centres(outcome.strata(y), codes):
        return indicators(codes), None
    return np.empty((len(y), 0)), codes


def _nested_test(
    regression: Regression, base: Floats, new: Floats, clusters: Ints | None
) -> tuple[str, float, int] | None:
    """Return the test's name, its p-value, and how many slopes it is of."""
    both = np.hstack([base, new])
    kept = independent_terms(both)
    tested = np.flatnonzero(kept & (np.arange(len(kept)) >= base.shape[1]))
    if kept.sum() > min(regression.n_events / 1.5, len(both) / 2, _MAX_TERMS):
        return None
    if not (k := len(tested) * regression.n_slopes):  # The other columns determine them.
        return "likelihood-ratio test", 1.0, k
    if clusters is None and isinstance(regression, Linear):
        full = fit_regression(regression, both)
        return "F test", pool([full], full.slopes_of(tested)[None]).p_value, k
    without = fit_regression(regression, base, clusters)
    if clusters is None and regression.n_events >= EVENTS_PER_TERM * kept.sum():
        gain = fit_regression(regression, both).at.log_likelihood - without.at.log_likelihood
        p_value = special.chdtrc(k, max(2 * gain, 0.0))
        return "likelihood-ratio test", p_value, k
    # With few events for each term the likelihood ratio is too large, and the score test is not.
    (p_value,) = score_tests(without, [new])
    name = "score test" if clusters is None else "robust score test"
    return None if np.isnan(p_value) else (name, p_value, k)
