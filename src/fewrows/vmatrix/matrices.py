"""The V-matrix and the v-vector, for use on their own."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from fewrows.core.arrays import Floats
from fewrows.vmatrix.integrals import Smoothing, Weighting
from fewrows.vmatrix.limits import USE_LOW_RANK, check_memory
from fewrows.vmatrix.measures import Empirical


def v_matrix(
    X: ArrayLike,
    kernel: Smoothing = "step",
    measure: Any = "empirical",
    form: str = "additive",
    reference: ArrayLike | None = None,
    *,
    two_sided: bool = False,
    bandwidth: float | None = None,
) -> Floats:
    """Return V_ij = ∫ G(t - x_i) G(t - x_j) dμ(t), scaled to a mean diagonal of 1.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        The rows, used as they are. A column that is constant, in ``reference`` too, is ignored.
    kernel : {"step", "gaussian"} or callable, default="step"
        G(u) is 1 where u ≥ 0, or exp(-u² / 2σ²). A function is G for one column: it takes an array
        of gaps t - x, over σ if that is given, and returns a value of 0 or more for each.
    measure : {"empirical", "uniform", "normal"} or SciPy distribution, default="empirical"
        μ: the reference rows themselves; uniform on each column's range, widened at both ends by
        the mean gap between values; or normal with each column's mean and variance. A SciPy
        distribution, continuous or discrete, serves every column; a list has one for each column;
        a multivariate one is stood in for by 8,192 draws.
    form : {"additive", "product"}, default="additive"
        The mean of the columns' own matrices, or the integral over all columns at once.
    reference : array-like of shape (n_reference, n_features), optional
        The rows that set μ, ``X`` by default. They need no labels.
    two_sided : bool, default=False
        Add the step that faces the other way, so that a column's sign does not matter. A column
        with distribution function F then gives 1 - |F(x_i) - F(x_j)|, and the product form
        multiplies those. The Gaussian is symmetric already.
    bandwidth : float, optional
        σ. By default σ² is a quarter of the variance of ``X``: summed over the columns in the
        product form, and each column's own in the additive form.

    Returns
    -------
    ndarray of shape (n_rows, n_rows)
        Symmetric and positive semidefinite; singular if rows are tied.

    Warns
    -----
    UserWarning
        If a product has collapsed to the identity, or its effective sample size
        (Σ V_ii)² / Σ V_ii² is under a quarter of the rows.
    """
    weighting = Weighting(kernel, measure, form, bandwidth, two_sided)
    sample, reference = check_rows(X, reference)
    n_rows = len(sample.rows)
    check_memory(4 * n_rows**2, f"A V-matrix of {n_rows:,} rows", USE_LOW_RANK)
    return weighting.matrix(sample, reference)


def v_vector(
    X: ArrayLike,
    kernel: Smoothing = "step",
    measure: Any = "empirical",
    form: str = "additive",
    reference: ArrayLike | None = None,
    *,
    bandwidth: float | None = None,
) -> Floats:
    """Return v_i = ∫ G(t - x_i) dμ(t), scaled to a mean of 1.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        The rows, used as they are.
    kernel, measure, form, reference, bandwidth
        As in `v_matrix`. There is no two-sided step, which would give every row the weight 1.

    Returns
    -------
    ndarray of shape (n_rows,)
        How much of μ lies above (step) or near (Gaussian) each row.

    Warns
    -----
    UserWarning
        If a product's effective sample size (Σ v_i)² / Σ v_i² is under a quarter of the rows.
    """
    return Weighting(kernel, measure, form, bandwidth).vector(*check_rows(X, reference))


def check_rows(X: ArrayLike, reference: ArrayLike | None) -> tuple[Empirical, Floats | None]:
    """Return the rows with equal weights, and the reference rows, as finite floats."""
    rows = check_array(X, dtype=np.float64, input_name="X")
    return Empirical(rows, np.ones(len(rows))), check_reference(reference, X, "reference")


def check_reference(reference: ArrayLike | None, X: ArrayLike, name: str) -> Floats | None:
    """Refuse reference rows whose columns are not those of ``X``."""
    if reference is None:
        return None
    rows = check_array(reference, dtype=np.float64, input_name=name)
    if rows.shape[1] != (expected := np.asarray(X).shape[1]):
        raise ValueError(f"{name} has {rows.shape[1]} columns; expected {expected}.")
    ours, theirs = (list(getattr(table, "columns", ())) for table in (X, reference))
    if ours and theirs and ours != theirs:
        raise ValueError(f"{name} must have the labelled rows' columns, in the same order.")
    return rows
