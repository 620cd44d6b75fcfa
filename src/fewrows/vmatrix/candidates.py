"""What `VMatrixClassifierCV` tries: a candidate is a view, a kernel, a scale and a penalty."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewrows.numerics.arrays import Floats
from fewrows.numerics.scaling import fit_clipped_view
from fewrows.vmatrix.kernels import KernelName
from fewrows.vmatrix.views import View, fit_rank_view


class KernelFamily(NamedTuple):
    """Kernels of one name on one view, which share their distances. A scale costs one `eigh`."""

    fit_view: Callable[[Floats, Floats], View]  # Takes the rows and their weights.
    kernel: KernelName
    scales: dict[str, float]  # Multiples of `unit_gamma`, by the name that a reader sees.


FAMILIES = (
    KernelFamily(fit_clipped_view, "linear", {"linear": 1.0}),
    KernelFamily(fit_clipped_view, "rbf", {"RBF, wide": 0.5, "RBF, narrow": 2.5}),
    KernelFamily(fit_rank_view, "laplacian", {"Laplacian, wide": 0.25, "Laplacian, narrow": 1.5}),
)
PENALTIES = np.logspace(-4, 2, 13)
