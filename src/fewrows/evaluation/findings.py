"""From predictions to a result. Cross-validation and validation both end here."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fewrows.core.arrays import Floats
from fewrows.evaluation.folds import FoldPlan
from fewrows.evaluation.result import Result
from fewrows.evaluation.rows import Rows
from fewrows.evaluation.scoring import Scores
from fewrows.evaluation.subgroups import score_subgroups


def score_predictions(
    estimator: Any,
    rows: Rows,
    plan: FoldPlan,
    held_out: Floats,
    *,
    baselines: Mapping[str, Floats],
    members: Mapping[str, Floats],
    instabilities: Mapping[str, float] | None = None,
) -> Result:
    """Score predictions (repeats, rows, k) beside the null model's and the other rivals'.

    A baseline without its own entry in ``instabilities`` is taken to be as unstable as the model.
    """
    null_name, null = plan.outcome.baseline_names[0], plan.null_predictions()

    def scored(plan: FoldPlan) -> Result:
        ours = Scores.of(held_out, plan)
        rivals = {null_name: ours.against_null_model(Scores.of(null, plan))}
        for name in baselines:
            own = replace(plan, instability=(instabilities or {}).get(name, plan.instability))
            rival = ours.against(Scores.of(baselines[name], own))
            rivals[name] = replace(rival, calibration=_calibration(rival.held_out, own))
        return Result(
            estimator=estimator,
            outcome=plan.outcome,
            y=plan.y,
            groups=rows.group_names,
            assessed=plan.assessed,
            folds=plan.folds,
            held_out=held_out,
            summary=ours.summary(),
            calibration=_calibration(held_out, plan),
            sampling=ours.sampling,
            baselines=rivals,
            members={name: ours.against(Scores.of(p, plan)) for name, p in members.items()},
        )

    within, groups, subgroups = None, rows.group_names, rows.subgroups
    if groups is not None and plan.has_centres:
        within = scored(plan.within_centres)
        centres = {str(name): np.flatnonzero(groups == name) for name in pd.unique(groups)}
        subgroups = {"group": centres, **subgroups}
    return replace(
        scored(plan), within_groups=within, subgroups=score_subgroups(held_out, plan, subgroups)
    )


def _calibration(held_out: Floats, plan: FoldPlan) -> pd.DataFrame:
    return Scores.of(held_out, plan, plan.outcome.calibration).summary()
