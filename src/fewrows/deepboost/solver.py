"""From rows to a fitted ensemble: run the bags, average them and attach probabilities."""

from functools import partial
from itertools import cycle, islice

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.training import TrainingRows
from fewrows.core.weights import as_counts, count_rows
from fewrows.deepboost.bags import (
    DealtRows,
    all_steps,
    as_copies,
    deal_rows,
    fit_bags,
    mean_objective,
    merge_rows,
)
from fewrows.deepboost.boosting import boost
from fewrows.deepboost.ensemble import Ensemble, ValuedEnsemble
from fewrows.deepboost.hinge import generate_columns
from fewrows.deepboost.least_squares import boost_numbers
from fewrows.deepboost.link import Link
from fewrows.deepboost.monomial_search import MonomialSearch
from fewrows.deepboost.search import HypothesisSearch
from fewrows.deepboost.settings import BoostSettings
from fewrows.deepboost.tree_search import TreeSearch, ValuedTreeSearch
from fewrows.numerics.calibration import Calibration, fit_calibration

_CALIBRATION_FOLDS = 3
_NO_SHARE = 1e-300  # For a class of zero weight, whose logarithm must be finite.

_calibrate = partial(fit_calibration, prior_slope=1.5, slope_spread=1.5)


def fit_ensemble(rows: TrainingRows[Ints], settings: BoostSettings, seeds: list[int]) -> Ensemble:
    """Fit a classifier or a ranker, with one bag per seed, to rows of positive weight."""
    weights, n_rows = as_counts(rows.weights), count_rows(rows.weights)
    bins, first, of_row = merge_rows(rows.X, rows.y, weights, settings)
    y, groups = rows.y[first], rows.tuning_groups
    search: HypothesisSearch
    if bins is None:
        merged_weights = np.bincount(of_row, weights).astype(np.float64)
        search = MonomialSearch(settings, rows.X[first], merged_weights, n_rows)
    else:
        search = TreeSearch(settings, bins, n_rows, rows.X.shape[1])
    solver = generate_columns if settings.loss == "hinge" else partial(boost, n_rows=n_rows)
    run = partial(fit_bags, search, partial(solver, search, y))
    folds = deal_rows(of_row, weights, rows.y, groups, settings.n_folds, seeds[0])
    bags, held_out = run(folds, seeds)
    hypotheses, (step_round, step_hypothesis, step_size) = search.record(), all_steps(bags)
    if settings.needs_calibration and not settings.n_folds:
        merged, shares = as_copies(of_row, weights) if groups is None else (of_row, weights)
        folds = deal_rows(merged, shares, y[merged], groups, _CALIBRATION_FOLDS, seeds[0])
        _, held_out = run(folds, list(islice(cycle(seeds), max(len(seeds), _CALIBRATION_FOLDS))))
    link, cv_proba = _fit_link(settings, held_out, y[folds.merged], folds)
    # A ranker has two classes of leaf, low and high, however many grades there are.
    totals = np.bincount(np.minimum(rows.y, settings.n_classes - 1), weights, settings.n_classes)
    return Ensemble(
        base=settings.base,
        hypotheses=hypotheses,
        max_size=len(search.penalties_by_size) - 1,
        n_bags=len(seeds),
        step_round=step_round,
        step_hypothesis=step_hypothesis,
        step_size=step_size,
        objective=mean_objective(bags),
        class_shares=np.maximum(totals / weights.sum(), _NO_SHARE),
        link=link,
        cv_proba=cv_proba,
    )


def fit_valued_ensemble(
    rows: TrainingRows[Floats], settings: BoostSettings, seeds: list[int]
) -> ValuedEnsemble:
    """Fit a regressor, with one bag per seed, to rows of positive weight."""
    weights, n_rows = as_counts(rows.weights), count_rows(rows.weights)
    bins, first, of_row = merge_rows(rows.X, rows.y, weights, settings)
    assert bins is not None
    search = ValuedTreeSearch(settings, bins, n_rows, rows.X.shape[1])
    folds = deal_rows(of_row, weights, rows.strata, rows.tuning_groups, settings.n_folds, seeds[0])
    boost = partial(boost_numbers, search, rows.X[first], rows.y[first])
    bags, held_out = fit_bags(search, boost, folds, seeds)
    _, step_hypothesis, step_size = all_steps(bags)
    return ValuedEnsemble(
        hypotheses=search.record(),
        leaf_values=search.leaf_values(),
        alphas=np.bincount(step_hypothesis, step_size, search.n_kept) / len(seeds),
        objective=mean_objective(bags),
        cv_predictions=held_out[: len(held_out) if settings.n_folds else 0, 0].copy(),
    )


def _fit_link(
    settings: BoostSettings, held_out: Floats, y: Ints, folds: DealtRows
) -> tuple[Link | Calibration, Floats]:
    """Return the loss's own link, or else a calibration; and any held-out probabilities."""
    cv_scores = held_out if settings.n_folds else held_out[:0]
    if not settings.needs_calibration:
        is_shifted = settings.loss == "logistic" and settings.margin_offset
        link = Link(2.0 if settings.loss == "exponential" else 1.0, is_shifted)
        return link, np.exp(link.log_proba(cv_scores))
    cv_proba = np.empty_like(cv_scores)
    for fold in np.unique(folds.fold) if settings.n_folds else ():
        own = folds.fold == fold  # A fold's labels must not calibrate its own probabilities.
        calibration = _calibrate(held_out[~own], y[~own], folds.weights[~own])
        cv_proba[own] = np.exp(calibration.log_proba(held_out[own]))
    return _calibrate(held_out, y, folds.weights), cv_proba
