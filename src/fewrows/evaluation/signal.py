"""Is there a signal? One test of the columns and one of the predictions, which share the 5%.

The first is nearly as powerful as a regression's own test, but sees only trends. The second sees
whatever the model found, such as a curve or an interaction.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
import scipy  # scipy.stats loads on first use, which spares `predict` the wait.
from scipy.special import stdtr

from fewrows.core.arrays import Floats, Ints
from fewrows.evaluation.folds import FoldPlan
from fewrows.evaluation.permutation import shuffled_rows, shuffling_scheme
from fewrows.evaluation.result import SignificanceTest
from fewrows.evaluation.scoring import sampling_of

N_SHUFFLES = 1_999
_FEWEST_SHUFFLES = 199
_MOST_PRODUCTS = 4e9  # Multiplications over all the shuffles: about a second's work.
_COST_OF_SHUFFLING = 100  # One shuffle costs as much as testing this many columns.
_MOST_COMPONENTS = 500
_SHARE_OF_COLUMNS = 0.8  # The columns' share of the significance level (weighted Bonferroni).
_MOST_ALIKE = 0.9  # The greatest correlation within groups that the weights allow for.
_BATCH_CELLS = 2_000_000


def signal_test(
    held_out: Floats, plan: FoldPlan, X: Floats | None = None, seed: int = 0
) -> SignificanceTest:
    """Test that the outcome owes nothing to the encoded columns ``X``.

    Without them, test only that it owes nothing to the predictions, as a validation asks.
    """
    of_predictions = _test_predictions(held_out, plan.within_centres)
    if X is None:
        return SignificanceTest("covariance test of the predictions", of_predictions)
    of_columns = _test_columns(X, plan, np.random.default_rng(seed))
    p_value = min(of_columns / _SHARE_OF_COLUMNS, of_predictions / (1 - _SHARE_OF_COLUMNS), 1.0)
    name = "permutation test of the predictors with a covariance test of the held-out predictions"
    return SignificanceTest(name, p_value)


def _test_predictions(held_out: Floats, plan: FoldPlan) -> float:
    """Return the one-sided p-value of the covariance of outcome and prediction within folds."""
    rows = np.flatnonzero(plan.assessed)
    observed = plan.outcome.contrasts(plan.y[rows])
    products = np.zeros(len(rows))
    for predictions, folds in zip(held_out[:, rows], plan.blocks[:, rows], strict=True):
        predicted = plan.outcome.predicted_contrasts(predictions)
        if np.ptp(centred := _centred(predicted, folds)) > 1e-12 * np.abs(predicted).max():
            products += (centred * _centred(observed, folds)).sum(axis=1)
    sampling = sampling_of(plan, rows)
    # Uncentred, as under the null hypothesis, which keeps the test safe with few groups.
    variance = sampling.variance(products) * (1 + plan.instability)
    return (
        float(stdtr(sampling.n_units - 1, -products.sum() / np.sqrt(variance))) if variance else 1.0
    )


def _test_columns(X: Floats, plan: FoldPlan, rng: np.random.Generator) -> float:
    """Return the p-value of the columns' score statistics among those of shuffled outcomes.

    Shuffling within groups would mistake each subject's own drift for a signal, so there the
    signs of whole groups are also flipped, and the larger p-value counts.
    """
    scores, is_mixed = plan.outcome.contrasts(plan.y), shuffling_scheme(plan) == "within groups"
    X, scores = X[:, np.ptp(X, axis=0) > 0], scores - scores.mean(axis=0)
    if plan.has_centres:
        X, scores = _centred(X, plan.units), _centred(scores, plan.units)
    elif is_mixed:
        X, scores = _decorrelated(X, scores, plan.units)
    if not (X.any() and scores.any()):
        return 1.0
    schemes = [lambda count: scores[shuffled_rows(plan, rng, count)]]
    if is_mixed and not plan.has_centres:
        schemes.append(lambda count: scores * _signs(rng, count, plan.units))
    return max(_p_value(_statistics(X), scores, scheme, X.shape[1]) for scheme in schemes)


def _statistics(X: Floats) -> Callable[[Floats], Floats]:
    """Return what maps outcomes (shuffles, rows, k) to their statistics (shuffles, 2 or 3).

    They are the sum of the columns' squared correlations, for many small effects; the largest, for
    one; and the regression's R², for columns that mask each other, as a spectrum's do. In a wide
    table that regression is on the leading principal components.
    """
    X = X - X.mean(axis=0)
    X = X / np.maximum(np.linalg.norm(X, axis=0), np.finfo(np.float64).tiny)
    bases = []
    if min(X.shape) <= _MOST_COMPONENTS:
        components = scipy.linalg.orth(X, rcond=1e-8)
        bases.append(components[:, : len(X) // 4] if 2 * X.shape[1] > len(X) else components)

    def statistics(outcomes: Floats) -> Floats:
        outcomes = outcomes - outcomes.mean(axis=1, keepdims=True)
        each, *joint = ((np.tensordot(outcomes, B, (1, 0)) ** 2).sum(axis=1) for B in (X, *bases))
        found = [each.sum(axis=1), each.max(axis=1), *(part.sum(axis=1) for part in joint)]
        return (found / np.maximum((outcomes**2).sum(axis=(1, 2)), 1e-12)).T

    return statistics


def _p_value(
    statistics: Callable[[Floats], Floats],
    scores: Floats,
    shuffle: Callable[[int], Floats],
    n_columns: int,
) -> float:
    """Rank the harmonic mean of the statistics' own p-values among those of the same shuffles."""
    batch = max(_BATCH_CELLS // (scores.shape[1] * max(len(scores), n_columns)), 1)
    affordable = int(_MOST_PRODUCTS / (scores.size * (n_columns + _COST_OF_SHUFFLING)))
    total = min(max(affordable, _FEWEST_SHUFFLES), N_SHUFFLES)
    counts = np.diff([*range(0, total, batch), total])
    found = np.vstack([statistics(scores[None]), *(statistics(shuffle(c)) for c in counts)])
    surprise = (1 / scipy.stats.rankdata(-found.round(12), "max", axis=0)).sum(axis=1)
    return float(np.mean(surprise >= surprise[0]))


def _decorrelated(X: Floats, scores: Floats, units: Ints) -> tuple[Floats, Floats]:
    """Take out part of each group's mean, as a random intercept would.

    The part is 1 - √((1 - ρ) / (1 + (m - 1) ρ)), for m rows whose outcomes have correlation ρ.
    """
    sizes = np.bincount(units)
    within = (_centred(scores, units) ** 2).sum() / (len(units) - len(sizes))
    rho = np.clip(1 - within / scores.var(axis=0).sum(), 0.0, _MOST_ALIKE)
    kept = np.sqrt((1 - rho) / (1 + (sizes[units, None] - 1) * rho))
    X = X - X.mean(axis=0)
    return tuple(kept * A + (1 - kept) * _centred(A, units) for A in (X, scores))


def _centred(values: Floats, sets: Ints) -> Floats:
    return values - pd.DataFrame(values).groupby(sets).transform("mean").to_numpy()


def _signs(rng: np.random.Generator, count: int, units: Ints) -> Floats:
    return 2.0 * rng.integers(2, size=(count, units.max() + 1, 1))[:, units] - 1
