"""The public ``validate``: a fitted model on a new cohort."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fewrows.core.description import describe_model
from fewrows.core.errors import InputError
from fewrows.core.validation import is_fitted
from fewrows.equation.recalibration import Recalibrated
from fewrows.evaluation.findings import score_predictions
from fewrows.evaluation.fold_notes import validation_notes
from fewrows.evaluation.folds import FoldPlan, plan_folds
from fewrows.evaluation.rows import Rows
from fewrows.evaluation.signal import signal_test
from fewrows.evaluation.training import Trainer, quietly
from fewrows.outcomes.choice import outcome_of
from fewrows.study.cautions import Examined, Known, examine_rows
from fewrows.study.cohorts import cohort_cautions, compare_cohorts, unit_cautions
from fewrows.study.evaluation import Evaluation
from fewrows.study.overlap import find_new_rows
from fewrows.study.rivals import checked_rivals
from fewrows.study.verdict import judge
from fewrows.table.columns.model import type_table
from fewrows.table.encoder import typed_as_fitted

_FITTED = Known(can_leave_out=False)


def validate(
    model: Any,
    X: Any,
    y: Any,
    groups: ArrayLike | None = None,
    by: Any = None,
    *,
    compare: Mapping[str, Any] | None = None,
    positive: Any = None,
    threshold: float | None = None,
    horizon: float | None = None,
) -> Evaluation:
    """Score a fitted model on rows that it has never seen, with no refit.

    The intervals carry only the sampling of these rows or groups. The null model is these rows'
    own, such as their class shares. Rows that one of this package's models knows from its
    training are named in a caution, and not scored.

    Parameters
    ----------
    model : estimator
        A fitted classifier, regressor or survival model, of this package or another.
    X : DataFrame or array-like of shape (n_samples, n_features)
        The new rows, as for ``model.predict``.
    y : array-like of shape (n_samples,)
        Their labels or numbers; or a frame with the columns ``time`` and ``event``.
    groups : array-like of shape (n_samples,), optional
        The subject, site or batch of each row.
    by : str, list of str, array-like or DataFrame, optional
        The subgroups to score, as for `evaluate`.
    compare : dict, optional
        Further fitted models by name, such as the equation. They join ``baselines``.
    positive : label, optional
        The class of interest. Of two classes it defaults to the second in sorted order.
    threshold : float, optional
        Of two classes, the probability from which a row is called positive.
    horizon : float, optional
        For times to an event, the time at which risks are scored.

    Returns
    -------
    Evaluation
        With ``cohorts``, if the model reads raw tables.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from fewrows import EquationClassifier, validate
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = EquationClassifier().fit(X[::2], y[::2])
    >>> list(validate(model, X[1::2], y[1::2]).calibration.index)
    ['slope', 'intercept', 'observed_to_expected']
    """
    outcome = outcome_of(_fitted(model), positive=positive, threshold=threshold, horizon=horizon)
    rows = Rows.read(X, outcome, y, groups, by)
    new, overlap = find_new_rows(model, rows.X, rows.groups)
    rows = rows.take(new) if overlap else rows
    rivals = checked_rivals(compare, outcome, y, taken=outcome.baseline_names[:1])
    predictions = outcome.predict(model, rows.X)[None]
    examined, cohorts = _examine(model, rows)
    rows, one_fold = examined.rows, np.zeros((1, len(rows.y)), np.int64)
    plan = FoldPlan(outcome, rows.y, rows.groups, one_fold, is_fixed=True)
    notes = tuple(validation_notes(plan))
    with quietly():
        baselines = {name: outcome.predict(_fitted(m), rows.X)[None] for name, m in rivals.items()}
        members = {name: p[None] for name, p in outcome.predict_members(model, rows.X).items()}
    result = score_predictions(model, rows, plan, predictions, baselines=baselines, members=members)
    result = replace(
        result,
        signal_test=signal_test(predictions, plan),
        is_validation=True,
        notes=notes,
        cautions=(*overlap, *examined.cautions, *unit_cautions(model, rows.y, predictions[0])),
        cohorts=cohorts,
    )
    return replace(Evaluation.of(result, rows.X), _positions=new)


def _examine(model: Any, rows: Rows) -> tuple[Examined, pd.DataFrame | None]:
    """Check the new rows and, where the model remembers its own, compare the two cohorts."""
    if not describe_model(model).reads_tables or not model.encoder_.model_.schema.used:
        return examine_rows(rows, type_table(rows.X)[0], _FITTED), None
    table, typed = model.encoder_.model_, typed_as_fitted(model.encoder_, rows.X)
    examined, values = examine_rows(rows, typed, _FITTED), typed.values
    cohorts = compare_cohorts(table, values)
    cautions = (*cohort_cautions(table, values, cohorts), *examined.cautions)
    return replace(examined, cautions=cautions), cohorts


def with_recalibration(validation: Evaluation) -> Evaluation:
    """Add the scores of the model with a new intercept and slope, which are cross-validated.

    Its baselines are the null model and the "original" model.
    """
    outcome, names = validation.outcome, validation.groups
    rows = Rows.read(validation._table, outcome, outcome.decode(validation.y), names, None)
    rows = _examine(validation.estimator, rows)[0].rows
    plan = plan_folds(outcome, rows.y, rows.groups, n_splits=None, n_repeats=3, seed=0)
    trainer = Trainer(Recalibrated(validation.estimator), rows.X, plan, seed=0)
    baselines = {"original": np.repeat(validation.held_out, len(plan.folds), axis=0)}
    held_out = plan.gather([trainer.hold_out(*split) for split in plan.splits()])
    scored = score_predictions(
        trainer.estimator, rows, plan, held_out, baselines=baselines, members={}
    )
    result = replace(validation, recalibrated=scored)
    return replace(result, judgement=judge(result))


def _fitted(model: Any) -> Any:
    if not is_fitted(model):
        raise InputError(
            f"validate needs a fitted model, and {model!r} is not. Fit it on other rows, or use "
            "evaluate to cross-validate it on these."
        )
    return model
