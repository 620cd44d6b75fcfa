"""From rows to a fitted ensemble: run the bags, average them and attach probabilities."""

import numpy as np

from fewrows.deepboost.binning import Codes, bin_columns
from fewrows.deepboost.boosting import Bag, boost
from fewrows.deepboost.ensemble import Ensemble
from fewrows.deepboost.hinge import generate_columns
from fewrows.deepboost.link import Link
from fewrows.deepboost.monomial_search import MonomialSearch
from fewrows.deepboost.search import Search
from fewrows.deepboost.settings import Settings
from fewrows.deepboost.tree_search import TreeSearch
from fewrows.numerics.arrays import Floats, Ints
from fewrows.numerics.calibration import Calibration, fit_calibration
from fewrows.numerics.folds import assign_folds

_CALIBRATION_FOLDS = 3


def fit_ensemble(
    X: Floats, y: Ints, weights: Floats, groups: Ints | None, settings: Settings, seeds: list[int]
) -> Ensemble:
    """Fit one bag per seed. Weights are positive, and count rows unless their mean is under 1."""
    n_rows = max(float(weights.sum()), float(len(y)))
    search, weights, groups = _prepare(
        X, y, weights * (n_rows / weights.sum()), groups if settings.needs_calibration else None,
        settings, n_rows,
    )  # fmt: skip
    steps, objectives = [], []
    for seed in seeds:
        bag = fit_bag(search, weights, n_rows, seed)
        table = np.array(bag.steps).reshape(-1, 3)
        table[:, 1] = search.names[table[:, 1].astype(np.int64)]
        steps.append(table)
        objectives.append(bag.objective)
    hypotheses = search.record()
    link: Link | Calibration
    if settings.needs_calibration:
        link = _calibrate(search, weights, n_rows, groups, seeds)
    else:
        link = Link(2.0 if settings.loss == "exponential" else 1.0, _has_shifted_link(settings))
    step_round, step_hypothesis, step_size = np.concatenate(steps).T
    return Ensemble(
        base=settings.base,
        hypotheses=hypotheses,
        max_size=len(search.penalties_by_size) - 1,
        n_bags=len(seeds),
        step_round=step_round.astype(np.int64),
        step_hypothesis=step_hypothesis.astype(np.int64),
        step_size=step_size.copy(),
        objective=_mean_objective(objectives),
        class_shares=np.bincount(search.y, weights) / weights.sum(),
        link=link,
    )


def fit_bag(search: Search, weights: Floats, n_rows: float, seed: int) -> Bag:
    """Run one bag. Rows of zero weight are held out, and ``search.scores`` then scores them."""
    search.start_bag(seed)
    if search.settings.loss == "hinge":
        return generate_columns(search, weights)
    return boost(search, weights, n_rows)


def _has_shifted_link(settings: Settings) -> bool:
    return settings.loss == "logistic" and settings.margin_offset


def _prepare(
    X: Floats, y: Ints, weights: Floats, groups: Ints | None, settings: Settings, n_rows: float
) -> tuple[Search, Floats, Ints | None]:
    """Return a search over the distinct rows, with their weights and groups."""
    search: Search
    if settings.base == "monomials":
        rows, merged = _merge_repeats(X, y, weights, groups)
        search = MonomialSearch(settings, X[rows], y[rows], merged, n_rows)
    else:
        bins = bin_columns(X, weights, settings.max_bins)
        rows, merged = _merge_repeats(bins.codes, y, weights, groups)
        bins = bins._replace(codes=bins.codes[rows])
        search = TreeSearch(settings, bins, y[rows], n_rows, X.shape[1])
    return search, merged, None if groups is None else groups[rows]


def _merge_repeats(
    cells: Floats | Codes, y: Ints, weights: Floats, groups: Ints | None
) -> tuple[Ints, Floats]:
    """Return the distinct rows, in an order of their own, and the total weight of each.

    Sampling then draws the same rows however the table is ordered, and whether a row is
    repeated or weighted.
    """
    parts = [cells, y[:, None]] + ([] if groups is None else [groups[:, None]])
    table = np.hstack([np.ascontiguousarray(part).view(np.uint8) for part in parts])
    keys = table.view(np.dtype((np.void, table.shape[1]))).ravel()
    _, rows, merged = np.unique(keys, return_index=True, return_inverse=True)
    return rows, np.bincount(merged, weights).astype(np.float64)


def _mean_objective(objectives: list[list[float]]) -> Floats:
    """Average over the bags; one that stopped early stays at its last value."""
    length = max(map(len, objectives))
    return np.mean([values + values[-1:] * (length - len(values)) for values in objectives], axis=0)


def _calibrate(
    search: Search, weights: Floats, n_rows: float, groups: Ints | None, seeds: list[int]
) -> Calibration:
    """Fit probabilities to the scores of extra bags, each of which holds one fold out."""
    folds = assign_folds(search.y, _CALIBRATION_FOLDS, groups, seeds[0])
    if not folds.any():  # A single group cannot be held out.
        folds = assign_folds(search.y, _CALIBRATION_FOLDS, None, seeds[0])
    scores = np.zeros((len(folds), search.settings.n_classes))
    seeds = seeds[: -(-len(seeds) // _CALIBRATION_FOLDS)]
    for fold in range(folds.max() + 1):
        held_out = folds == fold
        for seed in seeds:
            bag = fit_bag(search, weights * ~held_out, n_rows, seed)
            scores[held_out] += search.scores(bag.alphas)[held_out] / len(seeds)
    return fit_calibration(scores, search.y, weights, prior_slope=1.5, slope_spread=1.5)
