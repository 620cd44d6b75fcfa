"""From a grown tree to a hypothesis: its labels and its best pruning, judged on all the rows."""

import numpy as np
from numpy.typing import NDArray

from fewrows.deepboost.binning import Codes
from fewrows.numerics.arrays import Floats, Ints
from fewrows.numerics.jit import jit

Votes = NDArray[np.uint16]
"""The class that a hypothesis names for each row."""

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
    """Prune a tree to maximise edge - penalties[size], and return its root and its size.

    Its splits are written from ``splits[first_split]`` on, as rows of (column, cut, left, right,
    rise in edge), with the nodes numbered as in ``Trees``.
    """
    n_rows, n_classes = gradient.shape
    leaves = _route(nodes, n_nodes, by_column)
    sums = np.zeros((n_nodes, n_classes))
    for i in range(n_rows):
        sums[leaves[i], 0] += gradient[i, 0]  # Unrolled, for the common case of two classes.
        sums[leaves[i], 1] += gradient[i, 1]
        for c in range(2, n_classes):
            sums[leaves[i], c] += gradient[i, c]
    labels, edges = _label(nodes, sums)
    _prune(nodes, edges, penalties)
    names, size = labels.copy(), 0
    for node in range(n_nodes):
        if nodes[node, 2] > 0:
            names[node] = n_classes + first_split + size
            size += 1
    for node in range(n_nodes):
        left = nodes[node, 2]
        if left > 0:
            split = splits[names[node] - n_classes]
            split[0], split[1] = nodes[node, 0], nodes[node, 1]
            split[2], split[3] = names[left], names[left + 1]
            split[4] = edges[left] + edges[left + 1] - edges[node]
        elif left < 0:
            labels[-left] = labels[1 - left] = labels[node]
    for i in range(n_rows):
        votes[i] = labels[leaves[i]]
    return names[0], size


@jit
def _route(nodes: Ints, n_nodes: int, by_column: Codes) -> NDArray[np.uint32]:
    """Return each row's leaf. A split looks at every row, in a loop that is vectorised."""
    leaves = np.zeros(by_column.shape[1], np.uint32)
    for node in range(n_nodes):
        if nodes[node, 2]:
            here, left = np.uint32(node), np.uint32(nodes[node, 2])
            column, cut = np.uint64(nodes[node, 0]), np.uint8(nodes[node, 1])
            for i in range(len(leaves)):
                child = np.uint32(left + (by_column[column, i] > cut))
                leaves[i] = child if leaves[i] == here else leaves[i]
    return leaves


@jit
def _label(nodes: Ints, sums: Floats) -> tuple[Ints, Floats]:
    """Return the class that each node would name as a leaf, and the edge it would earn."""
    n_nodes, n_classes = sums.shape
    labels, edges = np.empty(n_nodes, np.int64), np.empty(n_nodes)
    for node in range(n_nodes - 1, -1, -1):
        left, best = nodes[node, 2], 0
        for c in range(n_classes):
            if left:
                sums[node, c] = sums[left, c] + sums[left + 1, c]
            if sums[node, c] > sums[node, best]:
                best = c
        labels[node], edges[node] = best, sums[node, best]
    return labels, edges


@jit
def _prune(nodes: Ints, edges: Floats, penalties: Floats) -> None:
    """Negate the left child of every split that the best pruning drops.

    The penalty is concave in the size, so the best pruning lies on the weakest-link path: the
    trees met by cutting, again and again, the branch that earns least per split.
    """
    n_nodes = len(edges)
    cut_at = np.zeros(n_nodes, np.int64)  # The step of the path at which a split goes.
    earned, sizes = np.empty(n_nodes), np.empty(n_nodes, np.int64)
    best_step, best_value, step = 0, -np.inf, 0
    while True:
        weakest, least = -1, np.inf
        for node in range(n_nodes - 1, -1, -1):
            left = nodes[node, 2]
            earned[node], sizes[node] = edges[node], 0
            if left and not cut_at[node]:
                earned[node] = earned[left] + earned[left + 1]
                sizes[node] = 1 + sizes[left] + sizes[left + 1]
                rate = (earned[node] - edges[node]) / sizes[node]
                if rate <= least:
                    weakest, least = node, rate
        value = earned[0] - penalties[sizes[0]]
        if value >= best_value - _TIE * abs(earned[0]):
            best_step, best_value = step, value
        if weakest < 0:
            break
        step += 1
        cut_at[weakest] = step
        for node in range(weakest, n_nodes):
            left = nodes[node, 2]
            if left and cut_at[node] == step:
                for child in range(left, left + 2):
                    cut_at[child] = cut_at[child] if cut_at[child] else step
    for node in range(n_nodes):
        if 0 < cut_at[node] <= best_step:
            nodes[node, 2] = -nodes[node, 2]
