"""The scikit-learn transformer for raw tables."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fewrows.core.arrays import Floats, Ints, Labels
from fewrows.table.columns.model import TableModel, TypedTable, fit_table
from fewrows.table.frames import as_table, column_labels
from fewrows.table.names import numbered


class TableEncoder(TransformerMixin, BaseEstimator):
    """Turn a raw table into a finite matrix of numbers, with no set-up.

    Numbers stay unscaled, with the training median in missing cells. Dates become days since
    1970. Each level of a category gets a 0/1 column, as do its missing cells. Identifiers and free
    text are left out with a warning, and constant and empty columns without one.

    Text is typed by the rules of `read_table`, so ``?`` is missing, ``<0.1`` does not turn
    numbers into categories, and ``Male`` and ``male`` are one level. The columns of a new frame
    are matched by name, and extra ones are ignored.

    Parameters
    ----------
    categorical : list of str, int or bool, default=None
        Columns to treat as categories whatever they hold: names, positions or a mask. Columns
        with a categorical dtype always are.

    Attributes
    ----------
    kinds_ : dict
        What each column was taken for: "number", "date" or "category" or, if it is left out,
        "identifier", "free text", "constant" or "empty".
    source_columns_ : ndarray of shape (n_features_out,)
        The position of the input column behind each output column.
    n_features_in_ : int
        The number of columns seen in ``fit``.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if all of them are text.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"dose": ["1.5", "?", "2.5"], "sex": ["Male", "male ", "Female"]})
    >>> TableEncoder().fit_transform(X)
    array([[1.5, 0. , 1. ],
           [2. , 0. , 1. ],
           [2.5, 1. , 0. ]])
    """

    model_: TableModel

    def __init__(self, categorical: Any = None) -> None:
        self.categorical = categorical

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's kind, levels and median from a frame, array or list of rows."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """Fit, and return the encoded rows."""
        return self._fit(X)

    def transform(self, X: Any) -> Floats:
        """Encode new rows. A level that ``fit`` did not see is all zeros."""
        check_is_fitted(self)
        return self.model_.transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> Labels:
        """Return the outputs' names, such as ``dose``, ``sex=Male`` and ``sex is missing``."""
        check_is_fitted(self)
        columns = list(self.model_.schema.names if input_features is None else input_features)
        if len(columns) != self.n_features_in_:
            raise ValueError(f"input_features should have length equal to {self.n_features_in_}.")
        if input_features is not None and columns != list(
            vars(self).get("feature_names_in_", columns)
        ):
            raise ValueError("input_features is not equal to feature_names_in_.")
        names = self.model_.encoding.names(self.model_.schema, columns)
        return np.array(numbered(names), dtype=object)

    @property
    def kinds_(self) -> dict[str, str]:
        return dict(zip(self.model_.schema.names, self.model_.schema.kinds, strict=True))

    @property
    def source_columns_(self) -> Ints:
        return self.model_.encoding.source

    def _fit(self, X: Any) -> Floats:
        table = as_table(X)
        self.model_, encoded = fit_table(table, self.categorical)
        note_input_features(self, table)
        return encoded

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def typed_as_fitted(encoder: TableEncoder, X: Any) -> TypedTable:
    """Return other rows under the encoder's kinds and levels, with their own ranges and gaps."""
    values = encoder.model_.parse(X).all_columns()
    return TypedTable(encoder.model_.schema.describing(values), values)


def note_input_features(estimator: Any, table: Any) -> None:
    """Set ``n_features_in_`` and ``feature_names_in_``; validate_data refuses mixed labels."""
    labels = column_labels(table)
    estimator.n_features_in_ = table.shape[1]
    for earlier in ("feature_names_in_", "origin_"):  # Left by an earlier fit.
        vars(estimator).pop(earlier, None)
    if labels is not None and all(isinstance(label, str) for label in labels):
        estimator.feature_names_in_ = np.array(labels, dtype=object)
