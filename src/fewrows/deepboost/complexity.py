"""Bounds on the Rademacher complexity of each hypothesis family."""

import numpy as np
from scipy.special import gammaln

from fewrows.core.arrays import Floats, Ints
from fewrows.deepboost.settings import Base, BoostSettings


def complexity(base: Base, sizes: Ints, m: float, d: int) -> Floats:
    """Return r for hypotheses of these sizes (splits or degree), on m rows and d features.

    Trees, stumps and pairs follow sections 4.1 and 4.2 of the paper. Monomials follow from
    Massart's lemma: there are C(d + k - 1, k) of degree k, each with two signs.
    """
    if base == "trees":
        return np.sqrt((4 * sizes + 2) * np.log2(d + 2) * np.log(m + 1) / m)
    if base == "monomials":
        log_count = np.log(2) + gammaln(d + sizes) - gammaln(sizes + 1) - gammaln(d)
    else:
        log_count = np.log(2 * m * d) + (sizes > 1) * np.log(m * max(d - 1, 1))
    return np.sqrt(2 * log_count / m)


def penalties_by_size(settings: BoostSettings, max_size: int, m: float, d: int) -> Floats:
    """Return Λ = λ r + β for each size from 0. Size 0 is a constant, free if an intercept."""
    r = complexity(settings.base, np.arange(max_size + 1), m, d)
    penalties = settings.complexity_penalty * r + settings.l1_penalty
    if settings.fit_intercept:
        penalties[0] = 0.0
    return penalties
