"""DeepBoost for a number."""

from dataclasses import replace
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from fewrows.core.arrays import Floats
from fewrows.core.training import read_new_rows, read_numbers
from fewrows.core.validation import draw_seeds
from fewrows.deepboost.ensemble import ValuedEnsemble
from fewrows.deepboost.estimator import DeepBoostEstimator
from fewrows.deepboost.settings import regressor_settings


class DeepBoostRegressor(RegressorMixin, DeepBoostEstimator):
    """Boosted regression trees in which each tree pays for its size.

    Minimises ``RMSE + Σ (complexity_penalty * r_j + l1_penalty) |α_j|`` over the weights α of the
    trees, and averages several randomised runs. It estimates the mean of the target, in any unit.
    The few targets that are six times as far from the median as all the rest are left out of
    training, unless a column or a long tail accounts for them. Missing values (NaN) in ``X``
    need no preparation.

    Parameters
    ----------
    max_depth : int, default=4
        The greatest depth of a tree, up to 9.
    n_rounds : int, default=500
        The most rounds in each bag. A round changes one weight, and adds at most one tree.
    tol : float, default=0.004
        A bag stops once ten rounds have lowered the objective by less than this share of the RMSE.
    complexity_penalty : float or "auto", default="auto"
        λ, the price of a tree's complexity. "auto" is 0.12.
    l1_penalty : float, default=0.0
        β, which every tree pays alike.
    leaf_ridge : float, default=1.0
        Shrinks a leaf's value as would this many more rows with a residual of zero.
    learning_rate : float, default=0.25
        The share of each step that is taken.
    subsample : float, default=0.5
        The chance that a row takes part in the search for a tree's splits.
    max_features : float, int, None or "auto", default="auto"
        The share (float) or number (int) of the columns that each search sees; None is all.
        "auto" is 20, or the square root of their number if that is more.
    n_bags : int, default=10
        How many runs are averaged.
    max_bins, max_thresholds, random_splits
        As in `DeepBoostClassifier`, but ``random_splits`` is on by default.
    n_folds : int, optional
        If given, each bag leaves out one of this many folds, in turn, which gives
        ``cv_predictions_`` at no extra cost. It may not exceed ``n_bags``.
    random_state : int, RandomState or None, default=0
        Seeds the sampling of rows, columns and thresholds.
    """

    model_: ValuedEnsemble

    def __init__(
        self,
        *,
        max_depth: int = 4,
        n_rounds: int = 500,
        tol: float = 0.004,
        complexity_penalty: float | str = "auto",
        l1_penalty: float = 0.0,
        leaf_ridge: float = 1.0,
        learning_rate: float = 0.25,
        subsample: float = 0.5,
        max_features: float | str | None = "auto",
        n_bags: int = 10,
        max_bins: int = 255,
        max_thresholds: int | str = "auto",
        random_splits: bool = True,
        n_folds: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.max_depth = max_depth
        self.n_rounds = n_rounds
        self.tol = tol
        self.complexity_penalty = complexity_penalty
        self.l1_penalty = l1_penalty
        self.leaf_ridge = leaf_ridge
        self.learning_rate = learning_rate
        self.subsample = subsample
        self.max_features = max_features
        self.n_bags = n_bags
        self.max_bins = max_bins
        self.max_thresholds = max_thresholds
        self.random_splits = random_splits
        self.n_folds = n_folds
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the ensemble.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Numbers, with NaN for a missing value.
        y : array-like of shape (n_rows,)
            Finite numbers.
        sample_weight : array-like of shape (n_rows,), optional
            An integer weight equals that many copies of the row, except that a weighted row is
            held out whole.
        groups : array-like of shape (n_rows,), optional
            Rows to keep together in the ``n_folds`` folds.

        Returns
        -------
        self
        """
        from fewrows.deepboost.solver import fit_valued_ensemble

        given = read_numbers(self, X, y, sample_weight, groups)
        rows = given.with_weight()
        settings = regressor_settings(self.get_params(), rows.X.shape[1])
        if settings.n_folds and len(rows.y) < 2:
            raise ValueError("n_folds needs two rows or more that have weight; got 1 sample.")
        model = fit_valued_ensemble(rows, settings, draw_seeds(self.random_state, settings.n_bags))
        if settings.n_folds:
            held_out = given.for_every_row(model.cv_predictions, model.predict)
            model = replace(model, cv_predictions=held_out)
        self.model_ = model
        return self

    @property
    def cv_predictions_(self) -> Floats:
        """With ``n_folds``: each training row's prediction from the bags that left it out."""
        if not len(self.model_.cv_predictions):
            raise AttributeError("cv_predictions_ needs a fit with n_folds set.")
        return self.model_.cv_predictions

    def predict(self, X: ArrayLike) -> Floats:
        """Return each row's expected target."""
        rows = read_new_rows(self, X)
        return self.model_.predict(rows)

    def _leaf_names(self, hypothesis: int) -> list[str]:
        return [f"{value:+.4g}" for value in self.model_.leaf_values[hypothesis]]
