"""Accuracy weighted by the v-vector."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.metrics import accuracy_score

from fewrows.numerics.scaling import fit_scaling
from fewrows.vmatrix.integrals import Smoothing, Weighting
from fewrows.vmatrix.matrices import check_rows
from fewrows.vmatrix.training import scale_rows


def v_accuracy_score(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    kernel: Smoothing = "gaussian",
    measure: Any = "empirical",
    form: str = "product",
    reference: ArrayLike | None = None,
    bandwidth: float | None = None,
) -> float:
    """Return Σ v_i [prediction_i = y_i] / Σ v_i, for the `v_vector` v of the scored rows.

    This is our reconstruction of Zhu and Shao's indicator. The weights depend on ``X``, so it has
    a scorer's signature: pass ``scoring=v_accuracy_score``, or a `functools.partial` of it.

    Parameters
    ----------
    estimator : fitted classifier
    X : array-like of shape (n_rows, n_features)
        Numeric rows. For v, each column is z-scored unless it holds only 0 and 1.
    y : array-like of shape (n_rows,)
    kernel, measure, form, reference, bandwidth
        As in `v_vector`. By default a row counts by how many scored rows are near it; with
        ``reference``, by how many of those are.

    Returns
    -------
    float
        From 0 to 1; higher is better.
    """
    weighting = Weighting(kernel, measure, form, bandwidth)
    sample, reference = check_rows(X, reference)
    v = weighting.vector(*scale_rows(fit_scaling(sample.rows), *sample, reference))
    return float(accuracy_score(y, estimator.predict(X), sample_weight=v))
