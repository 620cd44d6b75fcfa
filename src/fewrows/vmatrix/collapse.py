"""Warnings for the two ways in which a product over many columns stops being of use."""

import warnings

import numpy as np

from fewrows.core.arrays import Floats

_COLLAPSED_SHARE = 0.25
_NEGLIGIBLE = 1e-6


def warn_if_collapsed(row_weights: Floats, subject: str) -> None:
    size = row_weights.sum() ** 2 / (row_weights @ row_weights)
    if size < _COLLAPSED_SHARE * len(row_weights):
        warnings.warn(
            f"The product {subject} has collapsed onto a few rows: its effective sample size is "
            f"{size:.1f} of {len(row_weights)}. Use form='additive'.",
            stacklevel=4,
        )


def warn_if_diagonal(V: Floats) -> None:
    if len(V) > 1 and V.sum() < (1 + _NEGLIGIBLE) * np.trace(V) and np.ptp(np.diag(V)) == 0:
        warnings.warn(
            "The product V-matrix has collapsed to the identity: the effective sample size is "
            f"all {len(V)} rows, but no row is tied to another. Use form='additive'.",
            stacklevel=4,
        )
