"""How the members' probabilities become one."""

from collections.abc import Mapping

import numpy as np
from scipy.special import softmax

from fewrows.core.arrays import Floats, Ints
from fewrows.core.records import Record, require
from fewrows.numerics.softmax_newton import fit_score_weights

_SMALLEST_PROBABILITY = 1e-9  # Else one member's zero would rule a class out.

# The prior on the weights, chosen on the development tables.
_PRIOR_TOTAL = 1.05  # Members err in different rows, so their plain mean is underconfident.
_SHARE_SPREAD = 0.3
_TOTAL_SPREAD = 0.2


class Blend(Record):
    """P = softmax(Σ_m weights[m] · log P_m) over the members m."""

    weights: dict[str, float]
    class_shares: Floats | None
    """None in the first version of the model file, whose probabilities never fade."""

    def check(self) -> None:
        require(np.isfinite(list(self.weights.values())).all(), "weights must be finite")

    def __call__(self, member_proba: Mapping[str, Floats]) -> Floats:
        scores = sum(self.weights[name] * _log(proba) for name, proba in member_proba.items())
        return softmax(scores, axis=1)

    def faded(self, proba: Floats, trust: Floats) -> Floats:
        """Mix each row's probabilities with the class shares, keeping ``trust`` of them."""
        if self.class_shares is None:
            return proba
        return trust[:, None] * proba + np.outer(1 - trust, self.class_shares)


def fit_blend(held_out: Mapping[str, Floats], shares: Floats, y: Ints, counts: Floats) -> Blend:
    """Weigh the members by their held-out probabilities of rows that count as ``counts`` rows."""
    terms = _log(np.array(list(held_out.values())))
    targets = counts[:, None] * (y[:, None] == np.arange(terms.shape[2]))
    weights = _stack(terms, targets, shares / shares.sum()) if len(terms) > 1 else np.ones(1)
    class_shares = targets.sum(axis=0) / counts.sum()
    return Blend(dict(zip(held_out, weights.tolist(), strict=True)), class_shares)


def _stack(terms: Floats, targets: Floats, shares: Floats) -> Floats:
    """Minimise the cross-entropy under a normal prior, so that few rows move the weights little.

    A member whose weight turns negative is dropped.
    """
    prior = _PRIOR_TOTAL * shares
    precision = (np.eye(len(prior)) - 1 / len(prior)) / _SHARE_SPREAD**2 + 1 / _TOTAL_SPREAD**2
    live = np.ones(len(prior), bool)
    while True:
        within = precision[np.ix_(live, live)]
        # The prior of the remaining weights, given that the others are zero.
        mean = np.linalg.solve(within, precision[live] @ prior)
        weights = np.zeros(len(prior))
        weights[live] = fit_score_weights(terms[live], targets, mean, within)
        if weights.min() >= 0 or live.sum() == 1:
            return np.maximum(weights, 0.0) if weights.max() > 0 else prior
        live[weights.argmin()] = False


def _log(proba: Floats) -> Floats:
    return np.log(np.maximum(proba, _SMALLEST_PROBABILITY))
