"""How the members' predictions of a number become one."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fewrows.blend.target_scale import TargetScale
from fewrows.core.arrays import Floats
from fewrows.core.records import Record, require
from fewrows.core.training import TrainingRows
from fewrows.core.weights import count_rows
from fewrows.numerics.prediction_intervals import (
    OutcomeRange,
    PredictionIntervals,
    fit_prediction_intervals,
)
from fewrows.numerics.stacking import stack_errors

_PRIOR_ROWS = 25.0  # The prior shares count as much as this many rows' errors.


class NumberBlend(Record):
    """The prediction is scale.mean(Σ_m weights[m] · z_m) over the members m."""

    weights: dict[str, float]
    scale: TargetScale
    intervals: PredictionIntervals

    def check(self) -> None:
        require(np.isfinite(list(self.weights.values())).all(), "weights must be finite")

    def __call__(self, answers: Mapping[str, Floats]) -> Floats:
        return self.in_units(np.sum([self.weights[name] * z for name, z in answers.items()], 0))

    def in_units(self, z: Floats) -> Floats:
        return self.intervals.possible(self.scale.mean(z))


def fit_number_blend(
    held_out: Mapping[str, Floats],
    shares: Floats,
    rows: TrainingRows[Floats],
    scale: TargetScale,
    possible: OutcomeRange,
) -> NumberBlend:
    """Weigh the members by their held-out predictions of ``scale(rows.y)``."""
    used, rows = rows.weights > 0, rows.with_weight()
    answers = np.array([z[used] for z in held_out.values()])
    errors = answers - scale(rows.y)
    weights = stack_errors(errors.T, rows.effective_weights, shares / shares.sum(), _PRIOR_ROWS)
    scale = scale.with_errors(weights @ errors, rows.weights)
    blended = scale.mean(weights @ answers)
    intervals = fit_prediction_intervals(rows.X, rows.y, blended, rows.weights, possible)
    # The members' weights were fitted to these very errors, which makes them a little too small.
    optimism = 1 + (len(weights) - 1) / count_rows(rows.weights)
    intervals = replace(intervals, quantiles=optimism * intervals.quantiles)
    return NumberBlend(dict(zip(held_out, weights.tolist(), strict=True)), scale, intervals)
