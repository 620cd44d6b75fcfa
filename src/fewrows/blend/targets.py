"""Notes on the target and the groups that an estimator on a raw table is given."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fewrows.core.arrays import Floats, Ints
from fewrows.core.wording import some, warn
from fewrows.numerics.copies import find_copies
from fewrows.numerics.outliers import find_outliers
from fewrows.numerics.prediction_intervals import OutcomeRange, find_range
from fewrows.table.cells.codebook import Codebook


def winsorize_outliers(y: Floats, X: Floats | None = None) -> tuple[Floats, list[str]]:
    """Return ``y`` with any outlier pulled in to the others' range, and a note that says so."""
    outliers = find_outliers(y, X=X)
    if not outliers.size:
        return y, []
    others = np.delete(y, outliers)
    note = (
        f"The target is {some([f'{y[row]:g} at position {row}' for row in outliers])} "
        "(counting rows "
        f"from 0), far from its other values, {others.min():g} to {others.max():g}, and no column "
        "accounts for that. The fit takes the nearer end of that range instead. If it is a typing "
        "error or a code for a missing value, correct it or leave out the row."
    )
    return np.clip(y, others.min(), others.max()), [note]


def possible_outcomes(y: Floats, table: Any) -> OutcomeRange:
    """Return the bounds that the values suggest, and 100% if the table's file wrote percentages."""
    possible = find_range(y)
    if y.max() <= 1 and any(column.is_share for column in Codebook.of(table).columns.values()):
        return replace(possible, high=min(possible.high, 1.0))
    return possible


def units_of_copies(X: Floats, y: Any, *, quiet: bool = False) -> Ints | None:
    """Return groups that keep copied rows together in tuning, with a warning, if there are any."""
    copies = find_copies(X, np.asarray(y))
    if copies is not None and not quiet:
        n_copies = len(copies) - copies.max() - 1
        warn([f"{n_copies:,} rows are exact copies of others, so tuning held them out together."])
    return copies


def weights_as_groups_notes(groups: ArrayLike | None, y: Any) -> list[str]:
    """Return a note if the groups look like weights, which scikit-learn's ``fit`` takes third."""
    values = np.asarray(groups)
    if values.dtype.kind not in "fiu" or values.min() < 0:
        return []
    n_pairs = len(np.unique(np.column_stack([y, values]), axis=0))
    by_class = y.dtype.kind == "i" and len(np.unique(y)) == n_pairs < len(y)
    if not ((values % 1).any() or by_class):
        return []
    note = (
        "The third argument of fit is groups, and these groups look like weights. Pass weights "
        "as sample_weight=. If they do name subjects or batches, pass them as text."
    )
    return [note]
