"""The smooth losses, and one round of coordinate descent on them (Figure 2 of the paper).

Every loss is a function of terms exp(offset - margin), which are kept as ``odds`` and updated by
multiplication. Sum and CompSum have a term for each row and class, zero at the row's own class;
the other tasks have one for each row.

``gradient[i, c]`` is the rate at which the loss falls as row i's score for class c rises, so the
edge of a hypothesis h is Σ_i gradient[i, h(x_i)]. Weights and edges are not divided by their sum
Z, as they are in the paper: no choice and no step depends on that scale.
"""

import math
from typing import NamedTuple

import numpy as np

from fewrows.deepboost.pruning import Votes
from fewrows.numerics.arrays import Floats, Ints
from fewrows.numerics.jit import jit

EXPONENTIAL, LOGISTIC, COMPSUM, RANKING = range(4)
TOLERANCE = 1e-10  # A slope under this share of Z counts as zero.
_LN2 = math.log(2)


class LossTerms(NamedTuple):
    """A loss at the current weights of the hypotheses."""

    kind: int
    y: Ints
    shares: Floats
    odds: Floats
    gradient: Floats


@jit
def reweigh(terms: LossTerms) -> tuple[float, float]:
    """Recompute the gradient from the odds, and return the loss and Z."""
    kind, y, shares, odds, gradient = terms
    if kind == RANKING:
        return _reweigh_ranking(y, shares, odds, gradient)
    if odds.shape[1] == 1:
        total, factors = _reweigh_rows(kind, y, shares, odds, gradient)
    else:
        total, factors = _reweigh_pairs(kind, y, shares, odds, gradient)
    return total if kind == EXPONENTIAL else _weighted_log2(factors, shares), total


@jit
def _reweigh_rows(
    kind: int, y: Ints, shares: Floats, odds: Floats, gradient: Floats
) -> tuple[float, Floats]:
    """Return Z, and for each row the factors (rows, 1) whose log2 is its logistic loss."""
    total, factors = 0.0, np.empty((len(y), 1))
    n_classes = gradient.shape[1]
    for i in range(len(y)):
        factors[i, 0] = 1 + odds[i, 0]
        weight = shares[i] * odds[i, 0] / (_LN2 * factors[i, 0] if kind == LOGISTIC else 1.0)
        gradient[i, 0] = gradient[i, 1] = -weight
        for c in range(2, n_classes):
            gradient[i, c] = -weight
        gradient[i, np.uint64(y[i])] = weight
        total += weight
    return total, factors


@jit
def _reweigh_pairs(
    kind: int, y: Ints, shares: Floats, odds: Floats, gradient: Floats
) -> tuple[float, Floats]:
    """As ``_reweigh_rows``, for a term per row and class."""
    n_rows, n_classes = odds.shape
    total, factors = 0.0, np.empty((n_rows, n_classes if kind == LOGISTIC else 1))
    for i in range(n_rows):
        scale, weight = shares[i], 0.0
        if kind == COMPSUM:
            factor = 1.0
            for c in range(n_classes):
                factor += odds[i, c]
            scale, factors[i, 0] = scale / (_LN2 * factor), factor
        for c in range(n_classes):
            part = scale * odds[i, c]
            if kind == LOGISTIC:
                factors[i, c] = 1 + odds[i, c]
                part /= _LN2 * factors[i, c]
            gradient[i, c] = -part
            weight += part
        gradient[i, np.uint64(y[i])] = weight
        total += weight
    return total, factors


@jit
def _weighted_log2(factors: Floats, shares: Floats) -> float:
    """Return Σ shares[i] log2 factors[i, c], with one logarithm for a run of equal shares."""
    total = 0.0
    for c in range(factors.shape[1]):
        product, share = 1.0, shares[0]
        for i in range(len(shares)):
            if product > 1e100 or shares[i] != share:
                total += share * math.log2(product)
                product, share = 1.0, shares[i]
            product *= factors[i, c]
        total += share * math.log2(product)
    return total


@jit
def _reweigh_ranking(
    y: Ints, shares: Floats, odds: Floats, gradient: Floats
) -> tuple[float, float]:
    """The mean over pairs of exp(1 - f_i + f_j) is a product of one mean per class."""
    means = np.zeros(2)
    for i in range(len(y)):
        means[y[i]] += shares[i] * odds[i, 0]
    for i in range(len(y)):
        weight = shares[i] * odds[i, 0] * means[1 - y[i]] / 2
        gradient[i, y[i]], gradient[i, 1 - y[i]] = weight, -weight
    return means[0] * means[1], means[0] * means[1]


@jit
def steepest(edges: Floats, alphas: Floats, penalties: Floats, total: float, signed: bool) -> int:
    """Return the coordinate of steepest descent, the oldest among equals, or -1 at the optimum."""
    best, best_slope = -1, 0.0
    for j in range(len(edges)):
        if alphas[j] != 0:
            slope = abs(edges[j] - math.copysign(penalties[j], alphas[j]))
        else:
            slope = (abs(edges[j]) if signed else edges[j]) - penalties[j]
        if slope > best_slope + TOLERANCE * total:
            best, best_slope = j, slope
    return best


@jit
def closed_form_step(right: float, wrong: float, alpha: float, penalty: float) -> float:
    """Return the η that minimises right e^-η + wrong e^η + penalty |alpha + η|.

    This equals the paper's expression, which cancels badly when ``wrong`` is small.
    """
    slope_at_zero = right * np.exp(alpha) - wrong * np.exp(-alpha)
    root = penalty + math.sqrt(penalty * penalty + 4 * right * wrong)
    if slope_at_zero > penalty:
        return np.log(2 * right / root)
    if slope_at_zero < -penalty:
        return np.log(root / (2 * wrong))
    return -alpha


@jit
def damp(step: float, alpha: float, learning_rate: float, signed: bool) -> float:
    """Shrink a step, unless it ends at zero: a shrunken one would never get there."""
    if step == -alpha or (step < -alpha and not signed):
        return -alpha
    return learning_rate * step


@jit
def take_round(
    terms: LossTerms,
    votes: Votes,
    alphas: Floats,
    penalties: Floats,
    count: int,
    total: float,
    learning_rate: float,
    signed: bool,
    n_rows: float,
) -> tuple[int, float, float, float]:
    """Step along the steepest of the first ``count`` hypotheses.

    Returns its index (-1 if none descends), the step, and the new objective and Z. Z is 0 if
    an unpenalised hypothesis makes no error: there is then no minimum to look for.
    """
    k = steepest(_edges(votes, count, terms.gradient, total), alphas, penalties, total, signed)
    if k < 0:
        return k, 0.0, 0.0, total
    right, wrong = _masses(terms, votes[k], total)
    unbounded = penalties[k] == 0 and right * wrong == 0
    if unbounded:
        step = math.copysign(math.log(2 * n_rows - 1) / 2, right - wrong)  # As if ε = 1 / 2m.
    else:
        step = closed_form_step(right, wrong, alphas[k], penalties[k])
    step = damp(step, alphas[k], learning_rate, signed)
    alphas[k] += step
    _shift_odds(terms, votes[k], step)
    objective, new_total = reweigh(terms)
    for j in range(count):
        objective += penalties[j] * abs(alphas[j])
    is_perfect = unbounded and right + wrong > total * (1 - TOLERANCE)
    return k, step, objective, 0.0 if is_perfect else new_total


@jit
def _edges(votes: Votes, count: int, gradient: Floats, total: float) -> Floats:
    """Sum in 60-bit fixed point: as exact as in floats, and integer sums are vectorised."""
    n_rows, n_classes = gradient.shape
    unit = total / 2.0**60
    scale = 1 / unit
    fixed = np.empty((n_classes, n_rows), np.int64)
    for c in range(n_classes == 2, n_classes):
        for i in range(n_rows):
            fixed[c, i] = np.int64(gradient[i, c] * scale)
    edges = np.empty(count)
    for j in range(count):
        edge = 0
        if n_classes == 2:
            for i in range(n_rows):
                edge += fixed[1, i] if votes[j, i] else -fixed[1, i]
        else:
            for i in range(n_rows):
                edge += fixed[votes[j, i], i]
        edges[j] = edge * unit
    return edges


@jit
def _masses(terms: LossTerms, votes: Votes, total: float) -> tuple[float, float]:
    """Return the weight of the terms whose margin the hypothesis raises, and lowers."""
    if terms.kind == RANKING:
        table = np.zeros((2, 2))
        for i in range(len(votes)):
            table[terms.y[i], votes[i]] += 2 * abs(terms.gradient[i, 0])
        return table[0, 0] * table[1, 1] / total, table[0, 1] * table[1, 0] / total
    gradient, right, wrong = terms.gradient, 0.0, 0.0
    for i in range(len(votes)):
        part = gradient[i, votes[i]]
        right += abs(part) + part
        wrong += abs(part) - part
    return right / 2, wrong / 2


@jit
def _shift_odds(terms: LossTerms, votes: Votes, step: float) -> None:
    y, odds = terms.y, terms.odds
    up = math.exp(step / 2 if terms.kind == RANKING else step)
    down = 1 / up
    if odds.shape[1] == 1:
        for i in range(len(y)):
            odds[i, 0] *= down if votes[i] == y[i] else up
        return
    for i in range(len(y)):
        factor = down if votes[i] == y[i] else 1.0
        for c in range(odds.shape[1]):
            odds[i, c] *= factor
        odds[i, votes[i]] *= up
