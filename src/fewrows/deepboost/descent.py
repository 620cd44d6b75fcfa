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

from fewrows.deepboost.pruning import Votes
from fewrows.numerics.arrays import Floats, Ints
from fewrows.numerics.jit import jit, subroutine

EXPONENTIAL, LOGISTIC, COMPSUM = range(3)
TOLERANCE = 1e-10  # A slope under this share of Z counts as zero.
_LN2 = math.log(2)


class LossTerms(NamedTuple):
    """A loss at the current weights of the hypotheses, and working memory to update it."""

    kind: int
    y: Ints
    shares: Floats
    usual_share: float  # Rows of this share need one logarithm between them.
    odds: Floats
    gradient: Floats
    weights: Floats  # The sum of each row's terms of Z.
    fixed_gradient: Ints  # (classes, rows)
    edges: Floats


class StepRule(NamedTuple):
    learning_rate: float
    signed: bool  # Whether a hypothesis may have a negative weight.
    n_rows: float
    n_revisited: int  # How many of the older hypotheses compete with a round's candidate.


@jit
def take_round(
    terms: LossTerms,
    by_grade: Floats | None,
    rule: StepRule,
    votes: Votes,
    alphas: Floats,
    penalties: Floats,
    count: int,
    round_: int,
    total: float,
) -> tuple[int, float, float, float]:
    """Step along the steepest of the first ``count`` hypotheses.

    Returns its index (-1 if none descends), the step, and the new objective and Z. Z is 0 if
    an unpenalised hypothesis makes no error: there is then no minimum to look for. ``by_grade``
    is a ranker's working memory; None spares a classifier from compiling that loss.
    """
    _find_edges(terms, votes, count, 1 + count // rule.n_revisited, round_, total)
    k = steepest(terms.edges[:count], alphas, penalties, total, rule.signed)
    if k < 0:
        return k, 0.0, 0.0, total
    if by_grade is None:
        right, wrong = _masses(terms.gradient, votes[k])
    else:
        right, wrong = _ranking_masses(terms, votes[k], by_grade)
    unbounded = penalties[k] == 0 and right * wrong == 0
    if unbounded:  # Step as if ε = 1 / 2m.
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
    kind, y, shares, odds, gradient = terms.kind, terms.y, terms.shares, terms.odds, terms.gradient
    total, loss, product = 0.0, 0.0, 1.0
    for i in range(len(y)):
        scale, weight, factor = shares[i] / (1.0 if kind == EXPONENTIAL else _LN2), 0.0, 1.0
        if odds.shape[1] == 1:
            factor += odds[i, 0] if kind == LOGISTIC else 0.0
            weight = scale * odds[i, 0] / factor
            gradient[i, 0] = gradient[i, 1] = -weight
            for c in range(2, gradient.shape[1]):
                gradient[i, c] = -weight
        else:
            for c in range(odds.shape[1] if kind == COMPSUM else 0):
                factor += odds[i, c]
            scale /= factor
            for c in range(odds.shape[1]):
                part = scale * odds[i, c]
                if kind == LOGISTIC:
                    part /= 1 + odds[i, c]
                    loss += shares[i] * math.log2(1 + odds[i, c])
                gradient[i, c] = -part
                weight += part
        gradient[i, np.uint64(y[i])] = terms.weights[i] = weight
        total += weight
        # A row's logistic loss is log2(factor).
        is_usual = shares[i] == terms.usual_share
        product *= factor if is_usual else 1.0
        if (product > 1e100) | ((shares[i] > 0) & (not is_usual) & (factor > 1)):
            loss += shares[i] * math.log2(product if is_usual else factor)
            product = 1.0 if is_usual else product
    return total if kind == EXPONENTIAL else loss + terms.usual_share * math.log2(product), total


@subroutine
def _reweigh_ranking(terms: LossTerms, by_grade: Floats) -> float:
    """Sum p_i p_j exp(f_j - f_i) over the pairs with y_i > y_j, through totals by grade.

    A score is half the difference of two classes' scores, so the gradient holds a half.
    """
    y, shares, odds = terms.y, terms.shares, terms.odds
    below, above, loss = by_grade[0], by_grade[1], 0.0
    _sum_other_grades(terms, None, below, above)
    for i in range(len(y)):
        up, down = shares[i] * odds[i, 0] * below[y[i]], shares[i] / odds[i, 0] * above[y[i]]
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
            below[grade + 1] += terms.shares[i] / terms.odds[i, 0]
        if grade > 0:
            above[grade - 1] += terms.shares[i] * terms.odds[i, 0]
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
    """Shrink a step, unless it ends at zero: a shrunken one would never get there."""
    if step == -alpha or (step < -alpha and not signed):
        return -alpha
    return learning_rate * step


@subroutine
def _find_edges(
    terms: LossTerms, votes: Votes, count: int, stride: int, phase: int, total: float
) -> None:
    """Find the edges of the last hypothesis and of every ``stride``-th other.

    Sums are in 60-bit fixed point: as exact as in floats, and integer sums are vectorised.
    """
    fixed, (n_rows, n_classes) = terms.fixed_gradient, terms.gradient.shape
    scale = 2.0**60 / total
    for c in range(n_classes == 2, n_classes):
        for i in range(n_rows):
            fixed[c, i] = np.int64(terms.gradient[i, c] * scale)
    for j in range(count):
        edge, is_due = 0, j == count - 1 or (j + phase) % stride == 0
        if is_due and n_classes == 2:
            for i in range(n_rows):
                edge += fixed[1, i] if votes[j, i] else -fixed[1, i]
        elif is_due:
            for i in range(n_rows):
                edge += fixed[votes[j, i], i]
        terms.edges[j] = edge / scale if is_due else np.nan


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
        right += votes[i] * terms.shares[i] * terms.odds[i, 0] * below[grade]
        wrong += votes[i] * terms.shares[i] / terms.odds[i, 0] * above[grade]
    return right, wrong


@subroutine
def _shift_odds(terms: LossTerms, votes: Votes, step: float) -> None:
    y, odds, up, down = terms.y, terms.odds, math.exp(step), math.exp(-step)
    if odds.shape[1] == 1:
        for i in range(len(y)):
            odds[i, 0] *= down if votes[i] == y[i] else up
        return
    for i in range(len(y)):
        factor = down if votes[i] == y[i] else 1.0
        for c in range(odds.shape[1]):
            odds[i, c] *= factor
        odds[i, votes[i]] *= up


@subroutine
def _shift_ranks(odds: Floats, votes: Votes, step: float) -> None:
    up, down = math.exp(step / 2), math.exp(-step / 2)
    for i in range(len(votes)):
        odds[i, 0] *= down if votes[i] else up
