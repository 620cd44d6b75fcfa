"""From a grown tree to a hypothesis: its leaves and its best pruning, judged on all the rows."""

import math

import numpy as np
from numpy.typing import NDArray

from fewrows.core.arrays import Floats, Ints
from fewrows.core.jit import jit, subroutine
from fewrows.deepboost.binning import Codes

Votes = NDArray[np.uint16]
"""The label of the leaf that each row reaches: a class, or the leaf's number in its tree."""

Leaves = NDArray[np.uint32]

_TIE = 1e-12


@jit
def finish_tree(
    nodes: Ints,
    n_nodes: int,
    by_column: Codes,
    gradient: Floats,
    penalties: Floats,
    splits: Floats,
    first_split: int,
    votes: Votes,
) -> tuple[int, int]:
    """Prune a tree of classes to maximise edge - penalties[size]; return its root and its size.

    Its splits are written from ``splits[first_split]`` on, as rows of (column, cut, left, right,
    rise in edge), with the nodes numbered as in ``Trees``.
    """
    n_classes = gradient.shape[1]
    leaves, sums = np.empty(len(votes), np.uint32), np.empty((n_nodes, n_classes))
    reals, counts = np.empty((2, n_nodes)), np.empty((3, n_nodes), np.int64)
    edges, labels = reals[0], counts[0]
    _sum_by_node(nodes, by_column, gradient, leaves, sums)
    for node in range(n_nodes):
        best = 0
        for c in range(1, n_classes):
            best = c if sums[node, c] > sums[node, best] else best
        labels[node], edges[node] = best, sums[node, best]
    _prune(nodes, edges, penalties, False, reals[1], counts[1], counts[2])
    size = _write_splits(nodes, labels, edges, splits, first_split, n_classes)
    _vote(nodes, labels, leaves, votes)
    return labels[0], size


@jit
def finish_valued_tree(
    nodes: Ints,
    n_nodes: int,
    by_column: Codes,
    moments: Floats,
    penalties: Floats,
    splits: Floats,
    first_split: int,
    votes: Votes,
    values: Floats,
    ridge: float,
) -> tuple[int, int]:
    """As ``finish_tree``, for leaves that hold numbers, which are written into ``values``.

    ``moments`` holds each row's gradient and share. With G and W their sums in a leaf, the values
    of greatest edge under Σ (W + ridge) v² = 1 are v ∝ G / (W + ridge), and that edge is
    √Σ G² / (W + ridge).
    """
    leaves, sums = np.empty(len(votes), np.uint32), np.empty((n_nodes, 2))
    reals, counts = np.empty((2, n_nodes)), np.empty((3, n_nodes), np.int64)
    worth, labels = reals[0], counts[0]
    _sum_by_node(nodes, by_column, moments, leaves, sums)
    for node in range(n_nodes):
        worth[node] = sums[node, 0] * sums[node, 0] / (sums[node, 1] + ridge)
    edge = _prune(nodes, worth, penalties, True, reals[1], counts[1], counts[2])
    scale, n_leaves = 1 / edge if edge > 0 else 0.0, 0
    labels[0] = 0
    for node in range(n_nodes):
        left, worth[node] = nodes[node, 2], scale * worth[node]
        if left:
            labels[abs(left)] = labels[abs(left) + 1] = -(left < 0)  # -1 marks pruned nodes.
        if left <= 0 and labels[node] == 0:
            labels[node], values[n_leaves] = (
                n_leaves,
                scale * sums[node, 0] / (sums[node, 1] + ridge),
            )
            n_leaves += 1
    size = _write_splits(nodes, labels, worth, splits, first_split, len(values))
    _vote(nodes, labels, leaves, votes)
    return labels[0], size


@subroutine
def _sum_by_node(
    nodes: Ints, by_column: Codes, amounts: Floats, leaves: Leaves, sums: Floats
) -> None:
    """Find each row's leaf, and sum ``amounts`` (rows, k) into ``sums`` (nodes, k)."""
    n_nodes, width = sums.shape
    for i in range(len(leaves)):
        leaves[i] = 0
    for node in range(n_nodes):
        for c in range(width):
            sums[node, c] = 0.0
        if nodes[node, 2]:
            here, left = np.uint32(node), np.uint32(nodes[node, 2])
            codes, cut = by_column[nodes[node, 0]], np.uint8(nodes[node, 1])
            for i in range(len(leaves)):  # Visiting all rows lets the compiler vectorise this.
                child = np.uint32(left + (codes[i] > cut))
                leaves[i] = child if leaves[i] == here else leaves[i]
    for i in range(len(leaves)):
        sums[leaves[i], 0] += amounts[i, 0]  # Unrolled for two columns, the common case.
        sums[leaves[i], 1] += amounts[i, 1]
        for c in range(2, width):
            sums[leaves[i], c] += amounts[i, c]
    for node in range(n_nodes - 1, -1, -1):
        left = nodes[node, 2]
        for c in range(width if left else 0):
            sums[node, c] = sums[left, c] + sums[left + 1, c]


@subroutine
def _prune(
    nodes: Ints,
    worth: Floats,
    penalties: Floats,
    is_squared: bool,
    earned: Floats,
    sizes: Ints,
    cut_at: Ints,
) -> float:
    """Negate the left child of every split that the best pruning drops, and return its edge.

    The edge is the sum of the leaves' ``worth``, or its root if ``is_squared``. The penalty is
    concave in the size, so the best pruning lies on the weakest-link path: the trees met by
    cutting, again and again, the branch that earns least per split. ``cut_at`` notes the step of
    that path at which a split goes; it and the two arrays before it are working memory.
    """
    n_nodes = len(worth)
    for node in range(n_nodes):
        cut_at[node] = 0
    best_step, best_value, best_edge, step = 0, -np.inf, 0.0, 0
    while True:
        weakest, least = -1, np.inf
        for node in range(n_nodes - 1, -1, -1):
            left = nodes[node, 2]
            earned[node], sizes[node] = worth[node], 0
            if left and not cut_at[node]:
                earned[node] = earned[left] + earned[left + 1]
                sizes[node] = 1 + sizes[left] + sizes[left + 1]
                rate = (earned[node] - worth[node]) / sizes[node]
                if rate <= least:
                    weakest, least = node, rate
        edge = math.sqrt(earned[0]) if is_squared else earned[0]
        if edge - penalties[sizes[0]] >= best_value - _TIE * abs(edge):
            best_step, best_value, best_edge = step, edge - penalties[sizes[0]], edge
        if weakest < 0 or (least > 0 and edge - penalties[0] < best_value):
            break
        step += 1
        cut_at[weakest] = step
        for node in range(weakest, n_nodes):
            left = nodes[node, 2]
            if left and cut_at[node] == step:
                cut_at[left], cut_at[left + 1] = cut_at[left] or step, cut_at[left + 1] or step
    for node in range(n_nodes):
        if 0 < cut_at[node] <= best_step:
            nodes[node, 2] = -nodes[node, 2]
    return best_edge


@subroutine
def _write_splits(
    nodes: Ints, labels: Ints, worth: Floats, splits: Floats, first_split: int, n_labels: int
) -> int:
    """Store the splits that are kept, label them as ``Trees`` does, and return their number."""
    size = 0
    for node in range(len(labels)):
        if nodes[node, 2] > 0:
            labels[node] = n_labels + first_split + size
            size += 1
    for node in range(len(labels)):
        left = nodes[node, 2]
        if left > 0:
            split = splits[labels[node] - n_labels]
            split[0], split[1] = nodes[node, 0], nodes[node, 1]
            split[2], split[3] = labels[left], labels[left + 1]
            split[4] = worth[left] + worth[left + 1] - worth[node]
    return size


@subroutine
def _vote(nodes: Ints, labels: Ints, leaves: Leaves, votes: Votes) -> None:
    """Give each row the label of its leaf or, where that was pruned, of the leaf above it."""
    for node in range(len(labels)):
        left = nodes[node, 2]
        if left < 0:
            labels[-left] = labels[1 - left] = labels[node]
    for i in range(len(votes)):
        votes[i] = labels[leaves[i]]
