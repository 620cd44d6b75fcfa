"""What a weight means: a row of weight w counts as w rows, and one of weight zero as none."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from fewrows.core.arrays import Floats

MAX_MEAN_COUNT = 10.0  # Larger mean weights would make a fixed grid of penalties too weak.
_NEGLIGIBLE = 1e-12  # A weight under this share of the largest counts as zero.


def check_sample_weight(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    """Return a fresh array of one non-negative weight per row, not all zero."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}; expected ({n_rows},).")
    if (weights < 0).any():
        raise ValueError("sample_weight must not be negative.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero; at least one weight must be positive.")
    return np.where(weights > _NEGLIGIBLE * weights.max(), weights, 0.0)


def count_rows(weights: Floats, max_mean: float = np.inf) -> float:
    """Return Σ weights, held between n and ``max_mean`` · n, for n rows of positive weight."""
    n_weighted = np.count_nonzero(weights)
    return float(np.clip(weights.sum(), n_weighted, max_mean * n_weighted))


def as_counts(weights: Floats, max_mean: float = np.inf) -> Floats:
    """Rescale weights that cannot be counts, such as shares, so that they sum to `count_rows`."""
    return weights * (count_rows(weights, max_mean) / weights.sum())
