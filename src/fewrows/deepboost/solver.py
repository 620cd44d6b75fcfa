"""From rows to a fitted ensemble: run the bags, average them and attach probabilities."""

from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from fewrows.deepboost.binning import Codes, bin_columns
from fewrows.deepboost.boosting import Bag, boost
from fewrows.deepboost.ensemble import Ensemble
from fewrows.deepboost.hinge import generate_columns
from fewrows.deepboost.link import Link
from fewrows.deepboost.monomial_search import MonomialSearch
from fewrows.deepboost.search import HypothesisSearch
from fewrows.deepboost.settings import BoostSettings
from fewrows.deepboost.tree_search import TreeSearch
from fewrows.numerics.arrays import Bools, Floats, Ints
from fewrows.numerics.calibration import Calibration, fit_calibration
from fewrows.numerics.folds import assign_folds
from fewrows.numerics.weights import as_counts, count_rows

_CALIBRATION_FOLDS = 3
_NO_SHARE = 1e-300  # For a class of zero weight, whose logarithm must be finite.


class _DistinctRows(NamedTuple):
    """The distinct rows, which are all that the solvers see."""

    search: HypothesisSearch
    weights: Floats
    groups: Ints | None
    of_row: Ints
    n_rows: float  # The m of the complexities.


def fit_ensemble(
    X: Floats,
    y: Ints,
    weights: Floats,
    groups: Ints | None,
    settings: BoostSettings,
    seeds: list[int],
) -> Ensemble:
    """Fit one bag per seed. Weights are positive, and count rows unless their mean is under 1."""
    holds_out = settings.needs_calibration or settings.n_folds > 0
    rows = _distinct_rows(X, y, weights, groups if holds_out else None, settings)
    bags, held_out = _fit_bags(rows, settings.n_folds, seeds)
    hypotheses = rows.search.record()
    link = _fit_link(rows, held_out, seeds)
    steps = np.array([step for bag in bags for step in bag.steps])
    step_round, step_hypothesis, step_size = steps.reshape(-1, 3).T
    return Ensemble(
        base=settings.base,
        hypotheses=hypotheses,
        max_size=len(rows.search.penalties_by_size) - 1,
        n_bags=len(seeds),
        step_round=step_round.astype(np.int64),
        step_hypothesis=step_hypothesis.astype(np.int64),
        step_size=step_size.copy(),
        objective=_mean_objective([bag.objective for bag in bags]),
        class_shares=np.maximum(
            np.bincount(y, weights, settings.n_classes) / weights.sum(), _NO_SHARE
        ),
        link=link,
        cv_proba=np.exp(link.log_proba(held_out))[rows.of_row if settings.n_folds else slice(0)],
    )


def _fit_bags(rows: _DistinctRows, n_folds: int, seeds: list[int]) -> tuple[list[Bag], Floats]:
    """Return the bags, which leave out each fold in turn, and each row's mean held-out scores."""
    search = rows.search
    masks = _fold_masks(rows, n_folds, seeds[0])
    totals = np.zeros((len(search.y), search.settings.n_classes))
    bags, counts = [], np.zeros((len(search.y), 1))
    for seed, held_out in zip(seeds, cycle(masks), strict=False):
        search.start_bag(seed)
        weights = rows.weights * ~held_out
        if search.settings.loss == "hinge":
            bag = generate_columns(search, weights)
        else:
            bag = boost(search, weights, rows.n_rows)
        names = search.names.tolist()
        bags.append(bag._replace(steps=[(t, names[slot], size) for t, slot, size in bag.steps]))
        if n_folds:
            totals[held_out] += search.scores(bag.alphas, np.flatnonzero(held_out))
            counts[held_out] += 1
    return bags, totals / np.maximum(counts, 1)


def _fold_masks(rows: _DistinctRows, n_folds: int, seed: int) -> Bools:
    y = rows.search.y
    if not n_folds:
        return np.zeros((1, len(y)), bool)
    folds = assign_folds(y, n_folds, rows.groups, seed)
    return folds == np.arange(folds.max() + 1)[:, None]


def _fit_link(rows: _DistinctRows, held_out: Floats, seeds: list[int]) -> Link | Calibration:
    """Return the loss's own link or, if it has none, a calibration on held-out scores."""
    settings = rows.search.settings
    if not settings.needs_calibration:
        is_shifted = settings.loss == "logistic" and settings.margin_offset
        return Link(2.0 if settings.loss == "exponential" else 1.0, is_shifted)
    if not settings.n_folds:
        extra_seeds = list(islice(cycle(seeds), max(len(seeds), _CALIBRATION_FOLDS)))
        _, held_out = _fit_bags(rows, _CALIBRATION_FOLDS, extra_seeds)
    return fit_calibration(held_out, rows.search.y, rows.weights, prior_slope=1.5, slope_spread=1.5)


def _distinct_rows(
    X: Floats, y: Ints, weights: Floats, groups: Ints | None, settings: BoostSettings
) -> _DistinctRows:
    n_rows, weights = count_rows(weights), as_counts(weights)
    bins = None if settings.base == "monomials" else bin_columns(X, weights, settings.max_bins)
    first, of_row = _find_repeats(X if bins is None else bins.codes, y, groups)
    merged = np.bincount(of_row, weights).astype(np.float64)
    search: HypothesisSearch
    if bins is None:
        search = MonomialSearch(settings, X[first], y[first], merged, n_rows)
    else:
        bins = bins._replace(codes=bins.codes[first])
        search = TreeSearch(settings, bins, y[first], n_rows, X.shape[1])
    return _DistinctRows(search, merged, None if groups is None else groups[first], of_row, n_rows)


def _find_repeats(cells: Floats | Codes, y: Ints, groups: Ints | None) -> tuple[Ints, Ints]:
    """Return the distinct rows, in an order of their own, and each row's place among them.

    Sampling then draws the same rows however the table is ordered, and whether a row is
    repeated or weighted.
    """
    parts = [cells, y[:, None]] + ([] if groups is None else [groups[:, None]])
    table = np.hstack([np.ascontiguousarray(part).view(np.uint8) for part in parts])
    keys = table.view(np.dtype((np.void, table.shape[1]))).ravel()
    _, first, of_row = np.unique(keys, return_index=True, return_inverse=True)
    return first, of_row


def _mean_objective(objectives: list[list[float]]) -> Floats:
    """Average over the bags; one that stopped early stays at its last value."""
    length = max(map(len, objectives))
    return np.mean([values + values[-1:] * (length - len(values)) for values in objectives], axis=0)
