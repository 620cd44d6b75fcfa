"""One bag of boosting for a number: coordinate descent on RMSE + Σ Λ_j |α_j|.

The loss is the root of the mean squared error, so the edge of a tree is about its correlation
with the residuals. One penalty then suits any unit and any level of noise.
"""

import math

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.core.jit import jit, subroutine
from fewrows.deepboost.bags import Bag
from fewrows.deepboost.pruning import Votes
from fewrows.deepboost.tree_search import ValuedTreeSearch
from fewrows.numerics.outliers import find_outliers

_PATIENCE = 10  # Rounds over which progress is measured.
_EXACT = 1e-12  # An error under this share of the largest deviation is rounding.


def boost_numbers(search: ValuedTreeSearch, X: Floats, y: Floats, weights: Floats) -> Bag:
    """Each round steps along the new tree or one older one, whichever gains more."""
    settings, alphas = search.settings, np.zeros(len(search.penalties))
    weights = _without_outliers(X, y, weights)
    shares = search.moments[:, 1] = weights / weights.sum()
    mean = float(shares @ y)
    residuals = np.where(weights > 0, y - mean, 0.0)
    unit = float(np.abs(residuals).max()) or 1.0  # So that squares neither overflow nor vanish.
    residuals /= unit
    gradient, bounds = np.empty((len(y), 2), order="F"), np.empty(len(y))
    error = _reweigh(residuals, search.moments, gradient, bounds)
    objective, steps = [error], [(0, 0, mean)]
    for round_ in range(1, settings.n_rounds + 1):
        if error < _EXACT:
            break
        search.propose(gradient, bounds, alphas)
        slot, step, price = _take_round(
            residuals, search.moments, search.votes, search.values, alphas, search.penalties,
            search.next_rival(), search.count, error, settings.learning_rate,
        )  # fmt: skip
        if step:
            error = _reweigh(residuals, search.moments, gradient, bounds)
            steps.append((round_, slot, step * unit))
            if slot == search.count:
                search.keep()
        objective.append(error + price)
        progress = objective[-1 - _PATIENCE] - objective[-1] if round_ >= _PATIENCE else np.inf
        if abs(progress) < settings.tol * error:
            break
    alphas *= unit
    alphas[0] += mean
    return Bag(alphas, steps, [unit * value for value in objective])


def _without_outliers(X: Floats, y: Floats, weights: Floats) -> Floats:
    """Under a squared loss, an outlier would take every tree. A repeated value is no outlier."""
    rows = np.flatnonzero(weights)
    outliers = rows[find_outliers(y[rows], X=X[rows])]
    weights = weights.copy()
    weights[outliers] *= weights[outliers] > np.median(weights[rows])
    return weights


@jit
def _reweigh(residuals: Floats, moments: Floats, gradient: Floats, bounds: Floats) -> float:
    """Return the RMSE, and write its gradient: as one number, and as the classes down and up."""
    squares, largest = 0.0, 0.0
    for i in range(len(residuals)):
        squares += moments[i, 1] * residuals[i] * residuals[i]
        size = abs(residuals[i]) if moments[i, 1] > 0 else 0.0
        largest = size if size > largest else largest
    scale = 1 / math.sqrt(squares) if squares > 0 else 0.0
    for i in range(len(residuals)):
        moments[i, 0] = gradient[i, 1] = scale * moments[i, 1] * residuals[i]
        gradient[i, 0], bounds[i] = -gradient[i, 1], scale * moments[i, 1] * largest
    return math.sqrt(squares)


@jit
def _take_round(
    residuals: Floats,
    moments: Floats,
    votes: Votes,
    values: Floats,
    alphas: Floats,
    penalties: Floats,
    rival: int,
    candidate: int,
    error: float,
    learning_rate: float,
) -> tuple[int, float, float]:
    """Return the slot that was moved, the step, and the new Σ Λ_j |α_j|."""
    slot, step = rival, 0.0
    for j in (rival, candidate):
        edge = 0.0
        for i in range(len(residuals)):
            edge += moments[i, 0] * values[j, votes[j, i]]
        trial = _soft_threshold(alphas[j] + error * edge, error * penalties[j]) - alphas[j]
        if abs(trial) > abs(step) + _EXACT * error:
            slot, step = j, trial
    if step != -alphas[slot]:  # A shrunken step would never reach zero.
        step *= learning_rate
    alphas[slot] += step
    for i in range(len(residuals)):
        residuals[i] -= step * values[slot, votes[slot, i]]
    price = 0.0
    for j in range(candidate + 1):
        price += penalties[j] * abs(alphas[j])
    return slot, step, price


@subroutine
def _soft_threshold(value: float, threshold: float) -> float:
    return math.copysign(abs(value) - threshold, value) if abs(value) > threshold else 0.0
