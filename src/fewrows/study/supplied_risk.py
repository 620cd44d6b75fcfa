"""Someone else's predicted risks, in the form of a fitted model that `validate` can score."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from fewrows.core.arrays import Floats, Labels
from fewrows.core.description import Description
from fewrows.core.training import MostProbableMixin

_NEAREST = 1e-6  # Risks stay this far from 0 and 1, which are infinite on the link's scale.


class _SuppliedRisk(BaseEstimator):
    column: str

    def fit(self, X: Any, y: Any) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def _risks(self, X: Any) -> Floats:
        return np.asarray(X[self.column], np.float64)

    def _describe(self) -> Description:
        summary = f"represented by its predicted risks (“{self.column}”)"
        return Description(name="supplied", title="Supplied risk", summary=summary)


class RiskOfClass(MostProbableMixin, _SuppliedRisk):
    """A column that holds the probability of the ``positive`` one of two ``classes``."""

    def __init__(self, column: str, classes: Labels, positive: Any) -> None:
        self.column, self.classes, self.positive = column, classes, positive

    @property
    def classes_(self) -> Labels:
        return self.classes

    def predict_proba(self, X: Any) -> Floats:
        risks = self._risks(X)[:, None]
        return np.where(self.classes == self.positive, risks, 1 - risks)


class RiskByHorizon(_SuppliedRisk):
    """A column that holds the risk of the event by one time, the only one to ask it about."""

    def __init__(self, column: str) -> None:
        self.column = column

    def predict_survival(self, X: Any, times: ArrayLike) -> Floats:
        return 1 - self._risks(X)[:, None]

    def predict(self, X: Any) -> Floats:
        """Return the log cumulative hazard, which differs from a Cox score only by a constant."""
        return np.log(-np.log1p(-np.clip(self._risks(X), _NEAREST, 1 - _NEAREST)))
