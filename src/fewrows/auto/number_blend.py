"""How the members' predictions of a number become one."""

from collections.abc import Mapping

import numpy as np
import scipy  # scipy.optimize loads on first use, which spares `predict` the wait.

from fewrows.auto.target_scale import TargetScale
from fewrows.numerics.arrays import Floats
from fewrows.numerics.prediction_intervals import PredictionIntervals, fit_prediction_intervals
from fewrows.numerics.records import Record, require
from fewrows.numerics.training import TrainingRows

_PRIOR_ROWS = 50.0  # The prior shares count as much as this many rows' errors.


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
    held_out: Mapping[str, Floats], shares: Floats, rows: TrainingRows[Floats], scale: TargetScale
) -> NumberBlend:
    """Weigh the members by their held-out predictions of ``scale(rows.y)``."""
    used, rows = rows.weights > 0, rows.with_weight()
    answers = np.array([z[used] for z in held_out.values()])
    errors = answers - scale(rows.y)
    weights = stack_errors(errors, shares / shares.sum(), rows.evidence)
    scale = scale.with_errors(weights @ errors, rows.weights)
    blended = scale.mean(weights @ answers)
    intervals = fit_prediction_intervals(rows.X, rows.y, blended, rows.weights)
    return NumberBlend(dict(zip(held_out, weights.tolist(), strict=True)), scale, intervals)


def stack_errors(errors: Floats, prior: Floats, row_weights: Floats) -> Floats:
    """Return the w ≥ 0 of sum 1 that minimises Σ_i r_i (w · errors_i)² / s² + k |w - prior|².

    ``errors`` is (members, rows), r the row weights, s² the prior blend's mean squared error and
    k `_PRIOR_ROWS`.

    On the simplex that is |A w|², so w is in proportion to the u ≥ 0 that minimises
    |A u|² + (Σu - 1)², which is a non-negative least-squares problem.
    """
    unit = np.sqrt(np.average((prior @ errors) ** 2, weights=row_weights)) or 1.0
    pull = np.sqrt(_PRIOR_ROWS) * (np.eye(len(prior)) - prior[:, None])
    A = np.vstack([(np.sqrt(row_weights) * errors / unit).T, pull]) / np.sqrt(row_weights.sum())
    u, _ = scipy.optimize.nnls(np.vstack([A, np.ones(len(prior))]), np.r_[np.zeros(len(A)), 1.0])
    return u / u.sum()
