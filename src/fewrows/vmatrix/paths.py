"""What the exact and the low-rank path share: their result, and algebra on held-out blocks."""

from typing import NamedTuple

import numpy as np

from fewrows.core.arrays import Floats, Ints

_BATCH_ROWS = 512


class PenaltyPath(NamedTuple):
    """The fits f = K A + c for one kernel and every penalty."""

    coefficients: Floats  # (penalties, basis rows, classes)
    intercepts: Floats  # (penalties, classes)
    held_out: Floats  # (penalties, rows, classes): f at each row, fitted without the row's group


def batch_groups(groups: Ints) -> list[Ints]:
    """Return row numbers in arrays of shape (groups, size), to solve like groups at once."""
    sizes = np.bincount(groups)[groups]
    order = np.lexsort((groups, sizes))
    batches: list[Ints] = []
    for size in np.unique(sizes):
        members = order[sizes[order] == size].reshape(-1, size)
        step = max(1, _BATCH_ROWS // size)
        batches += (members[start : start + step] for start in range(0, len(members), step))
    return batches


def diagonal_blocks(left: Floats, factors: Floats, right: Floats | None = None) -> Floats:
    """Return left diag(d) rightᵀ for each group, and each row d ≥ 0 of ``factors``.

    ``left`` and ``right`` have shape (groups, size, rank), and ``right`` defaults to ``left``.
    The result has shape (penalties, groups, size, size).
    """
    if left.shape[1] == 1:
        products = left * (left if right is None else right)
        return (factors @ products[:, 0].T)[..., None, None]
    if right is not None:
        return np.stack([(left * d) @ right.mT for d in factors])
    # NumPy halves the work when it sees an array multiplied by its own transpose.
    return np.stack([half @ half.mT for half in (left * root for root in np.sqrt(factors))])


def solve_blocks(blocks: Floats, sides: Floats) -> Floats:
    """Solve a stack of linear systems; for single rows, that is a division."""
    if blocks.shape[-1] == 1:
        return sides / blocks
    return np.asarray(np.linalg.solve(blocks, sides), dtype=np.float64)


def apply_to_each(matrix: Floats, stack: Floats) -> Floats:
    """Return ``matrix @ stack`` for a stack of thin matrices, in one pass over ``matrix``."""
    return np.tensordot(matrix, stack, axes=(1, 1)).swapaxes(0, 1)
