"""The fitted records of the V-matrix machines."""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.core.chunks import in_chunks
from fewrows.core.records import Record, require
from fewrows.numerics.calibration import Calibration
from fewrows.numerics.limits import Limits
from fewrows.numerics.scaling import Scaling
from fewrows.vmatrix.kernels import Kernel, compare_rows
from fewrows.vmatrix.views import View

KernelFunction = Callable[[Floats, Floats], Floats]


class Expansion(Record):
    """Σ_k kernels_k(view(x), rows) coefficients_k, over kernels of one name."""

    view: View
    rows: Annotated[Floats, "rows columns"]
    kernels: tuple[Kernel, ...]
    coefficients: Annotated[Floats, "kernels rows classes"]

    def check(self) -> None:
        require(len(self.kernels) == len(self.coefficients), "one set of coefficients a kernel")
        require(len({kernel.name for kernel in self.kernels}) == 1, "kernels must be of one name")
        require(len(self.rows) > 0, "an expansion needs a row")

    def scores(self, X: Floats) -> Floats:
        return in_chunks(self._block_scores, X, max(len(self.rows), X.shape[1] // 8))

    def _block_scores(self, X: Floats) -> Floats:
        comparisons = compare_rows(self.kernels[0].name, self.view(X), self.rows)
        pairs = zip(self.kernels, self.coefficients, strict=True)
        return np.sum([kernel.of(comparisons) @ A for kernel, A in pairs], axis=0)


class KernelSum(Record):
    """What both self-tuning machines learn. It holds training rows."""

    n_features: int
    limits: Limits | None
    expansions: tuple[Expansion, ...]
    intercept: Annotated[Floats, "classes"]
    kernel_weights: dict[str, float]
    v_shrinkage: float

    def check(self) -> None:
        require(len(self.expansions) > 0, "an average needs an expansion")
        for part in self.expansions:
            require(part.view.n_features == self.n_features, "a view must take every column")
            require(part.coefficients.shape[2] == len(self.intercept), "one score per class")
        if self.limits is not None:
            require(len(self.limits.lowest) == self.n_features, "limits must cover every column")

    def scores(self, X: Floats) -> Floats:
        rows = X if self.limits is None else self.limits(X)
        return self.intercept + sum(part.scores(rows) for part in self.expansions)


class KernelAverage(KernelSum):
    """What `VMatrixClassifierCV` learned."""

    calibration: Calibration
    cv_proba: Annotated[Floats, "training_rows classes"]

    def check(self) -> None:
        super().check()
        require(len(self.calibration.offsets) == len(self.intercept), "one offset per class")

    def log_proba(self, X: Floats) -> Floats:
        """Return the calibrated scores, which fade to the classes' shares beyond the limits."""
        log_proba = self.calibration.log_proba(self.scores(X))
        if self.limits is not None:
            trust = self.limits.trust(X)
            far = trust < 1
            shares = self.cv_proba.mean(axis=0)
            log_proba[far] = np.log(shares + trust[far, None] * (np.exp(log_proba[far]) - shares))
        return log_proba


class KernelRegression(KernelSum):
    """What `VMatrixRegressorCV` learned. Its outputs stand where a classifier's classes do."""

    y_has_columns: bool
    cv_predictions: Annotated[Floats, "training_rows classes"]

    def shaped_as_y(self, predictions: Floats) -> Floats:
        return predictions if self.y_has_columns else predictions[:, 0]


class Clipping(Record):
    """Probabilities from scores that sum to 1: kept away from 0 and 1, then renormalised."""

    floor: float

    def check(self) -> None:
        require(0 < self.floor < 0.5, "floor must lie between 0 and 0.5")

    def log_proba(self, scores: Floats) -> Floats:
        # Of two scores the larger is 1 minus the smaller; of more, a cap could tie the top two.
        ceiling = 1 - self.floor if scores.shape[1] == 2 else np.inf
        clipped = np.clip(scores, self.floor, ceiling)
        return np.log(clipped / clipped.sum(axis=1, keepdims=True))


class KernelMachine(Record):
    """f(x) = kernel(scaling(x), rows) coefficients + intercept. It holds training rows.

    ``support`` numbers those rows among the training rows. ``kernel`` is None if the user supplies
    it: as a function, or precomputed, in which case ``scaling`` is None too.
    """

    n_features: int
    scaling: Scaling | None
    kernel: Kernel | None
    support: Annotated[Ints, "rows"]
    rows: Annotated[Floats, "rows columns"]
    coefficients: Annotated[Floats, "rows classes"]
    intercept: Annotated[Floats, "classes"]
    link: Calibration | Clipping

    def check(self) -> None:
        require(len(self.support) > 0, "a machine needs a row")
        if self.scaling is None:
            inside = (self.support >= 0) & (self.support < self.n_features)
            require(inside.all(), "support must number columns of the kernel matrix")
        else:
            widths = {self.n_features, len(self.scaling.scale), self.rows.shape[1]}
            require(len(widths) == 1, "rows and scales must cover every column")
        if isinstance(self.link, Calibration):
            require(len(self.link.offsets) == len(self.intercept), "one offset per class")

    def scores(self, X: Floats, supplied: KernelFunction) -> Floats:
        def block_scores(block: Floats) -> Floats:
            if self.scaling is None:
                return block[:, self.support] @ self.coefficients
            return (self.kernel or supplied)(self.scaling(block), self.rows) @ self.coefficients

        return self.intercept + in_chunks(block_scores, X, max(len(self.rows), X.shape[1] // 8))
