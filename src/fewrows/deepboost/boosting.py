"""One bag of boosting under the exponential or logistic loss."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from fewrows.deepboost import descent
from fewrows.deepboost.monomial_search import MonomialSearch
from fewrows.deepboost.search import HypothesisSearch
from fewrows.deepboost.tree_search import TreeSearch
from fewrows.numerics.arrays import Floats

_VANISHED = 1e-60  # Below this Z, products of weights would underflow.
_LONGEST_STEP = 32.0  # Ends the line search along a monomial that makes no error.

RoundResult = tuple[int, float, float, float]
"""What a round returns: the slot (-1 for none), the step, the objective and Z."""


class Bag(NamedTuple):
    """One run of a solver. Round 0 is the starting point."""

    alphas: Floats
    steps: list[tuple[int, int, float]]  # round, slot, change in alpha
    objective: list[float]


def margin_changes(search: HypothesisSearch, slot: int) -> Floats:
    """Return Δ, the rise in each term's margin per unit weight of a hypothesis: (rows, terms)."""
    classes, values = search.outputs(slot)
    task, is_right = search.settings.task, (classes == search.y)[:, None]
    if task in ("sum", "compsum"):
        is_named = classes[:, None] == np.arange(search.settings.n_classes)
        return values[:, None] * (is_right.astype(np.float64) - is_named)
    return values[:, None] * (is_right - 0.5) * (1.0 if task == "ranking" else 2.0)


def boost(search: HypothesisSearch, weights: Floats, n_rows: float) -> Bag:
    """Minimise loss + Σ Λ_j |α_j| by coordinate descent, one coordinate a round."""
    settings = search.settings
    alphas = _starting_alphas(search, weights)
    terms = _starting_terms(search, weights, alphas)
    objective, total = descent.reweigh(terms)
    bag = Bag(alphas, [(0, j, alphas[j]) for j in np.flatnonzero(alphas).tolist()], [objective])
    rate, signed = settings.learning_rate, settings.task != "maxsum"
    votes = search.votes if isinstance(search, TreeSearch) else None
    for round_ in range(1, settings.n_rounds + 1):
        search.propose(terms.gradient, alphas)
        if votes is not None:
            slot, step, objective, total = descent.take_round(
                terms, votes, alphas, search.penalties, search.count + 1, total, rate, signed,
                n_rows,
            )  # fmt: skip
        else:
            assert isinstance(search, MonomialSearch)
            slot, step, objective, total = _monomial_round(search, terms, alphas, total)
        if slot < 0 and not settings.is_random:
            break
        bag.objective.append(objective if slot >= 0 else bag.objective[-1])
        if slot >= 0:
            bag.steps.append((round_, slot, step))
        if slot == search.count:
            search.keep()
        if total < _VANISHED:
            break
    return bag


def _starting_alphas(search: HypothesisSearch, weights: Floats) -> Floats:
    """Start the intercepts at the class shares, which is optimal without the logistic offset."""
    settings, alphas = search.settings, np.zeros(len(search.penalties))
    if settings.fit_intercept and settings.task != "maxsum":
        totals = np.bincount(search.y, weights, settings.n_classes)
        logs = np.log(np.where(totals > 0, totals, totals[totals > 0].min() / 2))
        alphas[: len(logs)] = (logs - logs.min()) / (2 if settings.loss == "exponential" else 1)
    return alphas


def _starting_terms(search: HypothesisSearch, weights: Floats, alphas: Floats) -> descent.LossTerms:
    settings, y = search.settings, search.y
    intercepts, offset = alphas[: settings.n_classes], float(settings.margin_offset)
    gradient = np.empty((len(y), settings.n_classes))
    if settings.task == "ranking":
        shares = weights / np.bincount(y, weights)[y]
        odds = np.full((len(y), 1), np.exp(offset / 2))
        return descent.LossTerms(descent.RANKING, y, shares, odds, gradient)
    by_class = np.exp(offset - intercepts[:, None] + intercepts)
    np.fill_diagonal(by_class, 0.0)
    if settings.task in ("binary", "maxsum"):
        by_class = by_class.max(axis=1, keepdims=True)
    kind = descent.EXPONENTIAL if settings.loss == "exponential" else descent.LOGISTIC
    kind = descent.COMPSUM if settings.task == "compsum" else kind
    return descent.LossTerms(kind, y, weights / weights.sum(), by_class[y], gradient)


def _monomial_round(
    search: MonomialSearch, terms: descent.LossTerms, alphas: Floats, total: float
) -> RoundResult:
    """Step by a line search: the closed form is far too short for values well inside [-1, 1]."""
    # A ranker's score is half a classifier's, and its gradient already holds the half.
    slot = descent.steepest(search.edges(terms.gradient), alphas, search.penalties, total, True)
    if slot < 0:
        return slot, 0.0, 0.0, total
    changes, start = margin_changes(search, slot), terms.odds.copy()
    step = _line_minimum(search, slot, terms, changes, alphas[slot])
    step = descent.damp(step, alphas[slot], search.settings.learning_rate, True)
    alphas[slot] += step
    np.multiply(start, np.exp(-step * changes), out=terms.odds)
    loss, total = descent.reweigh(terms)
    return slot, step, loss + float(search.penalties @ np.abs(alphas)), total


def _line_minimum(
    search: HypothesisSearch, slot: int, terms: descent.LossTerms, changes: Floats, alpha: float
) -> float:
    """Return the step at which the edge meets the penalty. ``terms`` is left at a trial step."""
    classes, values = search.outputs(slot)
    rows, start, penalty = np.arange(len(values)), terms.odds.copy(), search.penalties[slot]

    def edge(step: float) -> float:
        np.multiply(start, np.exp(-step * changes), out=terms.odds)
        descent.reweigh(terms)
        return float(terms.gradient[rows, classes] @ values)

    to_zero = float(np.clip(-alpha, -_LONGEST_STEP, _LONGEST_STEP))
    edge_at_zero = edge(to_zero)
    if to_zero == -alpha and abs(edge_at_zero) <= penalty:
        return -alpha
    target = np.copysign(penalty, edge_at_zero if to_zero == -alpha else alpha)
    direction, near = np.sign(edge(0.0) - target), 0.0
    for far in _doublings(direction):
        if direction * (edge(far) - target) <= 0:
            return brentq(lambda step: edge(step) - target, near, far, xtol=1e-9)
        near = far
    return near


def _doublings(first: float) -> Iterator[float]:
    while 0 < abs(first) <= _LONGEST_STEP:
        yield first
        first *= 2
