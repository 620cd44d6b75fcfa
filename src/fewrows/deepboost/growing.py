"""The greedy search for a tree's splits, on histograms of a sample of rows and columns.

Row i gives class c the mass gradient[i, c] + weight[i], which is never negative. Masses are
integers that add up to at most 2³⁰, and one 64-bit word holds those of two classes. So sums are
exact, and two classes cost one addition. A number is searched as two classes, "up" and "down":
the Gini gain is then proportional to the fall in squared error.

A histogram has the shape (pairs of classes, bins * columns) and is cumulative along the bins, so
a cell holds what its split sends left. Every split of a node is then scored by flat loops, which
the compiler vectorises, and a child's histogram is its parent's less its sibling's.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewrows.core.arrays import Floats, Ints
from fewrows.core.jit import Fields, jit, subroutine
from fewrows.deepboost.binning import Codes

MODULUS = 2**31 - 1
BIN_UNIT = 1 << 16  # The fixed-point unit of the map from fine bins to coarse ones.
NEVER, EACH_TREE, EACH_NODE = range(3)
_TOTAL_MASS = 2.0**30
_CELL_MASK = 2**32 - 1
_KEY_OF_LEAST_GAIN = int(np.float32(0.5).view(np.int32)) << 32  # A lower gain is only rounding.


class GrowthPlan(NamedTuple):
    """What to search. A node splits by Gini gain or, without ``gini``, by the rise in edge."""

    max_depth: int
    gini: bool
    shared_question: bool
    subsample: float
    redraw: int  # When the columns and thresholds are drawn anew.
    n_thresholds: int


class Workspace(NamedTuple):
    """The memory that every tree reuses.

    A searched column k puts a code in the bin (code * slope + shift) // BIN_UNIT, and so a row
    in the cell bin * columns + k. ``stream`` is the state of our own random generator: handing
    over one of NumPy's would take longer than growing a small tree.
    """

    stream: Ints
    columns: Ints  # (3, all columns): column, slope, shift. The first ones are searched.
    rows: Ints  # (2, rows): the sample, sorted by node; and room to sort it.
    masses: Ints  # (pairs of classes, rows)
    cells: NDArray[np.unsignedinteger]  # (rows, searched columns)
    histograms: Ints  # One for each node on the stack.
    stack: Ints  # (height, 4): node, depth, and the start and stop of its rows.
    sides: NDArray[np.int32]  # (2, cells)
    gains: NDArray[np.float32]


@jit
def grow_tree(
    by_column: Codes,
    gradient: Floats,
    weights: Floats,
    plan_fields: Fields,
    work_fields: Fields,
    nodes: Ints,
) -> int:
    """Write a tree into ``nodes`` as rows of (column, cut, left child) and return their number.

    The right child follows the left, and a leaf's left child is 0.
    """
    plan, work = GrowthPlan(*plan_fields), Workspace(*work_fields)
    stack, columns = work.stack, work.columns
    stack[0, 0] = stack[0, 1] = stack[0, 2] = nodes[0, 2] = 0
    stack[0, 3] = _draw_rows(gradient, weights, plan.subsample, work)
    top, n_nodes, k, cut = 0, 1, -1, 0
    while top >= 0:
        node, depth = stack[top, 0], stack[top, 1]
        if node == 0 or plan.redraw == EACH_NODE:
            if plan.redraw != NEVER:
                _draw_cells(by_column, plan.n_thresholds, work, top)
            _fill(work, top)
        is_pair = plan.shared_question and depth == 1
        if not (is_pair and top == 0):
            k, cut = _best_split(work, top - is_pair, top, plan.gini)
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
        _push_children(work, top, n_nodes - 2, k, cut)
        top += 1
        if plan.redraw != EACH_NODE:
            _fill(work, top)
            _subtract_from_parent(work.histograms, top)
    return n_nodes


@subroutine
def _advance(state: int) -> int:
    """Return state * 48271 % MODULUS: Park and Miller's generator, without the division."""
    product = state * 48271
    folded = (product & MODULUS) + (product >> 31)
    return folded - MODULUS if folded >= MODULUS else folded


@subroutine
def _draw_rows(gradient: Floats, weights: Floats, subsample: float, work: Workspace) -> int:
    """Sample the rows that carry weight, give them their masses, and return their number."""
    state, count, total, limit = work.stream[0], 0, 0.0, int(subsample * MODULUS)
    for row in range(len(weights)):
        if subsample < 1:
            state = _advance(state)
        work.rows[0, np.uint64(count)] = row
        count += (state < limit) & (weights[row] > 0)
        total += weights[row]
    work.stream[0], n_classes = state, gradient.shape[1]
    scale = _TOTAL_MASS / (n_classes * total)
    for c in range(n_classes):
        for position in range(count):
            i = np.uint64(work.rows[0, position])
            mass = np.int64((gradient[i, c] + weights[i]) * scale)
            work.masses[c >> 1, i] = work.masses[c >> 1, i] + (mass << 32) if c & 1 else mass
    return count


@subroutine
def _draw_cells(by_column: Codes, n_thresholds: int, work: Workspace, top: int) -> None:
    """Draw columns, each with evenly spaced cuts at a random phase across the node's rows."""
    columns, cells, state = work.columns, work.cells, work.stream[0]
    start, stop, width = (
        np.uint64(work.stack[top, 2]),
        np.uint64(work.stack[top, 3]),
        cells.shape[1],
    )
    for k in range(width):
        state = _advance(state)
        other = k + (state * (columns.shape[1] - k) >> 31)
        columns[0, k], columns[0, other] = columns[0, other], columns[0, k]
        column, low, high = np.uint64(columns[0, k]), np.int64(255), np.int64(0)
        for position in range(start, stop):
            code = np.int64(by_column[column, np.uint64(work.rows[0, position])])
            low, high = code if code < low else low, code if code > high else high
        state = _advance(state)
        slope = BIN_UNIT * n_thresholds // (high - low) if high - low > n_thresholds else BIN_UNIT
        shift = (state & (BIN_UNIT - 1)) - low * slope
        columns[1, k], columns[2, k] = slope, shift
        for position in range(start, stop):
            i = np.uint64(work.rows[0, position])
            cells[i, k] = (by_column[column, i] * slope + shift) // BIN_UNIT * width + k
    work.stream[0] = state


@subroutine
def _fill(work: Workspace, top: int) -> None:
    """Compute the histogram of the node at this height of the stack."""
    rows, cells, start, stop = work.rows[0], work.cells, work.stack[top, 2], work.stack[top, 3]
    width = np.uint64(cells.shape[1])
    for pair in range(len(work.masses)):
        histogram, masses = work.histograms[top, pair], work.masses[pair]
        for j in range(len(histogram)):
            histogram[j] = 0
        for position in range(start, stop, 2):  # Two rows at a time halve the loops' overhead.
            has_second = position + 1 < stop
            a, b = np.uint64(rows[position]), np.uint64(rows[position + has_second])
            mass_a, mass_b = masses[a], masses[b] * has_second
            for k in range(width):
                cell_a, cell_b = cells[a, k], cells[b, k]
                histogram[cell_a] += mass_a
                histogram[cell_b] += mass_b
        for j in range(width, np.uint64(len(histogram))):
            histogram[j] += histogram[j - width]


@subroutine
def _subtract_from_parent(histograms: Ints, top: int) -> None:
    for pair in range(histograms.shape[1]):
        parent, child = histograms[top - 1, pair], histograms[top, pair]
        for j in range(len(parent)):
            parent[j] -= child[j]


@subroutine
def _push_children(work: Workspace, top: int, left_child: int, k: int, cut: int) -> None:
    """Sort a node's rows by side, and put its children in its place, the smaller one on top."""
    rows, stack, last_cell = work.rows, work.stack, cut * work.cells.shape[1] + k
    depth, start, stop = stack[top, 1], stack[top, 2], stack[top, 3]
    middle = start
    for position in range(start, stop):  # Without a branch, which would often be mispredicted.
        row = rows[0, np.uint64(position)]
        rows[0, np.uint64(middle)] = rows[1, np.uint64(position - middle)] = row
        middle += work.cells[np.uint64(row), np.uint64(k)] <= last_cell
    for position in range(stop - middle):
        rows[0, np.uint64(middle + position)] = rows[1, position]
    is_left_larger = middle - start > stop - middle
    left, right = top + 1 - is_left_larger, top + is_left_larger
    stack[left, 0], stack[left, 2], stack[left, 3] = left_child, start, middle
    stack[right, 0], stack[right, 2], stack[right, 3] = left_child + 1, middle, stop
    stack[left, 1] = stack[right, 1] = depth + 1


@subroutine
def _best_split(work: Workspace, bottom: int, top: int, gini: bool) -> tuple[int, int]:
    """Return the best column and cut for the nodes at these heights; column -1 if none gains."""
    histograms, gains, width = work.histograms, work.gains, work.cells.shape[1]
    if not gini and bottom == top and histograms.shape[1] == 1:
        _two_class_edge_gains(histograms[top, 0], gains)
    else:
        for j in range(len(gains)):
            gains[j] = 0
        for height in range(bottom, top + 1):
            if gini:
                _gini_gains(histograms[height], gains, work.sides[0])
            else:
                _add_edge_gains(histograms[height], gains, work.sides[0], work.sides[1])
    # argmax does not vectorise, but an integer maximum does. So each key packs a gain's bits, which
    # sort as positive floats do, above its reversed position, and ties go to the first cell.
    best = np.int64(0)
    for j in range(len(gains)):
        key = (np.int64(np.float32(gains[j]).view(np.int32)) << 32 | _CELL_MASK) - j
        best = key if key > best else best
    if best < _KEY_OF_LEAST_GAIN:
        return -1, 0
    first = last = _CELL_MASK - int(best & _CELL_MASK)
    while last + width < len(gains) and gains[last + width] == gains[first]:
        last += width  # Cut in the middle of a gap that holds no row.
    return first % width, (first // width + last // width) // 2


@subroutine
def _unpack(word: int) -> tuple[np.int32, np.int32]:
    return np.int32(word & _CELL_MASK), np.int32(word >> 32)


@subroutine
def _gini_gains(histogram: Ints, gains: NDArray[np.float32], left: NDArray[np.int32]) -> None:
    """Compute Σ_c L_c²/L + R_c²/R - T_c²/T as Σ_c (L_c R - R_c L)² / (L R T), into zeros."""
    for pair in range(len(histogram)):
        for j in range(len(gains)):
            a, b = _unpack(histogram[pair, j])
            left[j] = a + b + (left[j] if pair else 0)
    total = left[-1]
    for pair in range(len(histogram)):
        whole = histogram[pair, -1]
        for j in range(len(gains)):
            L, R = np.float32(left[j]), np.float32(np.int32(total - left[j]))
            L_a, L_b = _unpack(histogram[pair, j])
            R_a, R_b = _unpack(whole - histogram[pair, j])
            excess_a = np.float32(L_a) * R - np.float32(R_a) * L
            excess_b = np.float32(L_b) * R - np.float32(R_b) * L
            squares = excess_a * excess_a + excess_b * excess_b
            gains[j] += squares / (L * R * np.float32(total) + np.float32(1))


@subroutine
def _add_edge_gains(
    histogram: Ints, gains: NDArray[np.float32], left: NDArray[np.int32], right: NDArray[np.int32]
) -> None:
    """Add max_c L_c + max_c R_c - max_c T_c."""
    for pair in range(len(histogram)):
        whole = histogram[pair, -1]
        for j in range(len(gains)):
            left[j] = _greatest(histogram[pair, j], left[j] if pair else np.int32(0))
            right[j] = _greatest(whole - histogram[pair, j], right[j] if pair else np.int32(0))
    unsplit = left[-1]
    for j in range(len(gains)):
        gains[j] += np.float32(np.int32(left[j] + right[j] - unsplit))


@subroutine
def _two_class_edge_gains(histogram: Ints, gains: NDArray[np.float32]) -> None:
    """Compute those gains in one pass: with a lead d = a - b, max(a, b) = (a + b + |d|) / 2."""
    a, b = _unpack(histogram[-1])
    whole = np.int32(a - b)
    for j in range(len(gains)):
        a, b = _unpack(histogram[j])
        left, right = np.int32(a - b), np.int32(whole - a + b)
        gains[j] = np.float32(np.int32(abs(left) + abs(right) - abs(whole)) >> np.int32(1))


@subroutine
def _greatest(word: int, so_far: np.int32) -> np.int32:
    a, b = _unpack(word)
    larger = a if a > b else b
    return larger if larger > so_far else so_far
