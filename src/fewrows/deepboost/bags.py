"""Merging duplicate rows, assigning folds, and fitting bags that each leave one fold out."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.folds import assign_folds
from fewrows.deepboost.binning import Bins, Codes, bin_columns
from fewrows.deepboost.search import HypothesisSearch
from fewrows.deepboost.settings import BoostSettings

_MOST_COPIES = 100


class Bag(NamedTuple):
    """One run of a solver. Round 0 is the starting point."""

    alphas: Floats
    steps: list[tuple[int, int, float]]  # round, slot, change in alpha
    objective: list[float]


class MergedRows(NamedTuple):
    """Rows with the same bins and target become one weighted row, in sorted order.

    Sampling then draws the same rows however the table is ordered, and whether a row is
    repeated or weighted.
    """

    bins: Bins | None  # Of the merged rows; monomials use none.
    first: Ints  # For each merged row, the first input row in it.
    of_row: Ints  # For each input row, its merged row.


class DealtRows(NamedTuple):
    """Each input row's merged row, weight and fold. Duplicates may be in different folds."""

    merged: Ints
    weights: Floats
    fold: Ints


def merge_rows(X: Floats, y: Ints | Floats, weights: Floats, settings: BoostSettings) -> MergedRows:
    bins = None if settings.base == "monomials" else bin_columns(X, weights, settings.max_bins)
    cells: Floats | Codes = X if bins is None else bins.codes
    table = np.hstack([np.ascontiguousarray(part).view(np.uint8) for part in (cells, y[:, None])])
    keys = table.view(np.dtype((np.void, table.shape[1]))).ravel()
    _, first, of_row = np.unique(keys, return_index=True, return_inverse=True)
    if bins is not None:
        bins = bins._replace(codes=bins.codes[first])
    return MergedRows(bins, first, of_row)


def deal_rows(
    merged: Ints, weights: Floats, strata: Ints, groups: Ints | None, n_folds: int, seed: int
) -> DealtRows:
    """Assign the input rows to folds at random; with no folds, every row trains.

    Assigning merged rows would hold out all the positives among identical inputs while their
    negatives train, which biases the held-out scores.
    """
    folds = np.full(len(merged), -1)
    if n_folds:
        order = np.argsort(merged, kind="stable")
        units = None if groups is None else groups[order]
        folds[order] = assign_folds(strata[order], n_folds, units, seed)
    return DealtRows(merged, weights, folds)


def as_copies(merged: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """List a merged row of total weight W as k = min(W, 100) rows of weight W / k, if W is whole.

    Calibration folds can then split the copies, as they would had the rows been repeated.
    """
    if (weights % 1).any():
        return merged, weights
    totals = np.bincount(merged, weights)
    counts = np.minimum(totals, _MOST_COPIES).astype(np.int64)
    return np.repeat(np.arange(len(counts)), counts), np.repeat(totals / counts, counts)


def fit_bags(
    search: HypothesisSearch, solve: Callable[[Floats], Bag], folds: DealtRows, seeds: list[int]
) -> tuple[list[Bag], Floats]:
    """Return a bag for each seed, and each row's mean scores from the bags that left it out.

    ``solve`` fits a bag to the merged rows' weights. In the result, steps name a hypothesis by its
    index in the fitted ensemble, not by its slot.
    """
    totals = np.zeros((len(folds.fold), search.settings.n_classes))
    bags, counts = [], np.zeros((len(totals), 1))
    for number, seed in enumerate(seeds):
        held_out = folds.fold == number % max(1, folds.fold.max() + 1)
        search.start_bag(seed)
        bag = solve(np.bincount(folds.merged, folds.weights * ~held_out).astype(np.float64))
        names = search.ensemble_index.tolist()
        bags.append(bag._replace(steps=[(t, names[slot], size) for t, slot, size in bag.steps]))
        if held_out.any():
            totals[held_out] += search.scores(bag.alphas, folds.merged[held_out])
            counts[held_out] += 1
    return bags, totals / np.maximum(counts, 1)


def all_steps(bags: list[Bag]) -> tuple[Ints, Ints, Floats]:
    """Return every step's round, hypothesis and size."""
    rounds, hypotheses, sizes = np.array([s for bag in bags for s in bag.steps]).reshape(-1, 3).T
    return rounds.astype(np.int64), hypotheses.astype(np.int64), sizes.copy()


def mean_objective(bags: list[Bag]) -> Floats:
    """Average over the bags; one that stopped early stays at its last value."""
    objectives = [bag.objective for bag in bags]
    length = max(map(len, objectives))
    return np.mean([values + values[-1:] * (length - len(values)) for values in objectives], axis=0)
