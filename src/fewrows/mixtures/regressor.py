"""The mixture of Gaussian experts."""

from typing import Self, cast

from numpy.typing import ArrayLike

from fewrows.core.training import read_numbers
from fewrows.mixtures.base import BaseMixtureRegressor, FixedPenaltyMixture
from fewrows.mixtures.model import GaussianMixtureAverage


class MixtureOfExpertsRegressor(BaseMixtureRegressor, FixedPenaltyMixture):
    """Linear regressions, each with its own noise, weighted by a softmax gate.

    The prediction for a row is a mixture of normal distributions, so its spread can differ from
    row to row. Fitting minimises the mean negative log-likelihood plus a norm of the gate's
    coefficients and a norm of the experts'.

    Parameters
    ----------
    n_experts : int or None, default=None
        The experts that a start begins with, 16 if None; those that the gate abandons are dropped.
    penalty : {"trace", "l1", None}, default="trace"
        The norm of the coefficients.
    gate_strength, expert_strength : float, default=0.03
        The penalties, on a scale that does not depend on the units of X or y.
    kernel, gamma, degree, max_rank, solver, n_starts, max_iter, tol, random_state
        As in `MixtureOfExpertsClassifier`.

    Attributes
    ----------
    components_, n_live_experts_, objective_curves_, n_iter_
        As in `MixtureOfExpertsClassifier`.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit a mixture from each start.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite numbers, in any scale.
        y : array-like of shape (n_samples,)
            The response.
        sample_weight : array-like of shape (n_samples,), optional
            A whole-number weight counts as that many copies of the row.

        Returns
        -------
        self
        """
        average = self._fit_starts(read_numbers(self, X, y, sample_weight))
        self.model_ = cast(GaussianMixtureAverage, average)
        return self
