"""The least sample for developing an equation, by the criteria of Riley and others (2019).

They ask for the R² that is expected, and we give them the one that cross-validation found.
"""

from bisect import bisect_left
from dataclasses import dataclass
from math import ceil, exp, log, pi, sqrt

from scipy.special import stdtrit

_SHRINKAGE = 0.9
_OPTIMISM = 0.05  # In R², as a share of the greatest R² that the outcome allows.
_RISK_MARGIN = 0.05
_ROWS_FOR_THE_RESIDUAL_SPREAD = 234  # Within 10%.
_MEAN_MARGIN = 0.1
_LEAST_R2 = 1e-3


@dataclass(frozen=True)
class SampleSize:
    n_parameters: int
    n_events: int | None
    """The events, or the rows of the rarest class; None for a number."""
    least_rows: int | None
    """None where the model explains nothing, since no sample is then enough."""


def least_rows_for_risks(n_parameters: int, r2: float, max_r2: float, risk: float) -> int | None:
    """Return the least n that shrinks by 10% at most, is little optimistic and pins down ``risk``.

    For P parameters and Cox and Snell's R², shrinkage S takes n = P / ((S - 1) log(1 - R² / S)).
    """
    if not r2 > _LEAST_R2:
        return None
    r2 = min(r2, 0.99 * min(max_r2, _SHRINKAGE))
    shrinkages = _SHRINKAGE, r2 / (r2 + _OPTIMISM * max_r2)
    sizes = [n_parameters / ((s - 1) * log(1 - r2 / s)) for s in shrinkages if s > r2]
    return ceil(max(*sizes, (1.96 / _RISK_MARGIN) ** 2 * risk * (1 - risk)))


def least_rows_for_times(n_parameters: int, concordance: float, event_share: float) -> int | None:
    """Return that n for Cox's model, with the R² that the concordance gives by Royston's D.

    As in their pmsampsize, the precision of the overall risk sets no least size for times.
    """
    lead = max(concordance - 0.5, 0.0)
    separation = 5.5 * lead + 10.26 * lead**3
    r2 = 1 - (1 + separation**2 * pi / 8) ** -event_share
    max_r2 = 1 - exp(2 * event_share * (log(event_share) - 1))
    return least_rows_for_risks(n_parameters, r2, max_r2, risk=0.0)


def least_rows_for_a_number(n_parameters: int, r2: float, variation: float = 0.0) -> int | None:
    """Return the least n that meets those criteria for a number, and pins down its spread and mean.

    Copas's shrinkage is 1 + (P - 2) / (n log(1 - R²')), for the apparent R²' that ``r2`` implies.
    ``variation`` is the outcome's standard deviation over its mean.
    """
    if not r2 > _LEAST_R2:
        return None
    p, r2 = n_parameters, min(r2, 0.999)
    low = ceil(max(_ROWS_FOR_THE_RESIDUAL_SPREAD + p, 1 + p * (1 - r2) / _OPTIMISM))
    candidates = range(low, low + ceil(10 * p / r2 + (3 * variation / _MEAN_MARGIN) ** 2) + 1)

    def is_enough(n: int) -> bool:
        apparent = (r2 * (n - p - 1) + p) / (n - 1)
        margin = stdtrit(n - p - 1, 0.975) * variation * sqrt((1 - r2) / n)
        return 1 + (p - 2) / (n * log(1 - apparent)) >= _SHRINKAGE and margin <= _MEAN_MARGIN

    return candidates[bisect_left(candidates, True, key=is_enough)]
