"""The mixture-of-experts classifier that tunes itself."""

from typing import Self

from numpy.typing import ArrayLike

from fewrows.core.arrays import Floats
from fewrows.core.training import read_classes
from fewrows.mixtures.base import BaseMixtureClassifier
from fewrows.mixtures.base_cv import SelfTuningMixture
from fewrows.mixtures.model import TunedMixtureAverage


class MixtureOfExpertsClassifierCV(BaseMixtureClassifier, SelfTuningMixture):
    """A mixture of experts that chooses its penalty, and if asked its kernel, on held-out rows.

    Each fold follows a rising path of penalties from ``n_starts`` starts, and stops once the
    held-out log-loss has turned upwards. The mixtures at the best penalty then go on to fit
    all rows, and their probabilities are averaged.

    Parameters
    ----------
    n_experts : int or None, default=None
        As in `MixtureOfExpertsClassifier`.
    penalty : {"trace", "l1"}, default="trace"
        The norm of the gate's and of the experts' coefficients.
    strengths : sequence of float, default=(0.003, 0.01, 0.03, 0.1, 0.3)
        The values of ``expert_strength`` to try.
    gate_ratio : float, default=1.0
        The gate's strength over the experts'.
    kernel : {None, "rbf", "poly"}, callable, a sequence of these, or "precomputed", default=None
        The kernels to try, as in `MixtureOfExpertsClassifier`; None is the linear model.
    gammas : sequence of float, default=(0.3, 1.0, 3.0)
        The values of ``gamma`` to try with "rbf". With "poly" it is 1.
    degrees : sequence of int, default=(2, 3)
        The degrees to try with "poly".
    max_rank : int, default=256
        The most kernel principal components to use.
    solver : {"auto", "lbfgs", "apg", "em"}, default="auto"
        As in `MixtureOfExpertsClassifier`.
    cv : int, splitter or iterable of (train, test) indices, default=3
        A number gives that many stratified folds, which keep ``groups`` whole.
    n_starts : int or None, default=None
        Starts in each fold; None means 2, or 1 above 5,000 rows.
        The model averages one mixture per fold and start.
    max_iter : int, default=1000
        The most iterations in a mixture's descent on all rows.
    tol : float, default=1e-3
        That descent stops when ten iterations lower the objective by less than this share.
    random_state : int, RandomState or None, default=0
        Seeds the folds, the starts and a kernel's landmarks.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    strength_ : float
        The chosen strength.
    kernel_ : None, str or callable
        The chosen kernel.
    gamma_ : float or None
        The choice among ``gammas``, if the kernel is "rbf".
    degree_ : int or None
        The choice among ``degrees``, if the kernel is "poly".
    cv_proba_ : ndarray of shape (n_samples, n_classes)
        Each training row's probabilities from the fold that held it out. A row that none held
        out has equal probabilities.
    components_, n_live_experts_, objective_curves_, n_iter_
        As in `MixtureOfExpertsClassifier`.
    """

    model_: TunedMixtureAverage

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
            Labels of two or more classes.
        sample_weight : array-like of shape (n_samples,), optional
            Weighs the rows both in fitting and in the held-out loss.
        groups : array-like of shape (n_samples,), optional
            Rows of one group are held out together, unless their class has no other group.

        Returns
        -------
        self
        """
        tuned = self._tune(read_classes(self, X, y, sample_weight, groups))
        self.model_ = TunedMixtureAverage(**tuned.fields, cv_proba=tuned.held_out)
        return self

    @property
    def cv_proba_(self) -> Floats:
        """Held-out probabilities of the training rows."""
        return self.model_.cv_proba
