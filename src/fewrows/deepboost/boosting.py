"""One bag of boosting under the exponential or logistic loss."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.optimize import brentq

from fewrows.core.arrays import Floats, Ints
from fewrows.core.jit import Fields
from fewrows.deepboost import descent
from fewrows.deepboost.bags import Bag
from fewrows.deepboost.monomial_search import MonomialSearch
from fewrows.deepboost.search import HypothesisSearch
from fewrows.deepboost.tree_search import TreeSearch

_VANISHED = 1e-60  # Below this Z, products of weights would underflow.
_LONGEST_STEP = 32.0  # Ends the line search along a monomial that makes no error.
_UNSEEN = 1e-6  # The starting share of a class of zero weight, relative to the rarest other.

RoundResult = tuple[int, float, float, float]
"""What a round returns: the slot (-1 for none), the step, the objective and Z."""


def margin_changes(search: HypothesisSearch, y: Ints, slot: int) -> Floats:
    """Return Δ, the rise in each term's margin per unit weight of a hypothesis: (rows, terms)."""
    classes, values = search.outputs(slot)
    task, is_right = search.settings.task, (classes == y)[:, None]
    if task == "ranking":
        return (values * (classes - 0.5))[:, None]
    if task in ("sum", "compsum"):
        is_named = classes[:, None] == np.arange(search.settings.n_classes)
        return values[:, None] * (is_right.astype(np.float64) - is_named)
    return values[:, None] * (2.0 * is_right - 1.0)


def boost(search: HypothesisSearch, y: Ints, weights: Floats, n_rows: float) -> Bag:
    """Minimise loss + Σ Λ_j |α_j| by coordinate descent, one coordinate a round."""
    settings = search.settings
    alphas = _starting_alphas(search, y, weights)
    terms = _starting_terms(search, y, weights, alphas)
    by_grade = np.empty((2, y.max() + 1)) if settings.task == "ranking" else None
    objective, total = descent.reweigh(terms, by_grade)
    bag = Bag(alphas, [(0, j, alphas[j]) for j in np.flatnonzero(alphas).tolist()], [objective])
    if isinstance(search, TreeSearch):
        rule = descent.StepRule(settings.learning_rate, settings.task != "maxsum", n_rows)
        take_round = partial(_tree_round, search, tuple(rule), tuple(terms), by_grade, alphas)
    else:
        assert isinstance(search, MonomialSearch)
        take_round = partial(_monomial_round, search, terms, by_grade, alphas)
    is_second_try = False
    for round_ in range(1, settings.n_rounds + 1):
        if not is_second_try:
            search.propose(terms.gradient, terms.weights, alphas)
        slot, step, objective, total = take_round(total)
        is_kept = slot == search.count
        if is_kept:
            search.keep()
        elif not (search.reject() or is_second_try) and slot < 0:
            break
        is_second_try = not (is_kept or is_second_try) and settings.retries_candidates
        bag.objective.append(objective if slot >= 0 else bag.objective[-1])
        if slot >= 0:
            bag.steps.append((round_, slot, step))
        if total < _VANISHED:
            break
    return bag


def _starting_alphas(search: HypothesisSearch, y: Ints, weights: Floats) -> Floats:
    """Start the intercepts at the class shares, which is optimal without the logistic offset."""
    settings, alphas = search.settings, np.zeros(len(search.penalties))
    if settings.fit_intercept and settings.task != "maxsum":
        totals = np.bincount(y, weights, settings.n_classes)
        # A class missing only from this bag starts at half the rarest class's share.
        rarity = np.where(np.bincount(y, minlength=len(totals)), 0.5, _UNSEEN)
        logs = np.log(np.where(totals > 0, totals, rarity * totals[totals > 0].min()))
        alphas[: len(logs)] = (logs - logs.min()) / (2 if settings.loss == "exponential" else 1)
    return alphas


def _starting_terms(
    search: HypothesisSearch, y: Ints, weights: Floats, alphas: Floats
) -> descent.LossTerms:
    settings, shares = search.settings, weights / weights.sum()
    kind = descent.EXPONENTIAL if settings.loss == "exponential" else descent.LOGISTIC
    if settings.task == "ranking":
        by_grade = np.bincount(y, shares)
        share_of_pairs = by_grade[1:] @ np.cumsum(by_grade)[:-1]
        shares, odds = shares * np.sqrt(math.e / share_of_pairs), np.ones((1, len(y)))
    else:
        intercepts = alphas[: settings.n_classes]
        by_class = np.exp(float(settings.margin_offset) - intercepts[:, None] + intercepts)
        np.fill_diagonal(by_class, 0.0)
        has_one_term = settings.task in ("binary", "maxsum")
        odds = (by_class.max(axis=1, keepdims=True) if has_one_term else by_class)[y].T.copy()
    return descent.LossTerms(
        kind=descent.COMPSUM if settings.task == "compsum" else kind,
        y=y,
        shares=shares,
        least_share=float(shares[shares > 0].min()),
        odds=odds,
        scales=shares.copy(),
        gradient=np.empty((len(y), settings.n_classes), order="F"),
        weights=np.empty(len(y)),
        leads=np.empty((settings.n_classes, len(y)), np.int32),
        edges=np.empty(len(alphas)),
    )


def _tree_round(
    search: TreeSearch,
    rule: Fields,
    terms: Fields,
    by_grade: Floats | None,
    alphas: Floats,
    total: float,
) -> RoundResult:
    """Scoring every older tree would cost more than a randomised search, so only one competes."""
    rival = search.next_rival() if search.settings.is_random else descent.ALL_RIVALS
    return descent.take_round(
        terms, by_grade, rule, search.votes, alphas, search.penalties, search.count + 1, rival,
        total,
    )  # fmt: skip


def _monomial_round(
    search: MonomialSearch,
    terms: descent.LossTerms,
    by_grade: Floats | None,
    alphas: Floats,
    total: float,
) -> RoundResult:
    """Step by a line search: the closed form is far too short for values well inside [-1, 1]."""
    slot = descent.steepest(search.edges(terms.gradient), alphas, search.penalties, total, True)
    if slot < 0:
        return slot, 0.0, 0.0, total
    changes, start = margin_changes(search, terms.y, slot).T, terms.odds.copy()
    (classes, values), rows = search.outputs(slot), np.arange(len(terms.y))

    def move(step: float) -> tuple[float, float]:
        np.multiply(start, np.exp(-step * changes), out=terms.odds)
        return descent.reweigh(terms, by_grade)

    def edge(step: float) -> float:
        move(step)
        return float(terms.gradient[rows, classes] @ values)

    step = _line_minimum(edge, alphas[slot], search.penalties[slot])
    step = descent.damp(step, alphas[slot], search.settings.learning_rate, True)
    alphas[slot] += step
    loss, total = move(step)
    return slot, step, loss + float(search.penalties @ np.abs(alphas)), total


def _line_minimum(edge: Callable[[float], float], alpha: float, penalty: float) -> float:
    """Return the step at which the edge meets the penalty."""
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
