"""How the members' probabilities become one."""

from collections.abc import Mapping

import numpy as np
from scipy.special import softmax

from fewrows.numerics.arrays import Floats, Ints
from fewrows.numerics.calibration import smoothed_targets
from fewrows.numerics.records import Record, require
from fewrows.numerics.softmax_newton import fit_score_weights

_SMALLEST_PROBABILITY = 1e-9  # No member has a veto.

# The prior on the weights, chosen on the development tables.
_PRIOR_TOTAL = 1.05  # Members err in different rows, so their plain mean is too timid.
_SHARE_SPREAD = 0.3
_TOTAL_SPREAD = 0.1


class Blend(Record):
    """P = softmax(Σ_m weights[m] · log P_m) over the members m."""

    weights: dict[str, float]

    def check(self) -> None:
        require(np.isfinite(list(self.weights.values())).all(), "weights must be finite")

    def __call__(self, member_proba: Mapping[str, Floats]) -> Floats:
        scores = sum(weight * _log(member_proba[name]) for name, weight in self.weights.items())
        return softmax(scores, axis=1)


def fit_blend(
    held_out: Mapping[str, Floats], shares: Floats, y: Ints, groups: Ints | None
) -> Blend:
    """Weigh the members by their held-out probabilities of the training rows.

    The weights minimise the cross-entropy under a normal prior, so few rows move them little.
    A group counts as one row. A member whose weight turns negative is dropped.
    """
    if len(held_out) == 1:
        return Blend(dict.fromkeys(held_out, 1.0))
    terms = _log(np.array(list(held_out.values())))
    row_weights = np.ones(len(y)) if groups is None else 1 / np.bincount(groups)[groups]
    targets = row_weights[:, None] * smoothed_targets(y, row_weights, terms.shape[2])
    prior = _PRIOR_TOTAL * shares / shares.sum()
    precision = (np.eye(len(prior)) - 1 / len(prior)) / _SHARE_SPREAD**2 + 1 / _TOTAL_SPREAD**2
    live = np.ones(len(prior), bool)
    while True:
        within = precision[np.ix_(live, live)]
        # The prior of the live weights, given that the others are zero.
        mean = np.linalg.solve(within, precision[live] @ prior)
        weights = np.zeros(len(prior))
        weights[live] = fit_score_weights(terms[live], targets, mean, within)
        if weights.min() >= 0 or live.sum() == 1:
            weights = np.maximum(weights, 0.0) if weights.max() > 0 else prior
            return Blend(dict(zip(held_out, weights.tolist(), strict=True)))
        live[weights.argmin()] = False


def _log(proba: Floats) -> Floats:
    return np.log(np.maximum(proba, _SMALLEST_PROBABILITY))
