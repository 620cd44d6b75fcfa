"""Average the candidates by their held-out loss. The result is again a kernel expansion."""

from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from fewrows.core.arrays import Floats, Ints
from fewrows.vmatrix.held_out_loss import Criterion
from fewrows.vmatrix.model import Expansion
from fewrows.vmatrix.tuning import Basis, KernelPath

_NEGLIGIBLE_SHARE = 1e-3  # A kernel with less weight than this is not worth predicting with.


class Average(NamedTuple):
    """Both kinds of held-out scores have the shape (rows, outputs)."""

    expansions: tuple[Expansion, ...]
    intercept: Floats
    kernel_weights: dict[str, float]
    held_out: Floats  # Under the final shares, which saw every target.
    nested: Floats  # Under shares that were chosen without the row's fold.


def average_candidates(paths: dict[str, KernelPath], criterion: Criterion, folds: Ints) -> Average:
    kernels = list(paths.values())
    shares, held_out = _weigh(kernels, criterion, criterion.weights)
    nested = np.empty(held_out.shape)
    for fold in range(folds.max() + 1):
        held = folds == fold
        nested[held] = _weigh(kernels, criterion, criterion.weights * ~held)[1][held]
    pairs = list(zip(shares, kernels, strict=True))
    return Average(
        _expansions([(share, kernel) for share, kernel in pairs if share.any()]),
        np.sum([(share * kernel.path.intercepts).sum(axis=0) for share, kernel in pairs], axis=0),
        {name: float(share.sum(axis=0).mean()) for name, share in zip(paths, shares, strict=True)},
        held_out,
        nested,
    )


def _weigh(
    kernels: list[KernelPath], criterion: Criterion, weights: Floats
) -> tuple[list[Floats], Floats]:
    """Return each kernel's shares, of shape (penalties, outputs), and the scores under them.

    A candidate's merit is its slope times its loss to the power -`sharpness`. The slope puts
    heavily and lightly shrunk scores on one scale.
    """
    power = criterion.sharpness(weights.sum())
    merits = [np.log(k.losses.slopes) - power * np.log(k.losses.totals(weights)) for k in kernels]
    totals = np.array([np.logaddexp.reduce(merit) for merit in merits])
    within = [np.exp(merit - total) for merit, total in zip(merits, totals, strict=True)]
    scores = np.array([_mean(s, k.path.held_out) for s, k in zip(within, kernels, strict=True)])
    between = criterion.combine(scores, softmax(totals, axis=0), weights)
    between[between < _NEGLIGIBLE_SHARE] = 0.0
    between /= between.sum(axis=0)
    return [b * share for b, share in zip(between, within, strict=True)], _mean(between, scores)


def _mean(shares: Floats, stack: Floats) -> Floats:
    """Average over the first axis; ``shares`` has a column for each output, or one for all."""
    if shares.shape[1] == 1:
        return (shares[:, 0] @ stack.reshape(len(stack), -1)).reshape(stack.shape[1:])
    return np.einsum("ko,kio->io", shares, stack)


def _expansions(kept: list[tuple[Floats, KernelPath]]) -> tuple[Expansion, ...]:
    """Gather the kernels that can share their distances in prediction."""
    terms: list[tuple[Basis, Floats]] = []
    for shares, (bases, path, _) in kept:
        terms += zip(bases, np.split(_mean(shares, path.coefficients), len(bases)), strict=True)
    expansions = []
    for (view, _), alike in groupby(terms, lambda term: (term[0].view, term[0].kernel.name)):
        shared, coefficients = zip(*alike, strict=True)
        kernels = tuple(basis.kernel for basis in shared)
        rows, stack = shared[0].rows, np.array(coefficients)
        if kernels[0].name == "linear" and len(stack) == 1 and rows.shape[1] > len(rows):
            # A linear function needs only one vector of slopes for each output.
            rows, stack = stack[0].T @ rows, np.eye(stack.shape[2])[None]
        expansions.append(Expansion(view, rows, kernels, stack))
    return tuple(expansions)
