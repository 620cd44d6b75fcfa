"""DeepBoost for ranking."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length

from fewrows.core.arrays import Floats, Ints, Labels
from fewrows.core.training import read_classes, read_new_rows
from fewrows.core.validation import draw_seeds
from fewrows.core.weights import check_sample_weight
from fewrows.deepboost.ensemble import Ensemble
from fewrows.deepboost.estimator import VotingEstimator
from fewrows.deepboost.settings import ranker_settings


class DeepBoostRanker(VotingEstimator):
    """Scores that put rows of a higher grade above those of a lower one.

    Minimises the mean of ``exp(1 - f(x⁺) + f(x⁻))`` over all pairs of rows in which x⁺ has the
    higher grade, plus DeepBoost's penalty. No pair is ever formed: a round is linear in the rows.
    Grades rise in the order of ``classes_``. Missing values (NaN) need no preparation.

    Parameters
    ----------
    base : {"trees", "stumps", "stump_pairs", "monomials"}, default="trees"
        The family of hypotheses.
    max_depth : int, default=4
        The greatest depth of a tree or degree of a monomial, up to 16.
    n_rounds : int, default=100
        Rounds in each bag.
    complexity_penalty : float or "auto", default="auto"
        λ, the price of a hypothesis's complexity. "auto" is 0.15.
    l1_penalty : float, default=0.0
        β, which every hypothesis pays alike.
    learning_rate, subsample, max_features, n_bags, max_bins, max_thresholds, criterion
        As in `DeepBoostClassifier`, with the same defaults.
    random_splits : bool, default=False
        As in `DeepBoostClassifier`.
    random_state : int, RandomState or None, default=0
        Seeds the sampling of rows, columns and thresholds.

    Attributes
    ----------
    classes_ : ndarray of shape (n_grades,)
        The sorted labels.
    """

    classes_: Labels
    model_: Ensemble

    def __init__(
        self,
        base: str = "trees",
        *,
        max_depth: int = 4,
        n_rounds: int = 100,
        complexity_penalty: float | str = "auto",
        l1_penalty: float = 0.0,
        learning_rate: float = 0.5,
        subsample: float = 0.5,
        max_features: float | str | None = "auto",
        n_bags: int | str = "auto",
        max_bins: int = 255,
        max_thresholds: int | str = "auto",
        criterion: str = "gini",
        random_splits: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.base = base
        self.max_depth = max_depth
        self.n_rounds = n_rounds
        self.complexity_penalty = complexity_penalty
        self.l1_penalty = l1_penalty
        self.learning_rate = learning_rate
        self.subsample = subsample
        self.max_features = max_features
        self.n_bags = n_bags
        self.max_bins = max_bins
        self.max_thresholds = max_thresholds
        self.criterion = criterion
        self.random_splits = random_splits
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the ensemble.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Numbers, with NaN for a missing value.
        y : array-like of shape (n_rows,)
            Labels of two classes, or grades as whole numbers.
        sample_weight : array-like of shape (n_rows,), optional
            A pair weighs the product of its rows' weights.

        Returns
        -------
        self
        """
        from fewrows.deepboost.solver import fit_ensemble

        rows = read_classes(self, X, y, sample_weight).with_weight()
        if rows.n_classes > 2 and isinstance(self.classes_[0], str):
            raise ValueError(
                f"y holds {rows.n_classes} labels as text, which does not say their order. "
                "Number the grades from lowest to highest, or keep two classes."
            )
        settings = ranker_settings(self.get_params(), rows.X.shape[1])
        seeds = draw_seeds(self.random_state, settings.n_bags)
        self.model_ = fit_ensemble(rows, settings, seeds)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return each row's score. Only differences between scores have a meaning."""
        return _rank_scores(self._scores(X))

    def staged_decision_function(self, X: ArrayLike) -> Iterator[Floats]:
        """Yield ``decision_function(X)`` after each round."""
        values = read_new_rows(self, X)
        return map(_rank_scores, self.model_.staged_scores(values))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of the pairs of unequal grade that are in the right order.

        A tie counts half. With two classes this is the area under the ROC curve.
        """
        scores, grades = self.decision_function(X), self._codes(y)
        check_consistent_length(scores, grades)
        return _share_in_order(scores, grades, check_sample_weight(sample_weight, len(grades)))

    def _leaf_names(self, hypothesis: int) -> list[str]:
        return super()._leaf_names(hypothesis) if len(self.classes_) == 2 else ["low", "high"]


def _share_in_order(scores: Floats, grades: Ints, weights: Floats) -> float:
    ranks = np.unique(scores, return_inverse=True)[1]
    lower, in_order, total = np.zeros(ranks.max() + 1), 0.0, 0.0
    for grade in np.unique(grades):
        own = np.bincount(ranks, weights * (grades == grade))
        in_order += own @ (np.cumsum(lower) - lower / 2)
        total += own.sum() * lower.sum()
        lower += own
    return float(in_order / total) if total else np.nan


def _rank_scores(scores: Floats) -> Floats:
    """Hypotheses count ±1/2, so that one moves a pair's margin by at most its weight."""
    return (scores[:, 1] - scores[:, 0]) / 2
