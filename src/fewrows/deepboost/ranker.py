"""DeepBoost for bipartite ranking."""

from collections.abc import Iterator
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.metrics import roc_auc_score
from sklearn.utils import ClassifierTags

from fewrows.deepboost.ensemble import Ensemble
from fewrows.deepboost.estimator import DeepBoostEstimator
from fewrows.deepboost.settings import ranker_settings
from fewrows.numerics.arrays import Floats, Labels
from fewrows.numerics.training import read_classes, read_new_rows
from fewrows.numerics.validation import draw_seeds


class DeepBoostRanker(DeepBoostEstimator):
    """Scores that put the rows of one class above those of the other.

    Minimises the mean of ``exp(1 - f(x⁺) + f(x⁻))`` over all pairs of a positive and a negative
    row, plus DeepBoost's penalty. No pair is ever formed: a round is linear in the rows. The
    positive class is ``classes_[1]``. Missing values (NaN) need no preparation.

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
    random_state : int, RandomState or None, default=0
        Seeds the sampling of rows, columns and thresholds.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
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
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the ensemble.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Numbers, with NaN for a missing value.
        y : array-like of shape (n_rows,)
            Labels of two classes.
        sample_weight : array-like of shape (n_rows,), optional
            A pair weighs the product of its rows' weights.

        Returns
        -------
        self
        """
        from fewrows.deepboost.solver import fit_ensemble

        rows = read_classes(self, X, y, sample_weight).with_weight()
        if rows.n_classes > 2:
            raise ValueError(f"DeepBoostRanker needs two classes; y holds {rows.n_classes}.")
        settings = ranker_settings(self.get_params(), rows.X.shape[1])
        seeds = draw_seeds(self.random_state, settings.n_bags)
        self.model_ = fit_ensemble(rows.X, rows.y, rows.weights, None, settings, seeds)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return each row's score. Only differences between scores have a meaning."""
        return _rank_scores(self._scores(X))

    def staged_decision_function(self, X: ArrayLike) -> Iterator[Floats]:
        """Yield ``decision_function(X)`` after each round."""
        values = read_new_rows(self, X)
        return map(_rank_scores, self.model_.staged_scores(values))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the area under the ROC curve: the share of pairs that are in the right order."""
        scores = self.decision_function(X)
        return float(roc_auc_score(self._codes(y), scores, sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


def _rank_scores(scores: Floats) -> Floats:
    """Hypotheses count ±1/2, so that one moves a pair's margin by at most its weight."""
    return (scores[:, 1] - scores[:, 0]) / 2
