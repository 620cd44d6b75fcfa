"""The mixture-of-experts classifier at a given penalty."""

from typing import Self

from numpy.typing import ArrayLike

from fewrows.core.training import read_classes
from fewrows.mixtures.base import BaseMixtureClassifier, FixedPenaltyMixture


class MixtureOfExpertsClassifier(BaseMixtureClassifier, FixedPenaltyMixture):
    """Linear classifiers, each trusted by a softmax gate in its own part of the space.

    The experts are logistic for two classes and softmax for more. Fitting minimises the mean
    log-loss plus a norm of the gate's coefficients and a norm of the experts'. The problem is
    not convex, so the probabilities of several starts are averaged.

    Parameters
    ----------
    n_experts : int or None, default=None
        The experts that a start begins with; those that the gate abandons are dropped. None
        means 16 for up to three classes, and fewer for more, down to 2.
    penalty : {"trace", "l1", None}, default="trace"
        The trace norm makes experts share a few directions, the L1 norm makes them use few
        columns, and None gives the classic mixture.
    gate_strength, expert_strength : float, default=0.03
        The penalties, as shares of the one that would make a lone expert's coefficients zero.
    kernel : {None, "rbf", "poly", "precomputed"} or callable, default=None
        Makes gate and experts linear in a kernel's feature space instead of in the columns.
        A function ``kernel(A, B)`` gets unscaled rows, and returns the matrix of their
        similarities. With "precomputed", X holds each row's similarity to every training row.
    gamma : float, default=1.0
        With v the total variance of the scaled columns, "rbf" is ``exp(-gamma |x - z|² / v)``
        and "poly" is ``(1 + gamma x·z / v) ** degree``.
    degree : int, default=2
        The degree of "poly", at most 10.
    max_rank : int, default=256
        The most kernel principal components to use. They come from at most twice as many rows.
    solver : {"auto", "lbfgs", "apg", "em"}, default="auto"
        L-BFGS on low-rank factors, accelerated proximal gradient, or EM with proximal M-steps.
        "auto" is "apg" for the L1 norm, which "lbfgs" cannot fit, and otherwise "lbfgs".
    n_starts : int, default=8
        The number of mixtures to average.
    max_iter : int, default=1000
        The most iterations at the final penalty, after a short run at weaker ones.
    tol : float, default=1e-3
        Descent stops when ten iterations lower the objective by less than this share.
    random_state : int, RandomState or None, default=0
        Seeds the starts and a kernel's landmarks.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    components_ : ndarray of shape (n_components, n_features or n_landmarks)
        The directions that gates and experts share, the most used first; see ``transform``.
    n_live_experts_ : ndarray of shape (n_starts,)
        How many experts each start kept.
    objective_curves_ : list of ndarray
        Each start's objective by iteration at the final penalty.
    n_iter_ : int
        The most iterations that a start took at the final penalty.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit a mixture from each start.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite numbers, in any scale.
        y : array-like of shape (n_samples,)
            Labels of two or more classes.
        sample_weight : array-like of shape (n_samples,), optional
            A whole-number weight counts as that many copies of the row.

        Returns
        -------
        self
        """
        self.model_ = self._fit_starts(read_classes(self, X, y, sample_weight))
        return self
