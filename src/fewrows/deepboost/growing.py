"""The greedy search for a tree's splits, on histograms of a sample of rows and columns.

A histogram has the shape (classes, bins * columns) and is cumulative along the bins, so a cell
holds what its split sends left. Every split of a node is then scored by flat loops, which the
compiler vectorises, and a child's histogram is its parent's less its sibling's.
"""

from typing import NamedTuple

import numpy as np

from fewrows.deepboost.binning import Codes
from fewrows.numerics.arrays import Floats, Ints
from fewrows.numerics.jit import jit

MODULUS = 2**31 - 1
_ONE = 1 << 16  # The fixed-point unit of the map from fine bins to coarse ones.
_NEGLIGIBLE = 1e-12
_TIE = 1e-9


class Plan(NamedTuple):
    """What to search. A node splits by Gini gain or, without ``gini``, by the rise in edge."""

    max_depth: int
    gini: bool
    shared_question: bool
    subsample: float
    n_columns: int
    n_thresholds: int


@jit
def draw_sample(
    codes: Codes,
    n_bins: Ints,
    y: Ints,
    gradient: Floats,
    plan: Plan,
    stream: Ints,
    columns: Ints,
    cells: Codes,
) -> Ints:
    """Return a sample of the rows that carry weight, and fill ``cells`` for them.

    ``columns`` has the rows (column, slope, shift), and its first ``plan.n_columns`` entries are
    drawn anew. ``cells`` gets (code * slope + shift) // _ONE, which leaves ``plan.n_thresholds``
    evenly spaced cuts at a random phase. ``stream`` holds the state of a Lehmer generator:
    handing over one of NumPy's would take longer than growing a small tree.
    """
    state, count = stream[0], 0
    rows = np.empty(len(y), np.int64)
    for row in range(len(y)):
        state = state * 48271 % MODULUS
        rows[count] = row
        count += (state < plan.subsample * MODULUS) & (gradient[row, y[row]] > 0)
    width = cells.shape[1]
    for k in range(width):
        state = state * 48271 % MODULUS
        other = k + state % (columns.shape[1] - k)
        columns[0, k], columns[0, other] = columns[0, other], columns[0, k]
        state = state * 48271 % MODULUS
        slope = _ONE * plan.n_thresholds // (n_bins[columns[0, k]] - 1)
        columns[1, k], columns[2, k] = slope if slope < _ONE else _ONE, state % _ONE
    for k in range(width):
        column, slope, shift = np.uint64(columns[0, k]), columns[1, k], columns[2, k]
        for position in range(count):
            i = np.uint64(rows[position])
            cells[i, k] = (codes[i, column] * slope + shift) >> 16
    stream[0] = state
    return rows[:count]


@jit
def grow_tree(
    codes: Codes,
    n_bins: Ints,
    y: Ints,
    gradient: Floats,
    plan: Plan,
    stream: Ints,
    columns: Ints,
    cells: Codes,
    histograms: Floats,
    nodes: Ints,
) -> int:
    """Write a tree into ``nodes`` as rows of (column, cut, left child) and return their number.

    The right child follows the left, and a leaf's left child is 0. A ``cells`` without columns
    means that every column and threshold is searched.
    """
    rows = draw_sample(codes, n_bins, y, gradient, plan, stream, columns, cells)
    cells = cells if cells.shape[1] else codes
    width = plan.n_columns
    gains, spare = np.empty(histograms.shape[2]), np.empty((2, histograms.shape[2]))
    _fill(histograms[0], cells, rows, y, gradient)
    floor = _NEGLIGIBLE * _mass(histograms[0])
    # The node at height h of the stack owns histograms[h].
    stack = np.zeros((plan.max_depth + 1, 4), np.int64)  # node, depth, first row, last row + 1
    stack[0, 3], nodes[0, 2] = len(rows), 0
    top, n_nodes, k, cut = 0, 1, -1, 0
    while top >= 0:
        node, depth, start, stop = stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3]
        is_pair = plan.shared_question and depth == 1
        if not (is_pair and top == 0):
            nodes_scored = histograms[0 if is_pair else top : top + 1]
            _score_splits(nodes_scored, plan.gini, floor, gains, spare)
            k, cut = _best_split(gains, width, floor)
        if k < 0 or n_nodes + 2 > len(nodes):
            top -= 1
            continue
        last_fine_bin = ((cut + 1) * _ONE - columns[2, k] - 1) // columns[1, k]
        nodes[node, 0], nodes[node, 1], nodes[node, 2] = columns[0, k], last_fine_bin, n_nodes
        nodes[n_nodes, 2] = nodes[n_nodes + 1, 2] = 0
        n_nodes += 2
        if depth + 1 == plan.max_depth:
            top -= 1
            continue
        middle = start + _partition(rows[start:stop], cells, k, cut)
        small = int(middle - start > stop - middle)
        for side in range(2):
            entry = stack[top + (side == small)]
            entry[0], entry[1] = n_nodes - 2 + side, depth + 1
            entry[2], entry[3] = (middle, stop) if side else (start, middle)
        top += 1
        _fill(histograms[top], cells, rows[stack[top, 2] : stack[top, 3]], y, gradient)
        for c in range(histograms.shape[1]):
            for j in range(histograms.shape[2]):
                histograms[top - 1, c, j] -= histograms[top, c, j]
    return n_nodes


@jit
def _fill(histogram: Floats, cells: Codes, rows: Ints, y: Ints, gradient: Floats) -> None:
    """Sum g[i, c] + g[i, y_i] over the rows, for each class c.

    The second term is the row's weight. It changes no choice of split, and with two classes it
    leaves one entry per row.
    """
    n_classes, size = histogram.shape
    width = np.uint64(cells.shape[1])
    for c in range(n_classes):
        for j in range(size):
            histogram[c, j] = 0.0
    for position in range(len(rows)):
        i = np.uint64(rows[position])
        own = np.uint64(y[i])
        weight = gradient[i, own]
        if n_classes == 2:
            for k in range(width):
                histogram[own, cells[i, k] * width + k] += 2 * weight
            continue
        for c in range(n_classes):
            vote = gradient[i, c] + weight
            for k in range(width):
                histogram[c, cells[i, k] * width + k] += vote
    for j in range(np.uint64(size - cells.shape[1])):
        for c in range(n_classes):
            histogram[c, j + width] += histogram[c, j]


@jit
def _mass(histogram: Floats) -> float:
    total = 0.0
    for c in range(len(histogram)):
        total += histogram[c, -1]
    return total


@jit
def _score_splits(
    histograms: Floats, gini: bool, floor: float, gains: Floats, spare: Floats
) -> None:
    """Write each split's gain, summed over the nodes that are to share it."""
    for j in range(len(gains)):
        gains[j] = 0.0
    for node in range(len(histograms)):
        if gini:
            _gini_gains(histograms[node], floor, gains, spare[0])
        else:
            _add_edge_gains(histograms[node], gains, spare[0], spare[1])


@jit
def _gini_gains(histogram: Floats, floor: float, gains: Floats, left: Floats) -> None:
    """Compute Σ_c L_c²/L + R_c²/R - T_c²/T as T Σ_c (L_c - L T_c/T)² / (L R), into zeros."""
    n_classes, size = histogram.shape
    total = _mass(histogram)
    if total <= floor:
        return
    if n_classes == 2:
        share = histogram[0, -1] / total
        for j in range(size):
            mass = histogram[0, j] + histogram[1, j]
            excess = histogram[0, j] - share * mass
            gains[j] = 2 * total * excess * excess / (abs(mass * (total - mass)) + floor * total)
        return
    for j in range(size):
        left[j] = 0.0
    for c in range(n_classes):
        for j in range(size):
            left[j] += histogram[c, j]
    for c in range(n_classes):
        share = histogram[c, -1] / total
        for j in range(size):
            excess = histogram[c, j] - share * left[j]
            gains[j] += excess * excess
    for j in range(size):
        gains[j] *= total / (abs(left[j] * (total - left[j])) + floor * total)


@jit
def _add_edge_gains(histogram: Floats, gains: Floats, left: Floats, right: Floats) -> None:
    """Add max_c L_c + max_c R_c - max_c T_c."""
    n_classes, size = histogram.shape
    unsplit = 0.0
    for j in range(size):
        left[j] = right[j] = 0.0
    for c in range(n_classes):
        total = histogram[c, -1]
        unsplit = total if total > unsplit else unsplit
        for j in range(size):
            mass = histogram[c, j]
            left[j] = mass if mass > left[j] else left[j]
            right[j] = total - mass if total - mass > right[j] else right[j]
    for j in range(size):
        gains[j] += abs(left[j] + right[j] - unsplit)


@jit
def _best_split(gains: Floats, width: int, floor: float) -> tuple[int, int]:
    """Return the best column and cut, the middle one of a run of equals, or column -1."""
    # Non-negative floats sort as their bits do, and only an integer maximum is vectorised.
    bits, most = gains.view(np.int64), 0
    for j in range(len(bits)):
        most = bits[j] if bits[j] > most else most
    best = np.int64(most).view(np.float64)
    if best <= floor:
        return -1, 0
    good_enough, first = best * (1 - _TIE), len(gains)
    for j in range(len(gains)):
        candidate = j if gains[j] >= good_enough else len(gains)
        first = candidate if candidate < first else first
    last = first
    while last + width < len(gains) and gains[last + width] >= good_enough:
        last += width
    return first % width, (first // width + last // width) // 2


@jit
def _partition(rows: Ints, cells: Codes, k: int, cut: int) -> int:
    """Move the rows that go left to the front, without a branch, and return their number."""
    n_left = np.uint64(0)
    for position in range(len(rows)):
        row = rows[position]
        rows[position], rows[n_left] = rows[n_left], row
        n_left += np.uint64(cells[np.uint64(row), np.uint64(k)] <= cut)
    return int(np.int64(n_left))
