"""What the DeepBoost estimators have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from fewrows.core.arrays import Floats, Ints, Labels
from fewrows.core.description import Description
from fewrows.core.training import read_new_rows
from fewrows.core.validation import check_labels, index_labels
from fewrows.deepboost.ensemble import Ensemble, ValuedEnsemble


class DeepBoostEstimator(BaseEstimator):
    """The ways to look inside a fitted ensemble."""

    model_: Ensemble | ValuedEnsemble

    @property
    def objective_(self) -> Floats:
        """The penalised loss at the start and after each round, averaged over the bags."""
        check_is_fitted(self)
        return self.model_.objective

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the weighted gain of all splits, or of the monomials' weight."""
        check_is_fitted(self)
        totals = self.model_.hypotheses.importances(self.model_.alphas)
        return totals / (totals.sum() or 1.0)

    @property
    def weight_by_complexity_(self) -> dict[int, float]:
        """The share of Σ|α| by size: splits, or degree. Size 0 is the intercept."""
        check_is_fitted(self)
        return self.model_.weight_by_size()

    def export_text(
        self, feature_names: Sequence[str] | None = None, *, max_hypotheses: int | None = 10
    ) -> str:
        """Return the hypotheses as text, the heaviest first.

        Parameters
        ----------
        feature_names : sequence of str, optional
            By default the names seen in ``fit``, or ``x0``, ``x1`` and so on.
        max_hypotheses : int or None, default=10
            How many to show; None shows all.

        Returns
        -------
        str
        """
        check_is_fitted(self)
        if max_hypotheses is not None and max_hypotheses < 1:
            raise ValueError(f"max_hypotheses must be at least 1, or None; got {max_hypotheses}.")
        features, alphas = self._feature_names(feature_names), self.model_.alphas
        order = np.argsort(-np.abs(alphas), kind="stable")[: np.count_nonzero(alphas)]
        shown = order[:max_hypotheses].tolist()
        lines = [f"{len(shown)} of {len(order)} hypotheses, the heaviest first"]
        for index in shown:
            body = self.model_.hypotheses.describe(index, features, self._leaf_names(index))
            lines += ["", f"weight {alphas[index]:.4g}", *(f"    {line}" for line in body)]
        return "\n".join(lines)

    def _describe(self) -> Description:
        return Description(
            name="deepboost",
            title="DeepBoost",
            summary="complexity-penalised boosted trees (DeepBoost; Cortes, Mohri and Syed, 2014)",
            explanation="A vote of many small rules, in which a more complex rule has to earn its "
            "place.",
            plots=("complexity", "margins") if hasattr(self, "margins") else ("complexity",),
        )

    def _typical_row(self) -> Floats:
        return self.model_.hypotheses.typical_row()

    def _feature_names(self, given: Sequence[str] | None) -> list[str]:
        numbered = [f"x{j}" for j in range(self.n_features_in_)]
        names = getattr(self, "feature_names_in_", numbered) if given is None else given
        if len(names) != len(numbered):
            raise ValueError(f"feature_names holds {len(names)} names; expected {len(numbered)}.")
        return list(map(str, names))

    def _leaf_names(self, hypothesis: int) -> list[str]:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


class VotingEstimator(DeepBoostEstimator):
    """An estimator whose hypotheses vote for labels."""

    classes_: Labels
    model_: Ensemble

    def _leaf_names(self, hypothesis: int) -> list[str]:
        return list(map(str, self.classes_))

    def _scores(self, X: ArrayLike) -> Floats:
        values = read_new_rows(self, X)
        return self.model_.scores(values)

    def _codes(self, y: ArrayLike) -> Ints:
        return index_labels(check_labels(y), self.classes_)
