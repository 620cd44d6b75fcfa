"""The numbers behind the plots of risks, from held-out predictions.

Risks are never averaged over repeats, since that would describe an ensemble of models, which does
better than the one delivered.
"""

from typing import NamedTuple

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.evaluation.result import Result
from fewrows.outcomes.risks import Risks

_GRID = np.linspace(0.0, 1.0, 201)


class Curve(NamedTuple):
    x: Floats
    y: Floats


def questions(result: Result, held_out: Floats | None = None) -> list[Risks]:
    """Return the model's or a rival's risks (repeats, assessed rows) of what did vary."""
    predictions = result.held_out if held_out is None else held_out
    asked = result.outcome.risks(result.y[result.assessed], predictions[:, result.assessed])
    asked = [risks for risks in asked if risks.weights.any() and 0 < prevalence(risks) < 1]
    return list(map(result.population.weighted, asked)) if result.population else asked


def prevalence(risks: Risks) -> float:
    return float(np.average(risks.happened, weights=risks.weights))


def found_and_false(risks: Risks, thresholds: Floats) -> tuple[Floats, Floats]:
    """Return the shares of all rows that are true and false positives at each threshold."""
    order = np.argsort(risks.risk, axis=None)
    rows = order % len(risks.weights)
    happened, weights = risks.happened[rows], risks.weights[rows]
    first = np.searchsorted(risks.risk.ravel()[order], thresholds)
    found, false = (
        np.r_[np.cumsum((weights * side)[::-1])[::-1], 0.0][first] / weights.sum()
        for side in (happened, ~happened)
    )
    return found, false


def roc(risks: Risks) -> Curve:
    """Give the rates at each threshold, pooled over the folds and repeats.

    A mean of the folds' own curves would flatter the corner: each picks its threshold in hindsight.
    """
    of_cases = risks.risk[..., risks.happened].ravel()  # The curve turns only at these.
    corners = np.unique(np.r_[-np.inf, of_cases, np.nextafter(of_cases, np.inf), np.inf])
    found, false = found_and_false(risks, corners[::-1])
    return Curve(false / false[-1], found / found[-1])


def precision_by_recall(risks: Risks) -> Curve:
    """Return the precision at the highest threshold that reaches each recall."""
    found, false = found_and_false(risks, np.unique(risks.risk)[::-1])
    reached = np.searchsorted(found / found[-1], _GRID[1:] - 1e-12)
    return Curve(_GRID[1:], found[reached] / (found + false)[reached])


def net_benefit(risks: Risks, thresholds: Floats) -> Floats:
    """Vickers and Elkin's: true positives less false ones times the threshold's odds, per row."""
    found, false = found_and_false(risks, thresholds)
    return found - false * thresholds / (1 - thresholds)
