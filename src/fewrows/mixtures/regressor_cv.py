"""The mixture of Gaussian experts that tunes itself."""

from typing import Self

from numpy.typing import ArrayLike

from fewrows.core.arrays import Floats
from fewrows.core.training import read_numbers
from fewrows.mixtures.base import BaseMixtureRegressor
from fewrows.mixtures.base_cv import SelfTuningMixture
from fewrows.mixtures.model import TunedGaussianMixtureAverage


class MixtureOfExpertsRegressorCV(BaseMixtureRegressor, SelfTuningMixture):
    """A mixture of linear regressions that chooses its penalty, and if asked its kernel.

    Each fold follows a rising path of penalties from ``n_starts`` starts, and stops once the
    held-out squared error has turned upwards. The mixtures at the best penalty then go on to fit
    all rows, and their predictive distributions are averaged.

    Parameters
    ----------
    n_experts : int or None, default=None
        The experts that a start begins with, 8 if None; those that the gate abandons are dropped.
    cv : int, splitter or iterable of (train, test) indices, default=3
        A number gives that many folds, which keep ``groups`` whole.
    penalty, strengths, gate_ratio, kernel, gammas, degrees, max_rank, solver
        As in `MixtureOfExpertsClassifierCV`.
    n_starts, max_iter, tol, random_state
        As in `MixtureOfExpertsClassifierCV`.

    Attributes
    ----------
    cv_predictions_ : ndarray of shape (n_samples,)
        Each training row's prediction from the fold that held it out. A row that none held out
        has the mean response.
    strength_, kernel_, gamma_, degree_, components_, n_live_experts_, objective_curves_, n_iter_
        As in `MixtureOfExpertsClassifierCV`.
    """

    model_: TunedGaussianMixtureAverage
    _max_default_experts = 8

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Tune and fit.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite numbers, in any scale.
        y : array-like of shape (n_samples,)
            The response.
        sample_weight : array-like of shape (n_samples,), optional
            Weighs the rows both in fitting and in the held-out error.
        groups : array-like of shape (n_samples,), optional
            Rows of one group are held out together, unless there is no other group.

        Returns
        -------
        self
        """
        tuned = self._tune(read_numbers(self, X, y, sample_weight, groups))
        self.model_ = TunedGaussianMixtureAverage(**tuned.fields, cv_predictions=tuned.held_out)
        return self

    @property
    def cv_predictions_(self) -> Floats:
        """Held-out predictions of the training rows."""
        return self.model_.cv_predictions
