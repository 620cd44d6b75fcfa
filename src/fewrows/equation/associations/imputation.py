"""Multiple imputation by chained equations, with predictive mean matching."""

import numpy as np
import scipy

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.equation.associations.predictors import Predictor, standardised, terms_of
from fewrows.equation.associations.regressions import Hazards, Regression
from fewrows.numerics.survival import nelson_aalen
from fewrows.outcomes.censoring import follow_up_of

_FEWEST, _MOST = 5, 20
_BURN_IN, _SPACING = 6, 2  # Rounds of the one chain: before the first table, and between tables.
_DONORS = 5
_RIDGE = 1e-3


def impute(
    predictors: list[Predictor], centres: Floats, regression: Regression, seed: int
) -> list[Floats]:
    """Return the terms, completed once for each percent of rows with a gap, or as they are."""
    X, columns = np.hstack([p.X for p in predictors]), terms_of(predictors)
    gaps = [(terms, rows) for terms in columns if (rows := np.isnan(X[:, terms[0]])).any()]
    if not gaps:
        return [X]
    count = int(np.clip(np.ceil(100 * np.isnan(X).any(axis=1).mean()), _FEWEST, _MOST))
    rng, tables = np.random.default_rng(seed), []
    Z = np.column_stack([np.nan_to_num(X), centres, _outcome_terms(regression), np.ones(len(X))])
    gram = Z.T @ Z
    for round_ in range(-_BURN_IN, _SPACING * (count - 1) + 1):
        for terms, missing in gaps:
            Z[np.ix_(missing, terms)] = _draw(Z, gram, terms, missing, rng)
            gram[terms] = Z[:, terms].T @ Z
            gram[:, terms] = gram[terms].T
        if round_ >= 0 and round_ % _SPACING == 0:
            tables.append(Z[:, : X.shape[1]].copy())
    return tables


def _outcome_terms(regression: Regression) -> Floats:
    """Times enter by their events and their cumulative hazard (White and Royston, 2009).

    We add the hazard's logarithm, without which strong effects come out too weak.
    """
    if isinstance(regression, Hazards):
        time, event, competing = follow_up = follow_up_of(regression.y)
        hazard = nelson_aalen(follow_up)(time)
        logs = np.log(hazard + 1 / len(time))
        return np.column_stack([hazard, logs, event, event * logs, competing, competing * logs])
    return standardised(regression.signals)[0]


def _draw(Z: Floats, gram: Floats, terms: Ints, missing: Bools, rng: np.random.Generator) -> Floats:
    """Give each missing cell the value of one of the rows that a regression finds most like it.

    The donors are predicted by least squares, and the missing cells by a draw from its posterior
    (van Buuren, 2018, algorithm 3.3). A category's levels are predicted together.
    """
    others, gaps = np.delete(np.arange(len(gram)), terms), Z[missing]
    seen = gram - gaps.T @ gaps
    root = np.linalg.cholesky(seen[others][:, others] + _RIDGE * np.eye(len(others)))
    rotated = scipy.linalg.solve_triangular(root, seen[others][:, terms], lower=True)
    squares = np.maximum(seen[terms, terms] - np.sum(rotated**2, axis=0), 0.0)
    spread = np.sqrt(squares / rng.chisquare(max(len(Z) - len(gaps) - len(others), 1)))
    both = np.hstack([rotated, rotated + spread * rng.normal(size=rotated.shape)])
    slopes = np.zeros((len(gram), both.shape[1]))
    slopes[others] = scipy.linalg.solve_triangular(root.T, both)
    (fitted, drawn), donors = np.hsplit(Z @ slopes, 2), np.flatnonzero(~missing)
    # Rows that are alike in every other column tie. A little noise lets all of them be drawn.
    fitted, drawn = (v + 1e-6 * rng.normal(size=v.shape) for v in (fitted[donors], drawn[missing]))
    count = min(_DONORS, len(donors))
    nearest = scipy.spatial.KDTree(fitted).query(drawn, range(1, count + 1))[1]
    picked = nearest[np.arange(len(gaps)), rng.integers(count, size=len(gaps))]
    return Z[np.ix_(donors[picked], terms)]
