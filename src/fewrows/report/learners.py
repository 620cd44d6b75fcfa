"""Finding a learner in a fitted model, and the rows in the form that it takes."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from fewrows.core.arrays import Ints
from fewrows.core.description import describe_model
from fewrows.core.errors import InputError


def learner_with(plot: str, model: Any, wanted: str) -> Any:
    """Return the model, or its first member, that has this plot; ``wanted`` is for the error."""
    check_is_fitted(model)
    for learner in model.members_.values() if describe_model(model).members else [model]:
        if plot in describe_model(learner).plots:
            return learner
    raise InputError(f"This plot needs a {wanted}, alone or in a blend; got {model!r}.")


def learner_input(model: Any, X: Any) -> Any:
    """Return the rows as the model's learners see them."""
    return model.encoder_.transform(X) if describe_model(model).reads_tables else X


def class_codes(model: Any, X: Any, y: ArrayLike) -> Ints:
    """Return each label's position in ``model.classes_``."""
    labels = column_or_1d(y)
    check_consistent_length(X, labels)
    codes = pd.Index(model.classes_).get_indexer(labels).astype(np.int64)
    if (codes < 0).any():
        raise InputError(
            f"y holds {labels.tolist()[codes.argmin()]!r}, which is none of the model's classes: "
            f"{', '.join(map(repr, model.classes_.tolist()))}."
        )
    return codes
