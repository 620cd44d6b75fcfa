"""Estimators for known tasks that share features."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from fewrows.core.arrays import Floats, Ints, Labels
from fewrows.core.errors import InputError
from fewrows.core.parameters import (
    check_between,
    check_count,
    check_flag,
    check_option,
    check_positive,
)
from fewrows.core.training import TrainingRows, read_classes, read_new_rows, read_numbers
from fewrows.core.validation import as_array, draw_seeds
from fewrows.mixtures.parameters import check_grid, make_splits, warn_unless_converged
from fewrows.mixtures.penalties import NORMS
from fewrows.mixtures.task_model import TaskModels, class_logits

_STRENGTHS = np.geomspace(1.0, 1e-4, 17)


class _MultiTask(BaseEstimator):
    """All that does not depend on the kind of target."""

    tasks_: Labels
    model_: TaskModels
    _read: Callable[..., TrainingRows[Any]]

    def __init__(
        self,
        penalty: str = "trace",
        *,
        strength: float | Sequence[float] | None = None,
        common_model: bool = True,
        cv: Any = 5,
        max_iter: int = 5000,
        tol: float = 1e-6,
        random_state: Any = 0,
    ) -> None:
        self.penalty = penalty
        self.strength = strength
        self.common_model = common_model
        self.cv = cv
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        tasks: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit one linear model per task, all at once.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite numbers, in any scale.
        y : array-like of shape (n_samples,)
            The target, which means the same in every task.
        tasks : array-like of shape (n_samples,), optional
            Each row's task, as a number or a name. None puts all rows in one task.
        sample_weight : array-like of shape (n_samples,), optional
            Weighs the rows both in fitting and in the held-out loss.
        groups : array-like of shape (n_samples,), optional
            Rows of one group are held out together in tuning.

        Returns
        -------
        self
        """
        from fewrows.mixtures.problem import Examples
        from fewrows.mixtures.task_solver import TaskSettings, fit_tasks

        check_option("penalty", self.penalty, ("trace", "l21"))
        check_flag("common_model", self.common_model)
        grid = _STRENGTHS if self.strength is None else check_grid("strength", self.strength)
        strengths = sorted({check_positive("strength", value) for value in grid}, reverse=True)
        rows = self._read(X, y, sample_weight, groups)
        examples, n_rows = Examples.of(rows), len(rows.X)
        names = np.zeros(n_rows, np.int64) if tasks is None else _task_names(tasks, n_rows)
        codes, known = pd.factorize(names, sort=True)
        settings = TaskSettings(
            len(known),
            NORMS[self.penalty],
            self.common_model,
            check_count("max_iter", self.max_iter),
            check_between("tol", self.tol, 0),
        )
        strata = codes * max(rows.n_classes, 1) + rows.strata
        (seed,) = draw_seeds(self.random_state, 1)
        splits = make_splits(self.cv, strata, rows.weights, rows.groups, seed)
        self.model_, self.tasks_ = fit_tasks(examples, codes, settings, strengths, splits), known
        warn_unless_converged((self.model_.descent,), self.max_iter)
        return self

    def add_task(
        self, X: ArrayLike, y: ArrayLike, task: Any, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn one more task from a few rows, in the subspace that the fitted tasks span.

        The other tasks' models do not change.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
            The new task's rows. They need not hold every class.
        task : number or str
            Its name, which must be new and of the same kind as ``tasks_``.
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        check_is_fitted(self)
        if np.ndim(task) or isinstance(task, str) != isinstance(self.tasks_[0], str):
            raise InputError(
                f"task must be one name like {self.tasks_.tolist()[0]!r}; got {task!r}."
            )
        name = _task_names(task, 1)
        if task in self.tasks_.tolist():
            raise InputError(f"Task {task!r} is already fitted; give the new task a new name.")
        rows = self._read(X, y, sample_weight, reset=False)
        targets = rows.y.astype(np.float64)
        self.model_ = self.model_.with_task(rows.X, targets, rows.weights, rows.n_classes)
        self.tasks_ = np.concatenate([self.tasks_, name])
        return self

    @property
    def coef_(self) -> Floats:
        """Each task's coefficients, in the units of X."""
        coef = self.model_.coef[:, :, :-1] / self.model_.scaling.scale
        return coef[:, 0] if coef.shape[1] == 1 else coef

    @property
    def intercept_(self) -> Floats:
        """Each task's intercept, in the units of X."""
        coef, scaling = self.model_.coef, self.model_.scaling
        at_zero = coef @ np.r_[-scaling.center / scaling.scale, 1.0]
        return at_zero[:, 0] if at_zero.shape[1] == 1 else at_zero

    @property
    def strength_(self) -> float:
        """The strength that was used."""
        return self.model_.strength

    @property
    def n_iter_(self) -> int:
        """The iterations taken at that strength."""
        return len(self.model_.descent.objective) - 1

    def _typical_row(self) -> Floats:
        return self.model_.scaling.center

    def _outputs(self, X: ArrayLike, tasks: ArrayLike | None) -> Floats:
        rows = read_new_rows(self, X)
        if tasks is None and len(self.tasks_) > 1:
            raise InputError(f"This model has {len(self.tasks_)} tasks; pass each row's as tasks=.")
        names = _task_names(self.tasks_[0] if tasks is None else tasks, len(rows))
        return self.model_.outputs(rows, _positions(names, self.tasks_))


def _task_names(tasks: ArrayLike, n_rows: int) -> Labels:
    """Return one name per row; a lone name stands for every row."""
    names = np.asarray(tasks)
    if names.ndim == 0:
        names = names.repeat(n_rows)
    if names.shape != (n_rows,):
        raise InputError(f"tasks has shape {names.shape}; expected ({n_rows},).")
    if (missing := np.atleast_1d(pd.isna(as_array(tasks)))).any():
        raise InputError(f"tasks is missing at position {missing.argmax()}; every row needs one.")
    return names


def _positions(names: Labels, tasks: Labels) -> Ints:
    positions = pd.Index(tasks).get_indexer(names)
    if (positions < 0).any():
        raise InputError(
            f"Unknown task {names[positions < 0].tolist()[0]!r}. Use one of tasks_, or learn it "
            "from a few labelled rows with add_task."
        )
    return positions


class MultiTaskClassifier(ClassifierMixin, _MultiTask):
    """One logistic or softmax model per task, fitted together so that tasks share features.

    Parameters
    ----------
    penalty : {"trace", "l21"}, default="trace"
        The trace norm makes tasks share a few directions; L2,1 makes them use the same few columns.
    strength : float, sequence of float or None, default=None
        The penalty, as a share of the one that makes every coefficient zero. Of several, the
        best on held-out rows is used; None tries 17 from 1 down to 0.0001.
    common_model : bool, default=True
        Fit each task as a departure from a model that all share, so that the penalty draws
        tasks towards each other. If False it draws them towards zero and leaves intercepts free.
    cv : int, splitter or iterable of (train, test) indices, default=5
        A number gives that many folds within every task, which keep ``groups`` whole.
    max_iter : int, default=5000
        The most iterations at the final strength.
    tol : float, default=1e-6
        Descent stops when ten iterations lower the objective by less than this share.
    random_state : int, RandomState or None, default=0
        Seeds the folds.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    tasks_ : ndarray of shape (n_tasks,)
        The fitted tasks, sorted, then those from ``add_task``.
    coef_ : ndarray of shape (n_tasks, n_features), or (n_tasks, n_classes, n_features)
        Coefficients in the units of X; the second shape is for three or more classes.
    intercept_ : ndarray of shape (n_tasks,), or (n_tasks, n_classes)
        The intercepts that go with them.
    strength_ : float
        The strength that was used.
    n_iter_ : int
        The iterations taken at that strength.
    """

    classes_: Labels
    _read = read_classes

    def predict_proba(self, X: ArrayLike, tasks: ArrayLike | None = None) -> Floats:
        """Return the probability of each class, in the order of ``classes_``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        tasks : array-like of shape (n_samples,), or one task for all rows
            May be left out if the model has a single task.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        return softmax(class_logits(self._outputs(X, tasks)), axis=1)

    def predict(self, X: ArrayLike, tasks: ArrayLike | None = None) -> Labels:
        """Return each row's most probable class; the arguments are those of ``predict_proba``."""
        best = self.predict_proba(X, tasks).argmax(axis=1)
        return self.classes_[best]

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        tasks: ArrayLike | None = None,
    ) -> float:
        """Return the accuracy over all rows, each predicted by its task's model."""
        from sklearn.metrics import accuracy_score  # Slow to import, and not needed to predict.

        return accuracy_score(y, self.predict(X, tasks), sample_weight=sample_weight)


class MultiTaskRegressor(RegressorMixin, _MultiTask):
    """One least-squares model per task, fitted together so that tasks share features.

    Parameters
    ----------
    penalty : {"trace", "l21"}, default="trace"
        The trace norm makes tasks share a few directions; L2,1 makes them use the same few columns.
    strength, common_model, cv, max_iter, tol, random_state
        As in `MultiTaskClassifier`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_tasks, n_features)
        Coefficients in the units of X and y.
    intercept_ : ndarray of shape (n_tasks,)
        The intercepts that go with them.
    tasks_, strength_, n_iter_
        As in `MultiTaskClassifier`.
    """

    _read = read_numbers

    def predict(self, X: ArrayLike, tasks: ArrayLike | None = None) -> Floats:
        """Return each row's response; ``tasks`` is as in `MultiTaskClassifier.predict_proba`."""
        return self._outputs(X, tasks)[:, 0]

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        tasks: ArrayLike | None = None,
    ) -> float:
        """Return R² over all rows, each predicted by its task's model."""
        from sklearn.metrics import r2_score

        return r2_score(y, self.predict(X, tasks), sample_weight=sample_weight)
