"""The public ``evaluate``."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags

from fewrows.core.description import describe_model
from fewrows.core.errors import InputError
from fewrows.core.validation import is_fitted
from fewrows.core.wording import quoted, some, warn
from fewrows.evaluation.procedure import Contender, Procedure
from fewrows.evaluation.routing import parts_of
from fewrows.evaluation.rows import Rows
from fewrows.evaluation.workers import Progress
from fewrows.outcomes.choice import outcome_of
from fewrows.report.views import is_equation
from fewrows.study.cautions import Examined, Known, examine
from fewrows.study.evaluation import Evaluation
from fewrows.study.models import as_the_model_reads, baseline_equation
from fewrows.study.rivals import checked_rivals
from fewrows.study.tasks import check_has_tasks, share_tasks
from fewrows.table.columns.model import pick_columns
from fewrows.table.encoder import TableEncoder
from fewrows.table.frames import column_labels, raw_table, take_mixed

_REFITTED = (
    "The model was already fitted, but these are the scores of copies that were refitted in each "
    "fold. To score it as it is on new rows, use validate."
)


def evaluate(
    estimator: Any,
    X: Any,
    y: Any,
    groups: ArrayLike | None = None,
    n_splits: int | None = None,
    n_repeats: int = 3,
    random_state: Any = 0,
    n_jobs: int | None = None,
    *,
    cv: Any = None,
    compare: Mapping[str, Any] | None = None,
    by: Any = None,
    tasks: ArrayLike | None = None,
    positive: Any = None,
    threshold: float | None = None,
    horizon: float | None = None,
    importance: bool = True,
    n_permutations: int = 0,
    learning_curve: bool = False,
    progress: Progress | None = None,
) -> Evaluation:
    """Estimate how well a model fitted on all these rows will do on new ones.

    The estimator's whole fit is repeated inside cross-validation, beside two baselines: the null
    model, which uses no column, and the ridge equation. To score a fitted model, use `validate`.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn classifier, regressor, survival model or pipeline. It is cloned, and
        itself left as it is.
    X : DataFrame or array-like of shape (n_samples, n_features)
        The table, which must be dense. A pandas or polars frame reaches the estimator as one.
    y : array-like of shape (n_samples,)
        The labels or numbers; or a frame with the columns ``time`` and ``event``.
    groups : array-like of shape (n_samples,), optional
        The subject, site or batch of each row. A group is never split between training and
        held-out rows, in the estimator's own tuning either.
    n_splits : int, optional
        The number of folds: by default 5, or one for each of up to ten centres. A rare class can
        make it fewer, which ``notes`` then says.
    n_repeats : int, default=3
        How many times the rows are dealt into folds.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the shuffles.
    n_jobs : int, optional
        How many fits joblib runs at once; -1 uses every core. The result does not depend on it.
    cv : splitter or list of (train, test), optional
        Your own folds, in place of ``n_splits`` and ``n_repeats``. Each repeat must hold out the
        same rows, each once.
    compare : dict, optional
        Further estimators by name. They get the same folds, and join ``baselines``.
    by : str, list of str, array-like or DataFrame, optional
        Columns of X, or values for each row, whose levels are scored in ``subgroups``. A
        measurement is cut at its median.
    tasks : array-like of shape (n_samples,), optional
        Each row's task, which a multi-task estimator needs. It joins X as the column "task",
        also for the baseline equation. A task that is held out whole gets the others' mean.
    positive : label, optional
        The class of interest, for the curves and thresholds. Of two classes it defaults to the
        second in sorted order.
    threshold : float, optional
        Of two classes, the probability from which a row is called positive.
    horizon : float, optional
        For times to an event, the time at which risks are scored. By default it is a round time
        that follow-up supports.
    importance : bool, default=True
        Whether to measure how much each column matters, and how.
    n_permutations : int, default=0
        How many times to run the whole procedure on shuffled targets, for a p-value. Each takes
        a fit for each fold, and 99 allow a p-value as low as 0.01.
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
    >>> evaluation = evaluate(AutoClassifier(), *load_wine(return_X_y=True), n_repeats=1)
    >>> list(evaluation.summary.columns)
    ['estimate', 'low', 'high']
    """
    if isinstance(cv, Integral):
        n_splits, cv = int(cv), None
    procedure = Procedure(
        n_splits=n_splits,
        n_repeats=n_repeats,
        cv=cv,
        random_state=random_state,
        n_jobs=n_jobs,
        importance=importance,
        n_permutations=n_permutations,
        learning_curve=learning_curve,
        progress=progress,
    )
    if y is None:
        raise InputError("evaluate needs y, the outcome of each row, but y is None.")
    outcome = outcome_of(estimator, y, positive=positive, threshold=threshold, horizon=horizon)
    _check_refittable(estimator)
    model = estimator
    if tasks is not None:
        rivals = checked_rivals(compare, outcome, y, taken=outcome.baseline_names)
        (model, X), compare = share_tasks(tasks, estimator, X, rivals)
    rows = Rows.read(X, outcome, y, groups, by)
    examined = _examine(model, rows, getattr(y, "name", None))
    found = cross_validate(model, examined.rows, procedure, compare)
    notes = (*examined.notes, *found.notes)
    return replace(found, estimator=clone(estimator), notes=notes, cautions=examined.cautions)


def cross_validate(
    estimator: Any,
    rows: Rows,
    procedure: Procedure,
    compare: Mapping[str, Any] | None,
    *,
    curves: bool = False,
) -> Evaluation:
    """Evaluate on rows that have been checked. ``curves`` is for the baseline equation."""
    outcome, y, random_state = rows.outcome, rows.outcome.decode(rows.y), procedure.random_state
    categorical, table, _ = as_the_model_reads(estimator, rows.X)
    seed = random_state if isinstance(random_state, Integral) else 0
    equation = baseline_equation(outcome, categorical=categorical, curves=curves, random_state=seed)
    rivals = {outcome.baseline_names[1]: Contender(equation, rows.X)}
    for name, rival in checked_rivals(compare, outcome, y, taken=outcome.baseline_names).items():
        rivals[name] = rival if isinstance(rival, Contender) else Contender(rival, rows.X)
        _check_refittable(rivals[name].estimator)
    for model in (estimator, *(rival.estimator for rival in rivals.values())):
        check_has_tasks(model)
    result = procedure.run(estimator, rows, table, rivals, _shown_equation(estimator, rivals, rows))
    if is_fitted(estimator):
        result = replace(result, notes=(_REFITTED, *result.notes))
    return Evaluation.of(result, rows.X)


def _examine(estimator: Any, rows: Rows, target: Any) -> Examined:
    """Check the rows. A column that leaks is made constant, so the others keep their places."""
    categorical, table, notes = as_the_model_reads(estimator, rows.X)
    reads_tables = any(
        isinstance(p, TableEncoder) or describe_model(p).reads_tables for p in parts_of(estimator)
    )
    warn(notes if reads_tables else [])
    names, positions = table.schema.names, table.schema.columns_of("identifier", "free text")
    if (weight := table.schema.codebook.weight) in names:
        raise InputError(f"X holds {quoted(weight or '')}, which weights its file's rows. Drop it.")
    raw = raw_table(rows.X, positions, [names[j] for j in positions], {})
    keep = estimator.keep if is_equation(estimator) else None
    picked = (pick_columns(c, column_labels(rows.X), names, "keep") for c in (categorical, keep))
    known = Known(
        target="y" if target is None else str(target),
        codes={name: raw.column(at) for at, name in enumerate(raw.names)},
        vouched={names[j] for columns in picked for j in columns},
        can_leave_out=reads_tables,
    )
    found = examine(rows, table, known)
    if not found.left_out:
        return found
    everyone = np.arange(len(rows.y))
    X = take_mixed(rows.X, everyone, {names.index(name): 0 * everyone for name in found.left_out})
    note = (
        f"These scores are without {some(list(map(quoted, found.left_out)))}. Drop that from X "
        "before you fit the model, or use run_study, which does."
    )
    return replace(found, rows=replace(found.rows, X=X), notes=(note, *found.notes))


def _check_refittable(estimator: Any) -> None:
    if any(isinstance(p, FrozenEstimator) and hasattr(p, "predict") for p in parts_of(estimator)):
        raise InputError(
            "A FrozenEstimator is not fitted again in each fold, so it may be scored on the rows "
            "that it learned from. To score a fitted model on new rows, use fewrows.validate."
        )
    if get_tags(estimator).input_tags.pairwise:
        raise InputError(
            "A precomputed kernel cannot be evaluated, because the baselines need the columns. "
            "Pass the table, and the kernel as a function."
        )


def _shown_equation(estimator: Any, rivals: Mapping[str, Contender], rows: Rows) -> str | None:
    """Return None if the estimator is an equation, or else the last rival that is one of X."""
    if is_equation(estimator):
        return None
    return next(
        name
        for name, rival in reversed(list(rivals.items()))
        if rival.X is rows.X and is_equation(rival.estimator)
    )
