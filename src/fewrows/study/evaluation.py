"""A result that can show, draw and write itself."""

import os
import re
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from fewrows.core.arrays import Floats, Ints, Labels
from fewrows.core.errors import InputError
from fewrows.core.parameters import check_option
from fewrows.core.wording import counted
from fewrows.evaluation.result import Result
from fewrows.evaluation.training import quietly
from fewrows.outcomes.classes import Classes
from fewrows.report.charts.axes import draw
from fewrows.report.context import RunContext
from fewrows.report.findings import Findings
from fewrows.report.judgement import Judged
from fewrows.report.page import render_for_notebook, write_report
from fewrows.report.plots.catalogue import PLOTS
from fewrows.report.verdict import verdict_of
from fewrows.report.views import as_presented
from fewrows.study.tasks import takes_tasks
from fewrows.study.verdict import judge
from fewrows.table.frames import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation(Judged):
    """What `evaluate` or `validate` found. In a notebook it shows its verdict and its scores.

    Attributes
    ----------
    summary : DataFrame
        Columns estimate, low and high, of which the last two are a 95% interval. The rows are
        accuracy, balanced_accuracy, roc_auc, log_loss and brier (summed over classes), with
        ranked_probability_score and grade_error if they are ordered; for a number rmse, mae, r2 and
        interval_coverage; for times concordance, and brier and roc_auc at the horizon.
    calibration : DataFrame
        Rows slope, intercept and observed_to_expected, laid out alike.
    signal_test : object
        The ``name`` and ``p_value`` of the test that the outcome owes nothing to the columns or,
        in a validation, to the predictions.
    predictions : DataFrame
        The held-out predictions, one line per row and repeat.
    baselines, members : dict
        By name, the null model and the equation ("class_shares" and "logistic", "mean" and
        "linear", or "kaplan_meier" and "cox") and those of ``compare``; and each member of a blend.
        Each has its own ``summary``, and a ``difference`` laid out alike: the estimator's score
        minus this one's, with a paired interval.
    subgroups : DataFrame or None
        Columns column, level, n_rows, metric, estimate, low and high, for each level of ``by``
        and each of a few centres.
    within_groups : object or None
        For a few centres, ``summary`` and ``baselines`` with intervals for new rows of these
        centres. Those above are for a new centre.
    cohorts : DataFrame or None
        Of a validation, each column as it was in development and as it is in these rows.
    importance : DataFrame or None
        By column, largest first, the rise in the Brier score or squared error when it is shuffled.
    permutation_test : object or None
        Has ``p_value``, and the ROC AUC, R² or concordance with the real targets (``observed``)
        and the ``shuffled``.
    learning_curve : object or None
        Has the frames ``scores``, by number of training rows, and ``gain``, from half to all.
    cautions : tuple
        What undermines the result, each with a ``kind`` and a ``text``.
    notes : tuple of str
        What else a reader should know about this run.
    estimator : estimator
        An unfitted copy of what was evaluated, or the model that was validated.
    """

    _table: Table
    _found: Findings | None = None
    """All that its study found, if it is part of one."""
    _positions: Ints | None = None
    """Of a validation: where in X the scored rows were."""

    @classmethod
    def of(cls, result: Result, X: Table) -> Self:
        # The report describes the rows as they were, whatever the caller does to them later.
        return cls(**vars(result), judgement=judge(result), _table=copy(X))

    @property
    def predictions(self) -> pd.DataFrame:
        lines = super().predictions
        return lines if self._positions is None else lines.assign(row=self._positions[lines["row"]])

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
        if not isinstance(self.outcome, Classes):
            raise AttributeError("Only an evaluation of classes has labels and probabilities.")
        return self.outcome

    def plot(self, kind: str = "roc", ax: "Axes | None" = None, *, column: Any = None) -> "Axes":
        """Draw one of the report's plots.

        Parameters
        ----------
        kind : str, default="roc"
            For any outcome "calibration", "importance", "effect", "score_by_columns",
            "chosen_columns", "subgroups", "instability", "permutation_test" or "learning_curve".
            For probabilities also "roc", "precision_recall", "thresholds" or "decision_curve"; for
            classes "confusion" or "overall_calibration"; for a number "observed" or "residuals";
            for times "kaplan_meier".
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default a new pyplot figure.
        column : label, optional
            The column whose "effect" is drawn; by default the one that matters most.

        Returns
        -------
        matplotlib.axes.Axes
        """
        check_option("kind", kind, PLOTS)
        if column is not None and kind != "effect":
            raise InputError('Only the plot "effect" is of one column.')
        return draw(PLOTS[kind](as_presented(self), *([] if column is None else [column])), ax)

    def write_report(self, path: str | os.PathLike[str], model: Any = None) -> None:
        """Write the self-contained HTML report that ``fewrows fit`` writes.

        Parameters
        ----------
        path : str or path
            The file to write or replace.
        model : estimator, optional
            The estimator, fitted on all the rows that were evaluated. For one of this package's,
            the report then shows what it learned.
        """
        if model is not None:
            self._check_delivered(model)
        write_report(path, self._found or self._findings(model))

    def _findings(self, model: Any) -> Findings:
        """Outside a study, no equation has been fitted to all the rows yet."""
        y, equation = self.outcome.decode(self.y), None
        if self.equations is not None:
            with quietly():
                equation = clone(self.equations.estimator).fit(self._table, y, self.groups)
        context = RunContext(command=self._call())
        return Findings(
            self._table, y, evaluation=self, model=model, equation=equation, context=context
        )

    def _check_delivered(self, model: Any) -> None:
        """Refuse a model that the scores are not about."""
        check_is_fitted(model)
        if self.is_validation:
            is_same = model is self.estimator
        else:
            is_same = _settings(model) == _settings(self.estimator)
        if not is_same:
            raise InputError(
                f"These are the scores of {self.estimator!r}, so the report cannot credit them to "
                f"another model ({model!r}). Pass the one that was evaluated."
            )
        labels = list(getattr(self.outcome, "classes", ()))
        if list(getattr(model, "classes_", ())) != labels:
            raise InputError("The model was fitted to other rows: its classes are not these.")
        n_columns = self._table.shape[1] - takes_tasks(self.estimator)
        if not self.is_validation and getattr(model, "n_features_in_", n_columns) != n_columns:
            raise InputError("The model was fitted to other rows: its columns are not these.")

    def _call(self) -> str:
        """Return the Python call that gives these scores again."""
        data = "X, y" if self.n_groups is None else "X, y, groups"
        chosen = [f"{k}={v!r}" for k, v in self.outcome.settings().items() if v is not None]
        if self.is_validation:
            return f"validate({', '.join(['model', data, *chosen])})"
        folds = f"n_splits={self.n_splits}, n_repeats={self.n_repeats}"
        chosen += ["tasks=tasks"] if takes_tasks(self.estimator) else []
        folds = "cv=cv" if self.has_own_splits else folds
        given = [repr(self.estimator), data, folds, f"random_state={self.random_state}", *chosen]
        return f"evaluate({', '.join(given)})"

    def __repr__(self) -> str:
        design = f"{counted(self.n_splits, 'fold')}, {counted(self.n_repeats, 'repeat')}"
        design = "validation" if self.is_validation else design
        lines = [
            f"{type(self.estimator).__name__} on {counted(len(self.y), 'row')} ({design})",
            self.summary.to_string(float_format="{:.3f}".format),
            *verdict_of(self).in_short(),
            *self.notes,
        ]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return render_for_notebook(self)


def _settings(estimator: Any) -> dict[str, str]:
    """Return what decides an estimator's fit, in a form that its copies share."""
    parameters = {"": type(estimator), **clone(estimator).get_params()}
    return {
        name: re.sub(
            " at 0x[0-9A-Fa-f]+", "", repr(type(value) if hasattr(value, "fit") and name else value)
        )
        for name, value in parameters.items()
        if name.rpartition("__")[2] not in ("n_jobs", "verbose", "steps")
    }
