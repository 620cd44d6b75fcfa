"""The slope of a prognostic index in a Cox regression (Royston and Altman, 2013)."""

from typing import NamedTuple

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.numerics.survival import FollowUp, Steps, on_leaving, risk_table
from fewrows.outcomes.calibration import CalibrationFit, centred
from fewrows.outcomes.risks import PRIOR_PRECISION

_MAX_STEPS = 30
_TOLERANCE = 1e-6


class _RiskSets(NamedTuple):
    """One entry for each event of a block, in order of time."""

    tie: Ints
    """Its place among the distinct event times."""
    gone: Floats
    """The share of its tied events that Efron's rule takes to have left already."""
    hazard: Floats
    mean: Floats
    variance: Floats


def cox_slope(follow_up: FollowUp, index: Floats, blocks: Ints) -> CalibrationFit:
    """Fit by Newton's method, with a baseline hazard for each block."""
    index, slope = centred(index, blocks), 1.0
    members = [blocks == block for block in np.unique(blocks[follow_up.event])]
    strata = [(follow_up.take(rows), index[rows]) for rows in members]
    longest = 2 / (index.std() or 1.0)
    for _ in range(_MAX_STEPS):
        found = [_risk_sets(*stratum, slope) for stratum in strata]
        gradient = index[follow_up.event].sum() - sum(sets.mean.sum() for sets in found)
        information = sum(sets.variance.sum() for sets in found) + PRIOR_PRECISION
        step = (gradient - PRIOR_PRECISION * (slope - 1)) / information
        if abs(step) < _TOLERANCE:
            break
        if abs(step) > longest:  # Far from the optimum a whole step overshoots.
            step, longest = np.sign(step) * longest, 0.7 * longest
        slope += step
    influence = np.zeros(len(index))
    for rows, stratum, sets in zip(members, strata, found, strict=True):
        influence[rows] = _score_residuals(*stratum, slope, sets) / information
    return CalibrationFit(slope, influence, 1 / information)


def _risk_sets(rows: FollowUp, x: Floats, slope: float) -> _RiskSets:
    shift = 1 - x.min()  # risk_table takes its weights as logarithms.
    logs = _log_hazards(x, slope) + np.arange(3)[:, None] * np.log(x + shift)
    by_row = np.unique_inverse(rows.time[rows.event])[1]
    tie = np.sort(by_row)
    gone = (np.arange(len(tie)) - np.searchsorted(tie, tie)) / np.bincount(tie)[tie]
    total, first, second = (
        risk_table(rows, scores=log)[2][tie]
        - gone * np.bincount(by_row, np.exp(log[rows.event]))[tie]
        for log in logs
    )
    variance = np.maximum(second / total - (first / total) ** 2, 0.0)
    return _RiskSets(tie, gone, 1 / total, first / total - shift, variance)


def _score_residuals(rows: FollowUp, x: Floats, slope: float, sets: _RiskSets) -> Floats:
    """Return ∫ (x - the risk set's mean) dM, for each row's martingale M."""
    times = np.unique(rows.time[rows.event])

    def at_event(values: Floats) -> Floats:
        return rows.event * Steps(times, np.r_[0.0, np.bincount(sets.tie, values)])(rows.time)

    def exposed(values: Floats) -> Floats:
        steps = sets.hazard * values
        curve = Steps(times, np.r_[0.0, np.cumsum(np.bincount(sets.tie, steps))])
        return on_leaving(curve, rows) - at_event(sets.gone * steps)

    observed = rows.event * x - at_event(sets.mean / np.bincount(sets.tie)[sets.tie])
    expected = x * exposed(np.ones_like(sets.mean)) - exposed(sets.mean)
    return observed - np.exp(_log_hazards(x, slope)) * expected


def _log_hazards(x: Floats, slope: float) -> Floats:
    return np.clip(slope * x, -100.0, 100.0)
