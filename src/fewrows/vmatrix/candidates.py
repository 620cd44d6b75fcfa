"""What the self-tuning machines try: a candidate is a view, a kernel, a scale and a penalty."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.numerics.scaling import fit_clipped_view, fit_scaling
from fewrows.vmatrix.kernels import KernelName
from fewrows.vmatrix.views import View, fit_rank_view

PENALTIES = np.logspace(-6, 2, 17)
"""Spectra and smooth physical laws need the small ones."""

_LABEL_PENALTIES = PENALTIES[4:]


class KernelFamily(NamedTuple):
    """Kernels of one name on one view, which share their distances."""

    fit_view: Callable[[Floats, Floats], View]  # Takes the rows and their weights.
    kernel: KernelName
    scales: dict[str, float]  # Multiples of `unit_gamma`, by the name that a reader sees.
    penalties: Floats = PENALTIES
    learns_columns: bool = False  # Whether each column's own scale is learned from the targets.
    few_rows_only: tuple[str, ...] = ()  # Scales that are skipped above `FEW_ROWS`, for time.


FOR_CLASSES = (
    KernelFamily(fit_clipped_view, "linear", {"linear": 1.0}, _LABEL_PENALTIES),
    KernelFamily(fit_scaling, "linear", {"linear, unclipped": 1.0}),
    KernelFamily(fit_clipped_view, "rbf", {"RBF, wide": 0.5, "RBF, narrow": 2.5}, _LABEL_PENALTIES),
    KernelFamily(
        fit_rank_view,
        "laplacian",
        {"Laplacian, wide": 0.25, "Laplacian, narrow": 1.5},
        _LABEL_PENALTIES,
        few_rows_only=("Laplacian, wide",),
    ),
)
FOR_NUMBERS = (
    KernelFamily(fit_scaling, "linear", {"linear": 1.0}),
    KernelFamily(fit_scaling, "matern", {"Matérn, learned scales": 0.35}, learns_columns=True),
    KernelFamily(fit_clipped_view, "rbf", {"RBF": 0.1}),
    KernelFamily(fit_rank_view, "laplacian", {"Laplacian": 0.25}),
)
FOR_NOISY_NUMBERS = tuple(family._replace(penalties=PENALTIES[9:]) for family in FOR_NUMBERS[2:])
