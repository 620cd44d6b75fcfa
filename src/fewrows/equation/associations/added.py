"""Whether some columns add to the others, tested in the unshrunk regression."""

from collections.abc import Sequence
from typing import Any, NamedTuple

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
from fewrows.equation.associations.predictors import indicators, standardised
from fewrows.equation.associations.regressions import Linear, Regression, regression_of
from fewrows.evaluation.folds import are_centres
from fewrows.outcomes.protocol import Outcome, Targets
from fewrows.table.columns.encoding import fit_encoding
from fewrows.table.columns.model import type_table

EVENTS_PER_TERM = 5  # Vittinghoff and McCulloch (2007).
_MAX_TERMS = 300


class SignificanceTest(NamedTuple):
    name: str
    p_value: float


def added_test(
    outcome: Outcome,
    y: Targets,
    X: Any,
    added: Sequence[str],
    groups: Labels | None = None,
    by: Any = None,
) -> SignificanceTest | None:
    """Test the ``added`` columns of a raw table or, given ``by``, their interaction with that.

    Gaps are filled and flagged as for the models, whose comparison this tests. The answer is None
    if there are too few rows for the terms.
    """
    (schema, values), _ = type_table(X)
    encoding, regression = fit_encoding(schema, values), regression_of(outcome, y)
    if len(encoding.source) > min(len(y), 2 * _MAX_TERMS):
        return None
    terms = standardised(encoding(values))[0]
    is_added = np.isin(encoding.source, [schema.names.index(name) for name in added])
    centres, clusters = allow_for_groups(outcome, y, groups)
    base, new = np.hstack([centres, terms[:, ~is_added]]), terms[:, is_added]
    if by is not None:
        levels = indicators(pd.factorize(np.asarray(by), use_na_sentinel=False)[0])
        products = (new[:, :, None] * levels[:, None]).reshape(len(y), -1)
        base, new = np.hstack([base, new, levels]), standardised(products)[0]
    return _nested_test(regression, base, new, clusters)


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
) -> SignificanceTest | None:
    both = np.hstack([base, new])
    kept = independent_terms(both)
    tested = np.flatnonzero(kept & (np.arange(len(kept)) >= base.shape[1]))
    if kept.sum() > min(regression.n_events / 1.5, len(both) / 2, _MAX_TERMS):
        return None
    if not len(tested):  # The other columns determine them.
        return SignificanceTest("likelihood-ratio test", 1.0)
    if clusters is None and isinstance(regression, Linear):
        full = fit_regression(regression, both)
        return SignificanceTest("F test", float(pool([full], full.slopes_of(tested)[None]).p_value))
    without = fit_regression(regression, base, clusters)
    if clusters is None and regression.n_events >= EVENTS_PER_TERM * kept.sum():
        gain = fit_regression(regression, both).at.log_likelihood - without.at.log_likelihood
        p_value = special.chdtrc(len(tested) * regression.n_slopes, max(2 * gain, 0.0))
        return SignificanceTest("likelihood-ratio test", float(p_value))
    # With few events for each term the likelihood ratio is too large, and the score test is not.
    (p_value,) = score_tests(without, [new])
    name = "score test" if clusters is None else "robust score test"
    return None if np.isnan(p_value) else SignificanceTest(name, float(p_value))
