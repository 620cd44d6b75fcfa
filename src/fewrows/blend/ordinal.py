"""The member that uses the order of the classes."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from fewrows.core.arrays import Floats, Ints, Labels
from fewrows.core.description import Description
from fewrows.core.training import MostProbableMixin, read_classes
from fewrows.linear.members import RidgeClassifierMember
from fewrows.vmatrix.regressor_cv import VMatrixRegressorCV


class OrdinalMember(MostProbableMixin, BaseEstimator):
    """Kernel regression of each class's rank, and proportional odds on its held-out predictions.

    ``ranks`` holds the rank of each sorted label; by default the labels are in order.
    """

    classes_: Labels
    cv_proba_: Floats
    link_: RidgeClassifierMember
    regressor_: VMatrixRegressorCV

    def __init__(self, *, ranks: list[int] | None = None, random_state: Any = 0) -> None:
        self.ranks = ranks
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        rows = read_classes(self, X, y, sample_weight, groups)
        ranks, given = self._ranks()[rows.y], {"groups": groups, "sample_weight": rows.weights}
        self.regressor_ = VMatrixRegressorCV(random_state=self.random_state)
        scores = self.regressor_.fit(rows.X, ranks, **given).cv_predictions_
        # Without a signal, leaving a row out biases its score against its rank. Ignore that trend.
        if np.cov(scores, ranks, aweights=rows.weights)[0, 1] <= 0:
            scores = np.zeros(len(scores))
        self.link_ = RidgeClassifierMember(ordered=True, random_state=self.random_state)
        self.cv_proba_ = self.link_.fit(scores[:, None], ranks, **given).cv_proba_[:, self._ranks()]
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self.link_.predict_proba(self.regressor_.predict(X)[:, None])[:, self._ranks()]

    def _ranks(self) -> Ints:
        return np.arange(len(self.classes_)) if self.ranks is None else np.array(self.ranks)

    def _describe(self) -> Description:
        return Description(
            name="ordinal",
            title="Ordered classes",
            summary="a proportional-odds model on a kernel regression of the classes' ranks",
            explanation="Places each row on one scale, from the lowest class to the highest.",
            holds_rows=True,
        )
