"""What `VMatrixClassifierCV` tries: a candidate is a view, a kernel, a scale and a penalty."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewrows.numerics.arrays import Floats
from fewrows.vmatrix.kernels import KernelName
from fewrows.vmatrix.views import View, fit_clipped_view, fit_rank_view


class Family(NamedTuple):
    """Kernels that share a view, and so share their distances. Each scale is one decomposition."""

    fit_view: Callable[[Floats, Floats], View]  # Takes the rows and their weights.
    kernel: KernelName
    scales: tuple[float, ...]  # Multiples of `unit_gamma`.


FAMILIES = (
    Family(fit_clipped_view, "rbf", (0.1, 0.5, 2.5)),
    Family(fit_rank_view, "laplacian", (0.25, 1.5)),
)
PENALTIES = np.logspace(-4, 2, 13)
