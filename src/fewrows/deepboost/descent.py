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


class Terms(NamedTuple):
    """A loss at the current weights of the hypotheses."""

    kind: int
    y: Ints
    shares: Floats
    odds: Floats
    gradient: Floats


@jit
def reweigh(terms: Terms) -> tuple[float, float]:
    """Recompute the gradient from the odds, and return the loss and Z."""
    kind, y, shares, odds, gradient = terms
    if kind == RANKING:
        return _reweigh_ranking(y, shares, odds, gradient)
    n_rows, n_terms = odds.shape
    total, loss, product = 0.0, 0.0, 1.0
    for i in range(n_rows):
        weight = 0.0
        if n_terms == 1:
            weight = shares[i] * odds[i, 0]
            if kind == LOGISTIC:
                weight /= _LN2 * (1 + odds[i, 0])
                product *= 1 + odds[i, 0]
            for c in range(gradient.shape[1]):
                gradient[i, c] = -weight
        else:
            scale = shares[i]
            if kind == COMPSUM:
                against = 1.0
                for c in range(n_terms):
                    against += odds[i, c]
                scale /= _LN2 * against
                product *= against
            for c in range(n_terms):
                part = scale * odds[i, c]
                if kind == LOGISTIC:
                    part /= _LN2 * (1 + odds[i, c])
                    loss += shares[i] * math.log2(1 + odds[i, c])
                gradient[i, c] = -part
                weight += part
        gradient[i, np.uint64(y[i])] = weight
        total += weight
        # A run of rows with equal shares needs only one logarithm.
        if product > 1e100 or i + 1 == n_rows or shares[i + 1] != shares[i]:
            loss += shares[i] * math.log2(product)
            product = 1.0
    return total if kind == EXPONENTIAL else loss, total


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
    terms: Terms,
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
def _masses(terms: Terms, votes: Votes, total: float) -> tuple[float, float]:
    """Return the weight of the terms whose margin the hypothesis raises, and lowers."""
    if terms.kind == RANKING:
        table = np.zeros((2, 2))
        for i in range(len(votes)):
            table[terms.y[i], votes[i]] += 2 * abs(terms.gradient[i, 0])
        return table[0, 0] * table[1, 1] / total, table[0, 1] * table[1, 0] / total
    right = wrong = 0.0
    for i in range(len(votes)):
        part = terms.gradient[i, votes[i]]
        right += abs(part) + part
        wrong += abs(part) - part
    return right / 2, wrong / 2


@jit
def _shift_odds(terms: Terms, votes: Votes, step: float) -> None:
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
