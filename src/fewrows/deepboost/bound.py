"""A bound on the error of an ensemble, from its margins.

For two classes it is Theorem 1 of the paper. For C classes we repeat its proof: a vote of n
hypotheses drawn from the ensemble misjudges one of a row's C - 1 leads by ρ/2 with a chance of at
most exp(-nρ²/8) each, and the least lead has at most 2C times the complexity of one class's score.
"""

import math

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.deepboost.complexity import complexity
from fewrows.deepboost.ensemble import Ensemble

_MARGIN_GRID = np.arange(1, 21) / 20


def margin_bound(
    model: Ensemble, margins: Floats, rho: float | None, delta: float
) -> dict[str, float]:
    """Return the bound's terms at ``rho``, or at the best of a grid whose points share δ."""
    if not 0 < delta < 1:
        raise ValueError(f"delta must lie between 0 and 1; got {delta!r}.")
    if rho is not None and not 0 < rho <= 1:
        raise ValueError(f"rho must be above 0 and at most 1; got {rho!r}.")
    m, grid = len(margins), _MARGIN_GRID.tolist() if rho is None else [rho]
    log_p = math.log(model.max_size + 1)  # One family for each size, the constants' included.
    allowed = [value for value in grid if value**2 * m > log_p]
    if not allowed:
        raise ValueError(
            f"The theorem needs rho² × rows > ln(families) = {log_p:.3g}; "
            f"with {m} rows, rho must exceed {math.sqrt(log_p / m):.3g}."
        )
    n_classes = len(model.class_shares)
    mean_r = _mean_complexity(model, m) * (1 if n_classes == 2 else 2 * n_classes)
    bounds = [
        _terms(margins, value, delta / len(grid), mean_r, log_p, n_classes) for value in allowed
    ]
    return min(bounds, key=lambda terms: terms["bound"])


def _mean_complexity(model: Ensemble, m: int) -> float:
    shares = model.weight_by_size()
    sizes = np.array(list(shares), dtype=np.int64)
    r = complexity(model.base, sizes, m, model.hypotheses.n_features)
    if model.base == "stump_pairs":
        # The paper counts 4 labellings of a pair's four cells; ours are free to take all 16.
        r = np.sqrt(r**2 + (sizes > 1) * 2 * np.log(4) / m)
    return float(r @ np.array(list(shares.values())))


def _terms(
    margins: Floats, rho: float, delta: float, mean_r: float, log_p: float, n_classes: int
) -> dict[str, float]:
    m = len(margins)
    n_draws = math.ceil(4 / rho**2 * math.log((n_classes * rho / 2) ** 2 * m / log_p))
    terms = {
        "margin_loss": float(np.mean(margins <= rho)),
        "complexity": 4 / rho * mean_r,
        "families": 2 / rho * math.sqrt(log_p / m),
        "confidence": math.sqrt(n_draws * log_p / m + math.log(2 / delta) / (2 * m)),
    }
    return {"rho": rho, **terms, "bound": sum(terms.values())}
