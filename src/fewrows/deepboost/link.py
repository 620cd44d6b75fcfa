"""The probabilities at which given scores would minimise a smooth loss."""

import numpy as np
from scipy.special import log_softmax

from fewrows.core.arrays import Floats
from fewrows.core.records import Record


class Link(Record):
    """P = q = softmax(slope * scores), or P ∝ q (e - (e - 1) q) under the logistic offset.

    With two classes the second is σ(1 + f) / (σ(1 + f) + σ(1 - f)).
    """

    slope: float
    margin_offset: bool

    def log_proba(self, scores: Floats) -> Floats:
        log_q = log_softmax(self.slope * scores, axis=1)
        if not self.margin_offset:
            return log_q
        return log_softmax(log_q + np.log(np.e - (np.e - 1) * np.exp(log_q)), axis=1)
