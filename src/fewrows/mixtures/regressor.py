"""The mixture of Gaussian experts."""

from typing import Self

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from fewrows.mixtures.base import FixedPenaltyMixture
from fewrows.mixtures.features import center_and_scale
from fewrows.mixtures.model import GaussianMixtureAverage
from fewrows.numerics.arrays import Floats
from fewrows.numerics.training import read_new_rows, read_numbers


class MixtureOfExpertsRegressor(RegressorMixin, FixedPenaltyMixture):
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

    model_: GaussianMixtureAverage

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
        from fewrows.mixtures.problem import Examples

        sample = Examples.of(read_numbers(self, X, y, sample_weight)).merged()
        center, scale = center_and_scale(sample.y, sample.weights)
        problem, mixtures, descents = self._fit_starts(
            sample._replace(y=(sample.y - center) / scale)
        )
        self.model_ = GaussianMixtureAverage(
            *problem.basis.share(mixtures), descents, center, scale * problem.target_scale
        )
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """Return the mean of each row's predictive distribution.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        return_std : bool, default=False
            Also return its standard deviation, which holds the experts' noise and their
            disagreement, within and between starts.

        Returns
        -------
        mean : ndarray of shape (n_samples,)
        std : ndarray of shape (n_samples,)
            Only if ``return_std``.
        """
        rows = read_new_rows(self, X)
        mean, std = self.model_.mean_and_std(rows)
        return (mean, std) if return_std else mean
