"""Finding the three learners in a fitted model, and the rows in the form that they take."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from fewrows.auto.classifier import AutoClassifier
from fewrows.deepboost.estimator import DeepBoostEstimator
from fewrows.errors import InputError
from fewrows.mixtures.base import BaseMixtureClassifier
from fewrows.numerics.arrays import Ints
from fewrows.vmatrix.classifier_cv import VMatrixClassifierCV

_TYPES = {
    "deepboost": DeepBoostEstimator,
    "vmatrix": VMatrixClassifierCV,
    "mixture": BaseMixtureClassifier,
}


def learners_in(model: Any) -> dict[str, Any]:
    """Return a blend's members by name, or the model itself if it is one of the learners."""
    check_is_fitted(model)
    if isinstance(model, AutoClassifier):
        return model.members_
    return {name: model for name, kind in _TYPES.items() if isinstance(model, kind)}


def learner_input(model: Any, X: Any) -> Any:
    """Return the rows as the model's learners see them."""
    return model.encoder_.transform(X) if isinstance(model, AutoClassifier) else X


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
