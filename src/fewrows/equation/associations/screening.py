"""A score test of every column of a wide table, by matrix products in place of fits."""

import numpy as np
from scipy import special

from fewrows.core.arrays import Floats, Ints
from fewrows.equation.associations.fitting import summed_by
from fewrows.equation.associations.predictors import standardised
from fewrows.equation.associations.regressions import Regression
from fewrows.table.columns.encoding import IS_MISSING, fit_encoding
from fewrows.table.columns.model import TypedTable


def screen(
    table: TypedTable, regression: Regression, centres: Floats, clusters: Ints | None
) -> Floats:
    """Return each column's p-value: its terms' smallest, with Bonferroni's correction.

    A term is tested by its correlation with the outcome, within centres, which for a number is the
    t test of its slope. A gap counts as the median.
    """
    encoding = fit_encoding(*table)
    source, X = encoding.source, standardised(encoding(table.values))[0]
    basis = np.linalg.qr(np.insert(centres, 0, 1.0, axis=1))[0]
    X, Y = (M - basis @ (basis.T @ M) for M in (X, regression.signals))
    if clusters is None:
        df, squares = len(X) - basis.shape[1] - 1, np.outer(np.sum(X**2, 0), np.sum(Y**2, 0))
    else:
        df = int(clusters.max())
        sums = (summed_by(clusters, X * y[:, None]) for y in Y.T)
        squares = (df + 1) * np.column_stack([np.sum(own**2, axis=0) for own in sums])
    explained = np.minimum((X.T @ Y) ** 2 / np.maximum(squares, 1e-12), 1.0).max(axis=1)
    is_value = encoding.shows != IS_MISSING
    smallest = np.ones(len(table.schema.names))
    np.minimum.at(smallest, source[is_value], special.betaincc(0.5, df / 2, explained[is_value]))
    n_terms = np.array([len(levels) if len(levels) > 2 else 1 for levels in table.schema.levels])
    return np.minimum(smallest * n_terms * Y.shape[1], 1.0)
