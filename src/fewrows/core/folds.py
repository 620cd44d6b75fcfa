"""Stratified folds that accept rare classes and keep groups whole."""

import numpy as np

from fewrows.core.arrays import Ints


def assign_folds(y: Ints, n_folds: int, groups: Ints | None, seed: int) -> Ints:
    """Return each row's fold, numbered from 0; no fold is empty.

    There are fewer than ``n_folds`` folds if there are fewer rows or groups. A class found in
    two or more groups is spread over folds where the groups allow it. Pass a constant ``y``
    for folds without strata.
    """
    rng = np.random.default_rng(seed)
    if groups is not None:
        return _assign_groups(y, n_folds, np.unique(groups, return_inverse=True)[1], rng)
    # Classes are dealt in order of first appearance, so that renaming them changes nothing.
    _, first_row, codes = np.unique(y, return_index=True, return_inverse=True)
    order = np.lexsort((rng.permutation(len(y)), first_row[codes]))
    folds = np.empty(len(y), dtype=np.int64)
    folds[order] = np.arange(len(y)) % n_folds
    return folds


def tuning_groups(y: Ints, groups: Ints) -> Ints:
    """Return the groups, but ungroup the rows of any class that occurs in only one group.

    Held out whole, such a class would only be scored by fits that never saw it, and tuning on
    those scores would teach the model never to predict it.
    """
    confined = count_by_class(y, groups)[y] == 1
    split = np.where(confined, groups.max() + 1 + np.arange(len(y)), groups)
    return np.unique(split, return_inverse=True)[1]


def count_by_class(y: Ints, sets: Ints) -> Ints:
    """Return in how many of the numbered sets of rows each class occurs."""
    n_sets = sets.max() + 1
    return np.bincount(np.unique(y * n_sets + sets) // n_sets)


def _assign_groups(y: Ints, n_folds: int, groups: Ints, rng: np.random.Generator) -> Ints:
    """Give each group, in random order, to the fold that holds least of its classes."""
    shares = np.zeros((groups.max() + 1, y.max() + 1))
    np.add.at(shares, (groups, y), 1.0 / np.bincount(y)[y])
    held = np.zeros((min(n_folds, len(shares)), shares.shape[1]))
    fold_of_group = np.empty(len(shares), dtype=np.int64)
    for group in rng.permutation(len(shares)):
        fold = np.lexsort((held.sum(axis=1), held @ shares[group]))[0]
        held[fold] += shares[group]
        fold_of_group[group] = fold
    return fold_of_group[groups]
