"""Carrying out the validation of someone else's published risk, which the table holds."""

from typing import Any

import numpy as np

from fewrows.core.errors import InputError
from fewrows.core.wording import counted, quoted
from fewrows.evaluation.training import quietly
from fewrows.report.findings import Findings
from fewrows.study import outputs
from fewrows.study.observer import Observer
from fewrows.study.plan import RiskPlan
from fewrows.study.study import Study
from fewrows.study.supplied_risk import RiskByHorizon, RiskOfClass
from fewrows.study.validation import validate, with_recalibration
from fewrows.table.files.opening import Source
from fewrows.table.files.options import ReadOptions
from fewrows.table.risks import read_risks
from fewrows.table.roles import Roles
from fewrows.table.training import TrainingTable


def carry_out_risk_validation(plan: RiskPlan, source: Source, observer: Observer) -> Study:
    """Score the risks as they stand and then, as a second result, recalibrated."""
    with observer.reading(source):
        roles, options = plan.settings(Roles), plan.settings(ReadOptions)
        table, column = read_risks(source, plan.risk, roles, options)
    observer.notes(table.notes)
    model = RiskByHorizon(column) if plan.event else _risk_of_class(table, column)
    asked: dict[str, Any] = {"horizon": plan.horizon, "threshold": plan.threshold}
    asked["positive"] = None if plan.event else model.positive
    with observer.step("Scoring"), quietly():  # Reading the table has given the notes.
        by = table.by if plan.by else None
        evaluation = validate(model, table.features[[column]], table.y, table.groups, by, **asked)
        ranking = evaluation.summary.loc[evaluation.outcome.ranking]
        # Unless the user named the event, a slight reversal is reason enough to ask.
        if ranking["high" if plan.event or plan.positive else "estimate"] < 0.5:
            raise InputError(
                "The risks are lower in the rows with the event. Say which class they are of with "
                "--positive or, if they are chances of survival, subtract them from 1."
            )
        evaluation = with_recalibration(evaluation)
    context = outputs.context_of(plan, table, source)
    found = Findings(table.features, table.y, evaluation=evaluation, model=model, context=context)
    rows = counted(len(table.y), "row")
    headline = f"Scored the risks in {quoted(column)} on {rows}, as they stand."
    return outputs.study_of(found, plan, table, source, {}, headline=headline)


def _risk_of_class(table: TrainingTable, column: str) -> RiskOfClass:
    classes = np.unique(table.y)
    if table.outcome == "number" or len(classes) != 2:
        raise InputError(
            f"A risk is of one of two classes, and {quoted(table.target)} has "
            f"{counted(len(classes), 'value')}. If it is a time, add --event and --horizon."
        )
    return RiskOfClass(column, classes, table.positive or classes[1])
