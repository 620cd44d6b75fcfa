"""The greedy search for a tree's splits, on histograms of a sample of rows and columns.

A histogram has the shape (classes, bins * columns) and is cumulative along the bins, so a cell
holds what its split sends left. Every split of a node is then scored by flat loops, which the
compiler vectorises, and a child's histogram is its parent's less its sibling's.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewrows.deepboost.binning import Codes
from fewrows.numerics.arrays import Floats, Ints
from fewrows.numerics.jit import jit

HistogramCells = NDArray[np.uint32]
"""For each row and searched column, its place in a histogram: bin * columns + column."""

MODULUS = 2**31 - 1
BIN_UNIT = 1 << 16  # The fixed-point unit of the map from fine bins to coarse ones.
_NEGLIGIBLE = 1e-12
_CELL_MASK = (1 << 26) - 1


class GrowthPlan(NamedTuple):
    """What to search. A node splits by Gini gain or, without ``gini``, by the rise in edge."""

    max_depth: int
    gini: bool
    shared_question: bool
    subsample: float
    is_complete: bool  # Every column and threshold is searched, so the cells never change.
    n_thresholds: int


@jit
def _advance(state: int) -> int:
    """Return state * 48271 % MODULUS: Park and Miller's generator, without the division."""
    product = state * 48271
    folded = (product & MODULUS) + (product >> 31)
    return folded - MODULUS if folded >= MODULUS else folded


@jit
def _draw_sample(
    by_column: Codes,
    n_bins: Ints,
    y: Ints,
    gradient: Floats,
    plan: GrowthPlan,
    stream: Ints,
    columns: Ints,
    cells: HistogramCells,
) -> Ints:
    """Return a sample of the rows that carry weight, and fill ``cells`` for them.

    ``columns`` has the rows (column, slope, shift), and its first entries are drawn anew. A
    code's bin is then (code * slope + shift) // BIN_UNIT, which leaves ``plan.n_thresholds``
    evenly spaced cuts at a random phase. ``stream`` holds the state of our own generator:
    handing over one of NumPy's would take longer than growing a small tree.
    """
    state, count, limit = stream[0], 0, int(plan.subsample * MODULUS)
    rows = np.empty(len(y), np.int64)
    for row in range(len(y)):
        if plan.subsample < 1:
            state = _advance(state)
        rows[np.uint64(count)] = row
        count += (state < limit) & (gradient[row, np.uint64(y[row])] > 0)
    width = 0 if plan.is_complete else cells.shape[1]
    for k in range(width):
        state = _advance(state)
        other = k + state % (columns.shape[1] - k)
        columns[0, k], columns[0, other] = columns[0, other], columns[0, k]
        state = _advance(state)
        slope = BIN_UNIT * plan.n_thresholds // (n_bins[columns[0, k]] - 1)
        columns[1, k], columns[2, k] = slope if slope < BIN_UNIT else BIN_UNIT, state % BIN_UNIT
    for k in range(width):
        column, slope, shift = np.uint64(columns[0, k]), columns[1, k], columns[2, k]
        for position in range(count):
            i = np.uint64(rows[position])
            cells[i, k] = (by_column[column, i] * slope + shift) // BIN_UNIT * width + k
    stream[0] = state
    return rows[:count]


@jit
def grow_tree(
    by_column: Codes,
    n_bins: Ints,
    y: Ints,
    gradient: Floats,
    plan: GrowthPlan,
    stream: Ints,
    columns: Ints,
    cells: HistogramCells,
    histograms: Floats,
    nodes: Ints,
) -> int:
    """Write a tree into ``nodes`` as rows of (column, cut, left child) and return their number.

    The right child follows the left, and a leaf's left child is 0.
    """
    rows = _draw_sample(by_column, n_bins, y, gradient, plan, stream, columns, cells)
    width = cells.shape[1]
    spare = np.empty((3, histograms.shape[2]))
    _fill(histograms[0], cells, rows, y, gradient)
    floor = _NEGLIGIBLE * _mass(histograms[0], -1)
    # The node at height h of the stack owns histograms[h].
    stack = np.zeros((plan.max_depth + 1, 4), np.int64)  # node, depth, first row, last row + 1
    stack[0, 3], nodes[0, 2] = len(rows), 0
    top, n_nodes, k, cut = 0, 1, -1, 0
    while top >= 0:
        node, depth, start, stop = stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3]
        is_pair = plan.shared_question and depth == 1
        if not (is_pair and top == 0):
            nodes_scored = histograms[0 if is_pair else top : top + 1]
            k, cut = _best_split(nodes_scored, width, plan.gini, floor, spare)
        if k < 0 or n_nodes + 2 > len(nodes):
            top -= 1
            continue
        last_fine_bin = ((cut + 1) * BIN_UNIT - columns[2, k] - 1) // columns[1, k]
        nodes[node, 0], nodes[node, 1], nodes[node, 2] = columns[0, k], last_fine_bin, n_nodes
        nodes[n_nodes, 2] = nodes[n_nodes + 1, 2] = 0
        n_nodes += 2
        if depth + 1 == plan.max_depth:
            top -= 1
            continue
        middle = start + _partition(rows[start:stop], cells, k, cut * width + k)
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
def _fill(histogram: Floats, cells: HistogramCells, rows: Ints, y: Ints, gradient: Floats) -> None:
    """Sum g[i, c] + g[i, y_i] over the rows, for each class c.

    The second term is the row's weight. It changes no choice of split, and with two classes it
    leaves one entry per row.
    """
    n_classes, size = histogram.shape
    width = np.uint64(cells.shape[1])
    for c in range(n_classes):
        for j in range(size):
            histogram[c, j] = 0.0
    n_paired = len(rows) // 2 * 2 if n_classes == 2 else 0
    for position in range(0, n_paired, 2):  # Two rows at a time halve the loops' overhead.
        a, b = np.uint64(rows[position]), np.uint64(rows[position + 1])
        class_a, class_b = np.uint64(y[a]), np.uint64(y[b])
        vote_a, vote_b = 2 * gradient[a, class_a], 2 * gradient[b, class_b]
        for k in range(width):
            cell_a, cell_b = cells[a, k], cells[b, k]
            histogram[class_a, cell_a] += vote_a
            histogram[class_b, cell_b] += vote_b
    for position in range(n_paired, len(rows)):
        i = np.uint64(rows[position])
        for c in range(n_classes):
            vote = gradient[i, c] + gradient[i, np.uint64(y[i])]
            for k in range(width):
                histogram[c, cells[i, k]] += vote
    for c in range(n_classes):
        for first in range(0, size - cells.shape[1], cells.shape[1]):
            below, above = histogram[c, first:], histogram[c, first + cells.shape[1] :]
            for k in range(width):
                above[k] += below[k]


@jit
def _mass(histogram: Floats, cell: int) -> float:
    total = 0.0
    for c in range(len(histogram)):
        total += histogram[c, cell]
    return total


@jit
def _best_split(
    histograms: Floats, width: int, gini: bool, floor: float, spare: Floats
) -> tuple[int, int]:
    """Return the best column and cut for nodes that are to share them; column -1 if none gains."""
    n_nodes, n_classes, size = histograms.shape
    gains, best = spare[0], 0
    if gini and n_classes == 2:
        best = _best_binary_gini(histograms[0], floor)
    else:
        for j in range(size):
            gains[j] = 0.0
        for node in range(n_nodes):
            if gini:
                _gini_gains(histograms[node], floor, gains, spare[1])
            else:
                _add_edge_gains(histograms[node], gains, spare[1], spare[2])
        for j in range(size):
            key = _key(gains[j], j)
            best = key if key > best else best
    if best <= _key(floor, 0):
        return -1, 0
    first = last = _CELL_MASK - (best & _CELL_MASK)
    while last + width < size:  # Cut in the middle of a gap that holds no row.
        entering = 0.0
        for node in range(n_nodes):
            entering += _mass(histograms[node], last + width) - _mass(histograms[node], first)
        if entering > floor:
            break
        last += width
    return first % width, (first // width + last // width) // 2


@jit
def _key(gain: float, cell: int) -> int:
    """Pack a gain and its cell into an integer that is greatest for the first of the best cells.

    Non-negative floats sort as their bits do, and a maximum of integers is vectorised where a
    search for a position is not. Rounding the gain lets cells tie despite rounding errors.
    """
    bits = np.float64(gain).view(np.int64) + _CELL_MASK // 2
    return (bits | _CELL_MASK) - cell  # type: ignore[return-value]


@jit
def _best_binary_gini(histogram: Floats, floor: float) -> int:
    """Return the best key of ``_gini_gains`` for two classes, in a single pass."""
    total, best = _mass(histogram, -1), 0
    if total > floor:
        share = histogram[0, -1] / total
        for j in range(histogram.shape[1]):
            left = histogram[0, j] + histogram[1, j]
            excess = histogram[0, j] - share * left
            key = _key(2 * total * excess**2 / (abs(left * (total - left)) + floor * total), j)
            best = key if key > best else best
    return best


@jit
def _gini_gains(histogram: Floats, floor: float, gains: Floats, left: Floats) -> None:
    """Compute Σ_c L_c²/L + R_c²/R - T_c²/T as T Σ_c (L_c - L T_c/T)² / (L R), into zeros."""
    n_classes, size = histogram.shape
    total = _mass(histogram, -1)
    if total <= floor:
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
def _partition(rows: Ints, cells: HistogramCells, k: int, last_cell: int) -> int:
    """Move the rows that go left to the front, without a branch, and return their number."""
    right, n_left = np.empty(len(rows), np.int64), 0
    for position in range(len(rows)):
        row = rows[position]
        rows[np.uint64(n_left)] = right[np.uint64(position - n_left)] = row
        n_left += cells[np.uint64(row), np.uint64(k)] <= last_cell
    for position in range(len(rows) - n_left):
        rows[np.uint64(n_left + position)] = right[position]
    return n_left
