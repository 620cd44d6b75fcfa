"""How the members' probabilities become one."""

from collections.abc import Mapping

import numpy as np
from scipy.special import softmax

from fewrows.numerics.arrays import Floats
from fewrows.numerics.records import Record, require

_SMALLEST_PROBABILITY = 1e-9  # No member has a veto.


class Blend(Record):
    """P = softmax(Σ_m weights[m] · log P_m) over the members m."""

    weights: dict[str, float]

    def check(self) -> None:
        require(np.isfinite(list(self.weights.values())).all(), "weights must be finite")

    def __call__(self, member_proba: Mapping[str, Floats]) -> Floats:
        scores = sum(weight * _log(member_proba[name]) for name, weight in self.weights.items())
        return softmax(scores, axis=1)


def _log(proba: Floats) -> Floats:
    return np.log(np.maximum(proba, _SMALLEST_PROBABILITY))
