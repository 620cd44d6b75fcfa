"""The DeepBoost classifier."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length

from fewrows.core.arrays import Floats, Labels
from fewrows.core.training import MostProbableMixin, read_classes, read_new_rows
from fewrows.core.validation import draw_seeds
from fewrows.deepboost.bound import margin_bound
from fewrows.deepboost.ensemble import Ensemble
from fewrows.deepboost.estimator import VotingEstimator
from fewrows.deepboost.link import Link
from fewrows.deepboost.settings import classifier_settings


class DeepBoostClassifier(MostProbableMixin, VotingEstimator):
    """Boosting in which each hypothesis pays for the complexity of its family.

    Minimises ``loss + Σ (complexity_penalty * r_j + l1_penalty) |α_j|`` over the weights α of
    the hypotheses, where r_j bounds the Rademacher complexity of hypotheses of that size. By
    default it averages several randomised runs. Missing values (NaN) need no preparation.

    Parameters
    ----------
    loss : {"logistic", "exponential", "hinge"}, default="logistic"
        The hinge loss solves a linear programme each round, and is much slower.
    base : {"trees", "stumps", "stump_pairs", "monomials"}, default="trees"
        The family of hypotheses.
    max_depth : int, default=4
        The greatest depth of a tree or degree of a monomial, up to 16. Stumps and pairs ignore it.
    n_rounds : int, default=100
        Rounds in each bag. A round changes one weight, and adds at most one hypothesis.
    complexity_penalty : float or "auto", default="auto"
        The paper's λ. "auto" is 0.015 (logistic), 0.15 (exponential) or 0.03 (hinge).
    l1_penalty : float, default=0.0
        The paper's β, which every hypothesis pays alike.
    learning_rate : float, default=0.5
        The share of each step that is taken. The hinge loss ignores it.
    subsample : float, default=0.5
        The chance that a row takes part in the search for a hypothesis. Its labels, pruning and
        weight always come from all the rows.
    max_features : float, int, None or "auto", default="auto"
        The share (float) or number (int) of the columns that each search sees; None is all.
        "auto" is the square root of their number.
    n_bags : int or "auto", default="auto"
        How many runs are averaged. "auto" is 20, or 1 for the hinge loss.
    max_bins : int, default=255
        Bins per column, from 2 to 255, at weighted quantiles. Missing values get one more.
    max_thresholds : int or "auto", default="auto"
        How many of a column's thresholds a tree may use; they are evenly spaced, from a random
        start. "auto" is 2 with several bags or ``random_splits``, and otherwise all.
    criterion : {"gini", "error"}, default="gini"
        How ``base="trees"`` chooses a split. The paper uses the weighted error.
    multiclass : {"auto", "compsum", "sum", "maxsum"}, default="auto"
        The objective for three or more classes. "auto" is "compsum" for the logistic loss and
        "sum" for the others.
    margin_offset : bool, default=False
        Use the paper's logistic loss, log2(1 + exp(1 - yf)), in place of log2(1 + exp(-yf)).
        The other losses always have the offset.
    fit_intercept : bool, default=True
        Leave the constant hypotheses unpenalised. The paper has no intercept.
    n_folds : int, optional
        If given, each bag leaves out one of this many stratified folds, in turn, which gives
        ``cv_proba_`` at no extra cost. It may not exceed ``n_bags``.
    random_splits : bool, default=False
        Draw the columns and thresholds anew at each node of a tree, across the range of its rows,
        as extremely randomised trees do. Otherwise all its nodes share one draw, which is faster.
    random_state : int, RandomState or None, default=0
        Seeds the sampling of rows, columns and thresholds.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    """

    classes_: Labels
    model_: Ensemble

    def __init__(
        self,
        loss: str = "logistic",
        *,
        base: str = "trees",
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
        multiclass: str = "auto",
        margin_offset: bool = False,
        fit_intercept: bool = True,
        n_folds: int | None = None,
        random_splits: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.loss = loss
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
        self.multiclass = multiclass
        self.margin_offset = margin_offset
        self.fit_intercept = fit_intercept
        self.n_folds = n_folds
        self.random_splits = random_splits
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
            Labels.
        sample_weight : array-like of shape (n_rows,), optional
            An integer weight equals that many copies of the row, so larger weights lower the
            complexities. Weights whose mean is under 1 are scaled up to a mean of 1.
        groups : array-like of shape (n_rows,), optional
            Rows to keep together in the ``n_folds`` folds, and in those that calibrate the
            probabilities of the hinge loss and MaxSum.

        Returns
        -------
        self
        """
        from fewrows.deepboost.solver import fit_ensemble

        given = read_classes(self, X, y, sample_weight, groups)
        rows = given.with_weight()
        settings = classifier_settings(self.get_params(), rows.X.shape[1], rows.n_classes)
        seeds = draw_seeds(self.random_state, settings.n_bags)
        model = fit_ensemble(rows, settings, seeds)
        if settings.n_folds:
            cv_proba = given.for_every_row(
                model.cv_proba, lambda X: np.exp(model.log_proba(model.scores(X)))
            )
            model = replace(model, cv_proba=cv_proba)
        self.model_ = model
        return self

    @property
    def cv_proba_(self) -> Floats:
        """With ``n_folds``: each training row's probabilities from the bags that left it out."""
        if not len(self.model_.cv_proba):
            raise AttributeError("cv_proba_ needs a fit with n_folds set.")
        return self.model_.cv_proba

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return f(x), positive for ``classes_[1]``, or with more classes one score for each.

        Where probabilities are calibrated, so are these scores, and both name the same class.
        """
        return self._decide(self._scores(X))

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each class's probability, in the order of ``classes_``."""
        scores = self._scores(X)
        return np.exp(self.model_.log_proba(scores))

    def staged_decision_function(self, X: ArrayLike) -> Iterator[Floats]:
        """Yield ``decision_function(X)`` after each round."""
        values = read_new_rows(self, X)
        return map(self._decide, self.model_.staged_scores(values))

    def staged_predict_proba(self, X: ArrayLike) -> Iterator[Floats]:
        """Yield ``predict_proba(X)`` after each round, with the final model's calibration."""
        values = read_new_rows(self, X)
        return (np.exp(self.model_.log_proba(f)) for f in self.model_.staged_scores(values))

    def staged_predict(self, X: ArrayLike) -> Iterator[Labels]:
        """Yield ``predict(X)`` after each round."""
        return (self.classes_[proba.argmax(axis=1)] for proba in self.staged_predict_proba(X))

    def margins(self, X: ArrayLike, y: ArrayLike) -> Floats:
        """Return each row's normalised margin, in [-1, 1].

        That is y f(x) / Σ|α| or, with more classes, the lead of the row's own class over the best
        other one, divided by Σ|α|. It is taken before any calibration.
        """
        values, codes = read_new_rows(self, X), self._codes(y)
        check_consistent_length(values, codes)
        return self.model_.margins(values, codes)

    def margin_bound(
        self, X: ArrayLike, y: ArrayLike, *, rho: float | None = None, delta: float = 0.05
    ) -> dict[str, float]:
        """Return the terms of a bound on the error: the paper's Theorem 1, or our multi-class form.

        On small data the bound exceeds 1, and so guarantees nothing.

        Parameters
        ----------
        X, y : array-like
            The training rows, drawn independently from the population, without weights.
        rho : float, optional
            The margin, in (0, 1], fixed before the rows were seen. By default the best of 0.05,
            0.10, ..., 1, with ``delta`` shared among the twenty.
        delta : float, default=0.05
            The chance that the bound fails.

        Returns
        -------
        dict
            ``rho``; the terms ``margin_loss``, ``complexity``, ``families`` and ``confidence``;
            and their sum, ``bound``.
        """
        margins = self.margins(X, y)
        return margin_bound(self.model_, margins, rho, delta)

    def _decide(self, scores: Floats) -> Floats:
        link = self.model_.link
        if self.model_.is_empty or not isinstance(link, Link):
            scores = self.model_.log_proba(scores) / link.slope
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores
