"""The public ``explain``: each row's prediction, split among its columns."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from fewrows.core.arrays import Floats
from fewrows.core.description import describe_model
from fewrows.core.errors import InputError
from fewrows.core.training import read_new_rows
from fewrows.numerics.shapley import n_references_for, shapley_values
from fewrows.outcomes.choice import outcome_of
from fewrows.table.columns.encoding import AS_NUMBER
from fewrows.table.columns.model import TableModel
from fewrows.table.columns.parsing import ParsedRows
from fewrows.table.frames import column_labels
from fewrows.table.names import numbered

_SPEED_OF_AN_EQUATION = 12  # It predicts at least this many times as fast as a blend.


def explain(
    model: Any, X: Any, *, positive: Any = None, horizon: float | None = None
) -> pd.DataFrame:
    """Split each row's prediction among its columns.

    The parts are Shapley values against a few typical rows, which are made from summaries saved
    with the model. A row's parts do not depend on the other rows of X. They describe the model,
    not causes.

    Parameters
    ----------
    model : estimator
        A fitted classifier, regressor or survival model of this package.
    X : DataFrame or array-like of shape (n_samples, n_features)
        The rows, as for ``model.predict``.
    positive : label, optional
        The class whose probability is explained. Of two it defaults to the second, and of more to
        each row's most probable one.
    horizon : float, optional
        For a survival model, the time by which the risk is explained.

    Returns
    -------
    DataFrame
        ``baseline``, the prediction for typical rows, and then what each column adds to it. A row
        sums to its probability, number or risk.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from fewrows import EquationRegressor, explain
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = EquationRegressor().fit(X, y)
    >>> parts = explain(model, X[:3])
    >>> bool(abs(parts.sum(axis=1) - model.predict(X[:3])).max() < 1e-9)
    True
    """
    check_is_fitted(model)
    outcome = outcome_of(model, positive=positive, horizon=horizon)
    named = outcome.settings().get("positive")
    explained = (
        list(outcome.explained.values()) if named is None else [outcome.explained[str(named)]]
    )

    def estimate(rows: Any) -> Floats:
        return outcome.estimate(model, rows)[:, explained]

    if (description := describe_model(model)).reads_tables:
        speed = _SPEED_OF_AN_EQUATION if description.name == "equation" else 1
        names, parts = _of_a_table(estimate, model.encoder_.model_, X, speed)
    elif hasattr(model, "_typical_row"):
        names, parts = _of_numbers(estimate, model, X)
    else:
        raise InputError(
            f"A {type(model).__name__} cannot be explained: that takes a classifier, regressor or "
            "survival model of fewrows, which knows what a typical row is."
        )
    index = X.index if isinstance(X, pd.DataFrame) else None
    return pd.DataFrame(parts, index=index, columns=list(numbered(["baseline", *names])))


def _of_a_table(
    estimate: Callable[[Any], Floats], table: TableModel, X: Any, speed: int
) -> tuple[list[str], Floats]:
    """A column that X has and the model does not use gets zeros."""
    parsed, schema = table.read(X), table.schema
    references = typical_rows(table, n_references_for(len(schema.used), speed))
    parts = np.zeros((len(parsed.values), 1 + len(schema.names)))
    parts[:, [0, *(1 + j for j in schema.used)]] = shapley_values(
        lambda values: estimate(ParsedRows.of_values(schema, values)), parsed.values, references
    )
    given = () if isinstance(X, ParsedRows) else column_labels(X) if hasattr(X, "columns") else None
    present = set(schema.names if given is None else map(str, given))
    shown = sorted({*schema.used, *(j for j, name in enumerate(schema.names) if name in present)})
    return [schema.names[j] for j in shown], parts[:, [0, *(1 + j for j in shown)]]


def _of_numbers(estimate: Callable[[Any], Floats], model: Any, X: Any) -> tuple[list[str], Floats]:
    rows, names = read_new_rows(model, X), getattr(model, "feature_names_in_", None)
    as_input = np.asarray if names is None else partial(pd.DataFrame, columns=names)
    references = np.tile(model._typical_row(), (n_references_for(rows.shape[1]), 1))
    parts = shapley_values(lambda values: estimate(as_input(values)), rows, references)
    return [f"x{j}" for j in range(rows.shape[1])] if names is None else list(names), parts


def typical_rows(table: TableModel, count: int) -> Floats:
    """Return typed cells of the used columns, which take evenly spaced quantiles in random order.

    A model of format 1 has no summaries, so its numbers take their median, and its levels turns.
    """
    schema, summaries, encoding = table.schema, table.summaries, table.encoding
    rng = np.random.default_rng(0)
    rows = np.empty((count, len(schema.used)))
    is_number = encoding.shows == AS_NUMBER
    medians = dict(zip(encoding.source[is_number].tolist(), encoding.fill[is_number], strict=True))
    for index, j in enumerate(schema.used):
        known = 1.0 if summaries is None else 1 - schema.missing[j] / summaries.n_rows
        shares = (rng.permutation(count) + 0.5) / count / known
        if schema.kinds[j] == "category":
            counts = np.array(
                summaries.level_counts[j] if summaries else [1] * len(schema.levels[j])
            )
            order = np.argsort(-counts, kind="stable")
            cuts = np.cumsum(counts[order])[:-1] / counts.sum()
            cells = order[np.searchsorted(cuts, shares)].astype(np.float64)
        else:
            cells = summaries.quantile(shares, j) if summaries else medians.get(j, schema.low[j])
        rows[:, index] = np.where(shares > 1, np.nan, cells)
    return rows
