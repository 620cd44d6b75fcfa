"""The smooth losses, and one round of coordinate descent on them (Figure 2 of the paper).

Every loss is a function of terms exp(offset - margin), which are kept as ``odds`` and updated by
multiplication. Sum and CompSum have a term for each row and class, zero at the row's own class;
the other tasks have one for each row. In ranking, that one is exp(-f).

``gradient[i, c]`` is the rate at which the loss falls as row i's score for class c rises, so the
edge of a hypothesis h is Σ_i gradient[i, h(x_i)]. Weights and edges are not divided by their sum
Z, as they are in the paper: no choice and no step depends on that scale.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewrows.core.arrays import Floats, Ints
from fewrows.core.jit import Fields, jit, subroutine
from fewrows.deepboost.pruning import Votes

EXPONENTIAL, LOGISTIC, COMPSUM = range(3)
ALL_RIVALS = -1
TOLERANCE = 1e-8  # A slope under this share of Z counts as zero.
_LOG2_E = math.log2(math.e)


class LossTerms(NamedTuple):
    """A loss at the current weights of the hypotheses, and working memory to update it."""

    kind: int
    y: Ints
    shares: Floats
    least_share: float  # The smallest positive share, whose rows need only one logarithm.
    odds: Floats  # (terms of a row, rows)
    scales: Floats  # The slope of the loss in a row's odds.
    gradient: Floats  # In Fortran order, so that loops over rows are vectorised.
    weights: Floats  # The sum of each row's terms of Z.
    leads: NDArray[np.int32]  # (classes, rows): the gradient less that of the first class.
    edges: Floats


class StepRule(NamedTuple):
    learning_rate: float
    signed: bool  # Whether a hypothesis may have a negative weight.
    n_rows: float


@jit
def take_round(
    terms_fields: Fields,
    by_grade: Floats | None,
    rule_fields: Fields,
    votes: Votes,
    alphas: Floats,
    penalties: Floats,
    count: int,
    rival: int,
    total: float,
) -> tuple[int, float, float, float]:
    """Step along the steepest of the first ``count`` hypotheses, or of the last and its ``rival``.

    Returns its index (-1 if none descends), the step, and the new objective and Z. Z is 0 if
    an unpenalised hypothesis makes no error: there is then no minimum to look for. ``by_grade``
    is a ranker's working memory; None spares a classifier from compiling that loss.
    """
    terms, rule = LossTerms(*terms_fields), StepRule(*rule_fields)
    _find_edges(terms, votes, count, rival, total)
    k = steepest(terms.edges[:count], alphas, penalties, total, rule.signed)
    if k < 0:
        return k, 0.0, 0.0, total
    if by_grade is None:
        right, wrong = _masses(terms.gradient, votes[k])
    else:
        right, wrong = _ranking_masses(terms, votes[k], by_grade)
    unbounded = penalties[k] == 0 and right * wrong == 0
    if unbounded:  # The optimal step is infinite, so assume an error of half a row.
        step = math.copysign(math.log(2 * rule.n_rows - 1) / 2, right - wrong)
    else:
        step = closed_form_step(right, wrong, alphas[k], penalties[k])
    step = damp(step, alphas[k], rule.learning_rate, rule.signed)
    alphas[k] += step
    if by_grade is None:
        _shift_odds(terms, votes[k], step)
        objective, new_total = _reweigh_classes(terms)
    else:
        _shift_ranks(terms.odds, votes[k], step)
        objective = new_total = _reweigh_ranking(terms, by_grade)
    for j in range(count):
        objective += penalties[j] * abs(alphas[j])
    is_perfect = unbounded and right + wrong > total * (1 - TOLERANCE)
    return k, step, objective, 0.0 if is_perfect else new_total


@jit
def reweigh(terms: LossTerms, by_grade: Floats | None) -> tuple[float, float]:
    """Recompute the gradient from the odds, and return the loss and Z."""
    if by_grade is None:
        loss, total = _reweigh_classes(terms)
    else:
        loss = total = _reweigh_ranking(terms, by_grade)
    return loss, total


@subroutine
def _reweigh_classes(terms: LossTerms) -> tuple[float, float]:
    odds, gradient, weights, scales = terms.odds, terms.gradient, terms.weights, terms.scales
    (n_terms, n_rows), loss, total = odds.shape, 0.0, 0.0
    for c in range(n_terms):
        if terms.kind == LOGISTIC or (terms.kind == COMPSUM and c == 0):
            loss += _log_loss(terms, c, c + 1 if terms.kind == LOGISTIC else n_terms)
        for i in range(n_rows):
            part = scales[i] * odds[c, i]
            gradient[i, c], weights[i] = -part, weights[i] + part if c else part
    for c in range(n_terms, gradient.shape[1]):
        for i in range(n_rows):
            gradient[i, c] = -weights[i]
    for i in range(n_rows):
        gradient[i, np.uint64(terms.y[i])] = weights[i]
        total += weights[i]
    return total if terms.kind == EXPONENTIAL else loss, total


@subroutine
def _log_loss(terms: LossTerms, first: int, stop: int) -> float:
    """Return Σ share log2(1 + these terms' odds), and leave its slopes in ``scales``."""
    shares, factors, least = terms.shares, terms.scales, terms.least_share
    for c in range(first, stop):
        for i in range(len(shares)):
            factors[i] = terms.odds[c, i] + (factors[i] if c > first else 1.0)
    loss, product = 0.0, 1.0
    for i in range(len(shares)):
        product *= factors[i] if shares[i] == least else 1.0
        if shares[i] > least:
            loss += shares[i] * math.log2(factors[i])
        if product > 1e100:
            loss, product = loss + least * math.log2(product), 1.0
    for i in range(len(shares)):
        terms.scales[i] = _LOG2_E * shares[i] / factors[i]
    return loss + least * math.log2(product)


@subroutine
def _reweigh_ranking(terms: LossTerms, by_grade: Floats) -> float:
    """Sum p_i p_j exp(f_j - f_i) over the pairs with y_i > y_j, through totals by grade.

    A score is half the difference of two classes' scores, so the gradient holds a half.
    """
    y, shares, odds = terms.y, terms.shares, terms.odds
    below, above, loss = by_grade[0], by_grade[1], 0.0
    _sum_other_grades(terms, None, below, above)
    for i in range(len(y)):
        up, down = shares[i] * odds[0, i] * below[y[i]], shares[i] / odds[0, i] * above[y[i]]
        terms.gradient[i, 0], terms.gradient[i, 1] = (down - up) / 2, (up - down) / 2
        terms.weights[i] = (up + down) / 2
        loss += up
    return loss


@subroutine
def _sum_other_grades(terms: LossTerms, skip: Votes | None, below: Floats, above: Floats) -> None:
    """For each grade, sum p exp(f) over the lower grades and p exp(-f) over the higher ones."""
    below[:], above[:] = 0.0, 0.0
    for i, grade in enumerate(terms.y):
        if skip is not None and skip[i]:
            continue
        if grade + 1 < len(below):
            below[grade + 1] += terms.shares[i] / terms.odds[0, i]
        if grade > 0:
            above[grade - 1] += terms.shares[i] * terms.odds[0, i]
    for grade in range(1, len(below)):
        below[grade] += below[grade - 1]
        above[-1 - grade] += above[-grade]


@subroutine
def steepest(edges: Floats, alphas: Floats, penalties: Floats, total: float, signed: bool) -> int:
    """Return the coordinate of steepest descent, the oldest among equals, or -1 if none descends.

    A coordinate whose edge is NaN is passed over.
    """
    best, best_slope = -1, 0.0
    for j in range(len(edges)):
        if alphas[j] != 0:
            slope = abs(edges[j] - math.copysign(penalties[j], alphas[j]))
        else:
            slope = (abs(edges[j]) if signed else edges[j]) - penalties[j]
        if slope > best_slope + TOLERANCE * total:
            best, best_slope = j, slope
    return best


@subroutine
def closed_form_step(right: float, wrong: float, alpha: float, penalty: float) -> float:
    """Return the η that minimises right e^-η + wrong e^η + penalty |alpha + η|.

    This equals the paper's expression, which cancels badly when ``wrong`` is small.
    """
    slope_at_zero = right * math.exp(alpha) - wrong * math.exp(-alpha)
    root = penalty + math.sqrt(penalty * penalty + 4 * right * wrong)
    if slope_at_zero > penalty:
        return math.log(2 * right / root)
    if slope_at_zero < -penalty:
        return math.log(root / (2 * wrong))
    return -alpha


@subroutine
def damp(step: float, alpha: float, learning_rate: float, signed: bool) -> float:
    """Apply the learning rate, unless the step zeroes a weight: shorter ones never would."""
    if step == -alpha or (step < -alpha and not signed):
        return -alpha
    return learning_rate * step


@subroutine
def _find_edges(terms: LossTerms, votes: Votes, count: int, rival: int, total: float) -> None:
    """Find the edges of the hypotheses that compete, and mark the others with NaN.

    Sums are in 29-bit fixed point, which is vectorised, and enough to choose a coordinate.
    """
    leads, gradient, (n_rows, n_classes) = terms.leads, terms.gradient, terms.gradient.shape
    scale, of_first_class = 2.0**29 / total, 0.0
    for i in range(n_rows):
        of_first_class += gradient[i, 0]
    for c in range(1, n_classes):
        for i in range(n_rows):
            leads[c, i] = np.int32(np.rint((gradient[i, c] - gradient[i, 0]) * scale))
    for j in range(count):
        edge, is_due = np.int32(0), rival in (j, ALL_RIVALS) or j == count - 1
        for c in range(1, n_classes if is_due else 0):
            label = np.uint16(c)
            for i in range(n_rows):
                edge = np.int32(edge + leads[c, i] * (votes[j, i] == label))
        terms.edges[j] = of_first_class + edge / scale if is_due else np.nan


@subroutine
def _masses(gradient: Floats, votes: Votes) -> tuple[float, float]:
    """Return the weight of the terms whose margin the hypothesis raises, and lowers."""
    right, wrong = 0.0, 0.0
    for i in range(len(votes)):
        part = gradient[i, votes[i]]
        right += abs(part) + part
        wrong += abs(part) - part
    return right / 2, wrong / 2


@subroutine
def _ranking_masses(terms: LossTerms, votes: Votes, by_grade: Floats) -> tuple[float, float]:
    """As ``_masses``: the pairs of a row that the hypothesis raises and one that it lowers."""
    below, above, right, wrong = by_grade[0], by_grade[1], 0.0, 0.0
    _sum_other_grades(terms, votes, below, above)
    for i, grade in enumerate(terms.y):
        right += votes[i] * terms.shares[i] * terms.odds[0, i] * below[grade]
        wrong += votes[i] * terms.shares[i] / terms.odds[0, i] * above[grade]
    return right, wrong


@subroutine
def _shift_odds(terms: LossTerms, votes: Votes, step: float) -> None:
    y, odds, up, down = terms.y, terms.odds, math.exp(step), math.exp(-step)
    for c in range(len(odds)):
        for i in range(len(y)):
            is_named = (votes[i] == c) | (len(odds) == 1)
            odds[c, i] *= down if votes[i] == y[i] else up if is_named else 1.0


@subroutine
def _shift_ranks(odds: Floats, votes: Votes, step: float) -> None:
    up, down = math.exp(step / 2), math.exp(-step / 2)
    for i in range(len(votes)):
        odds[0, i] *= down if votes[i] else up
