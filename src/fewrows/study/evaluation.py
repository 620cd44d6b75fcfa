"""The public ``evaluate``, and a result that can show, draw and write itself."""

import os
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from numpy.typing import ArrayLike
from sklearn.base import is_regressor
from sklearn.utils.validation import check_is_fitted

from fewrows.errors import InputError
from fewrows.evaluation.procedure import cross_validate
from fewrows.evaluation.result import Result
from fewrows.evaluation.workers import Progress
from fewrows.numerics.arrays import Floats, Ints, Labels
from fewrows.numerics.parameters import check_option
from fewrows.outcomes.classes import Classes
from fewrows.report.context import RunContext
from fewrows.report.drawing import axes_or_new
from fewrows.report.page import render_for_notebook, write_report
from fewrows.report.plots import PLOTS
from fewrows.report.verdict import headline
from fewrows.table.frames import Table, checked_table
from fewrows.table.wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """What `evaluate` found. In a notebook it shows its verdict and a table of scores.

    Attributes
    ----------
    summary : DataFrame
        Rows accuracy, balanced_accuracy, roc_auc, log_loss and brier; columns estimate, low and
        high, of which the last two are a 95% interval.
    predictions : DataFrame
        The held-out predictions, one line per row and repeat.
    baselines, members : dict
        By name, "class_shares" and "logistic", and each member of a blend. Each has its own
        ``summary``, and a ``difference`` laid out alike: the estimator's score minus this one's,
        with a paired interval.
    importance : DataFrame or None
        By column, largest first, the rise in the Brier score when it is shuffled.
    permutation_test : object or None
        Has ``p_value``, and the ROC AUC with the real labels (``observed``) and the ``shuffled``.
    learning_curve : object or None
        Has the frames ``scores``, by number of training rows, and ``gain``, from half to all.
    notes : tuple of str
        What a reader should know about this run.
    estimator : classifier
        An unfitted copy of what was evaluated.
    """

    _table: Table

    @property
    def classes(self) -> Labels:
        """The sorted labels."""
        return self._classes.classes

    @property
    def positive(self) -> Any:
        """The class of interest, or None."""
        return self._classes.positive

    @property
    def proba(self) -> Floats:
        """The held-out probabilities, of shape (repeats, rows, classes)."""
        return self.held_out[..., : len(self.classes)]

    @property
    def predicted(self) -> Ints:
        """The held-out predictions, of shape (repeats, rows), as indices into ``classes``."""
        return self.held_out[..., len(self.classes)].astype(int)

    @property
    def _classes(self) -> Classes:
        return cast(Classes, self.outcome)

    def plot(self, kind: str = "roc", ax: "Axes | None" = None) -> "Axes":
        """Draw one of the report's plots.

        Parameters
        ----------
        kind : str, default="roc"
            One of "roc", "precision_recall", "calibration", "confusion", "thresholds",
            "decision_curve", "importance", "permutation_test" and "learning_curve".
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default a new pyplot figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        check_option("kind", kind, PLOTS)
        ax = axes_or_new(ax)
        PLOTS[kind](self, ax)
        return ax

    def write_report(self, path: str | os.PathLike[str], model: Any = None) -> None:
        """Write the self-contained HTML report that ``fewrows fit`` writes.

        Parameters
        ----------
        path : str or path
            The file to write or replace.
        model : classifier, optional
            The estimator, fitted on all the rows that were evaluated. For an `AutoClassifier` or
            one of its three learners, the report then shows what it learned.
        """
        if model is not None:
            check_is_fitted(model)
            if list(model.classes_) != list(self.classes):
                raise InputError("The model was fitted to other rows: its classes are not these.")
        labels, context = self.outcome.decode(self.y), RunContext(command=self._call())
        write_report(path, self._table, labels, evaluation=self, model=model, context=context)

    def _call(self) -> str:
        """Return the Python call that gives these scores again."""
        data = "X, y" if self.n_groups is None else "X, y, groups"
        return (
            f"evaluate({self.estimator!r}, {data}, n_splits={self.n_splits}, "
            f"n_repeats={self.n_repeats}, random_state={self.random_state})"
        )

    def __repr__(self) -> str:
        design = f"{counted(self.n_splits, 'fold')}, {counted(self.n_repeats, 'repeat')}"
        lines = [
            f"{type(self.estimator).__name__} on {counted(len(self.y), 'row')} ({design})",
            self.summary.to_string(float_format="{:.3f}".format),
            headline(self),
            *self.notes,
        ]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return render_for_notebook(self)


def evaluate(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    n_splits: int = 5,
    n_repeats: int = 3,
    random_state: Any = 0,
    n_jobs: int | None = None,
    *,
    positive: Any = None,
    importance: bool = True,
    n_permutations: int = 0,
    learning_curve: bool = False,
    progress: Progress | None = None,
) -> Evaluation:
    """Estimate how well a classifier fitted on all these rows will do on new ones.

    The estimator's whole fit is repeated inside stratified cross-validation, beside two
    baselines: the class shares, and tuned logistic regression.

    Parameters
    ----------
    estimator : classifier
        Any scikit-learn classifier or pipeline. It is cloned, and itself left as it is.
    X : DataFrame or array-like of shape (n_samples, n_features)
        The table, which must be dense. A pandas or polars frame reaches the estimator as one.
    y : array-like of shape (n_samples,)
        The labels.
    groups : array-like of shape (n_samples,), optional
        The subject, site or batch of each row. A group is never split between training and
        held-out rows, in the estimator's own tuning either.
    n_splits : int, default=5
        The number of folds. A rare class can make it fewer, which ``notes`` then says.
    n_repeats : int, default=3
        How many times the rows are dealt into folds.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the shuffles.
    n_jobs : int, optional
        How many fits joblib runs at once; -1 uses every core. The result does not depend on it.
    positive : label, optional
        The class of interest, for the curves and thresholds. Of two classes it defaults to the
        second in sorted order.
    importance : bool, default=True
        Whether to measure each column's permutation importance.
    n_permutations : int, default=0
        How many times to run the whole procedure on shuffled labels, for a p-value. Each takes
        ``n_splits`` fits, and 99 allow a p-value as low as 0.01.
    learning_curve : bool, default=False
        Whether to also score models trained on fewer rows.
    progress : callable, optional
        Called as ``progress(done, total)`` before the first fit and as the work goes on.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from fewrows import AutoClassifier, evaluate
    >>> evaluation = evaluate(AutoClassifier(), *load_wine(return_X_y=True))
    >>> list(evaluation.summary.columns)
    ['estimate', 'low', 'high']
    """
    if isinstance(estimator, type) or not hasattr(estimator, "predict") or is_regressor(estimator):
        raise InputError(f"Expected a classifier, such as AutoClassifier(); got {estimator!r}.")
    table = checked_table(X)
    result = cross_validate(
        estimator,
        table,
        Classes.of(y, positive),
        y,
        groups,
        n_splits=n_splits,
        n_repeats=n_repeats,
        random_state=random_state,
        n_jobs=n_jobs,
        importance=importance,
        n_permutations=n_permutations,
        learning_curve=learning_curve,
        progress=progress,
    )
    # The report describes the rows as they were, whatever the caller does to them later.
    return Evaluation(**vars(result), _table=copy(table))
