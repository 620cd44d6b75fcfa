"""What follows from acting on every row whose risk reaches a threshold."""

from dataclasses import astuple, dataclass, replace

import numpy as np
import pandas as pd

from fewrows.core.arrays import Bools, Floats
from fewrows.evaluation.result import Result
from fewrows.outcomes.intervals import Sampling, Score, rate_interval
from fewrows.outcomes.population import shifted
from fewrows.outcomes.risks import Risks
from fewrows.report.charts.chart import round_values
from fewrows.report.curves import found_and_false, net_benefit, prevalence, questions

RATES = ("sensitivity", "specificity", "ppv", "npv")

_TAIL = 0.01


@dataclass(frozen=True)
class Rate:
    estimate: float
    low: float
    high: float


def chosen_threshold(result: Result) -> float | None:
    return result.outcome.settings().get("threshold")


def usual_range(risks: Risks) -> tuple[float, float]:
    """Return the range of all but the most extreme risks, which is never a single point."""
    low, high = np.quantile(risks.risk, [_TAIL, 1 - _TAIL])
    return (low, high) if high - low > 1e-3 else (max(low - 0.01, 0.0), min(high + 0.01, 1.0))


def round_thresholds(risks: Risks) -> list[float]:
    """Return a few round thresholds among the risks that occur, down to the overall risk."""
    steps = [step for step in round_values(*usual_range(risks), most=10) if 0 < step < 1]
    overall = float(f"{prevalence(risks):.1g}")
    return [overall, *steps] if 0 < overall < min(steps, default=1) else steps


def threshold_table(result: Result) -> pd.DataFrame:
    """Tabulate the main question at round thresholds, and at the user's own."""
    risks, chosen = questions(result)[0], chosen_threshold(result)
    thresholds = np.unique(np.round([*round_thresholds(risks), *([chosen] if chosen else [])], 12))
    if result.population is None:
        return rates_by_threshold(risks, thresholds, result.sampling)
    as_sampled = risks._replace(weights=np.ones_like(risks.weights))
    table = rates_by_threshold(as_sampled, thresholds, result.sampling, result.population.shift)
    flagged = sum(found_and_false(risks, thresholds))
    return table.assign(flagged=flagged, net_benefit=net_benefit(risks, thresholds))


def rates_by_threshold(
    risks: Risks, thresholds: Floats, sampling: Sampling, shift: float = 0.0
) -> pd.DataFrame:
    """Return by threshold the share flagged, the net benefit, and each of `RATES` as a `Rate`."""
    lines = []
    for threshold in thresholds:
        flagged = 1.0 * (risks.risk >= threshold)
        rates = call_rates(risks.happened, flagged, risks.weights, sampling, shift)
        lines.append({"flagged": flagged.mean(), **rates})
    table = pd.DataFrame(lines, pd.Index(thresholds, name="threshold"))
    return table.assign(net_benefit=net_benefit(risks, thresholds))


def call_rates(
    happened: Bools, called: Floats, weights: Floats, sampling: Sampling, shift: float = 0.0
) -> dict[str, Rate | None]:
    """Return each of `RATES`, given whether each row was called in each repeat.

    The predictive values are for a population in which the log-odds are higher by ``shift``.
    """
    # How many rows a model calls depends on how far it was shrunk, which no row's influence shows.
    drifts = [sampling.between_models(called, weights * side) for side in (happened, ~happened)]
    cases, called = happened.astype(np.float64), called.mean(axis=0)
    found, cleared = cases * called, (1 - cases) * (1 - called)
    fractions = (found, cases), (cleared, 1 - cases), (found, called), (cleared, 1 - called)
    rates = {
        name: _rate(right, among, weights, sampling, drift)
        for name, (right, among), drift in zip(RATES, fractions, [*drifts, 0.0, 0.0], strict=True)
    }
    for name, change in (("ppv", shift), ("npv", -shift)):
        if change and (rate := rates[name]):
            rates[name] = Rate(*shifted(astuple(rate), change))
    return rates


def _rate(
    right: Floats, among: Floats, weights: Floats, sampling: Sampling, drift: float
) -> Rate | None:
    """Return Σ w right / Σ w among, or None if it is of no rows.

    Its size is Kish's effective number of rows, in which a row counts once for all the repeats.
    """
    rows = weights * among > 0
    if not rows.any():
        return None
    right, among, weights = right[rows], among[rows], weights[rows]
    total = weights @ among
    rate = min(float(weights @ right / total), 1.0)
    units = np.unique_inverse(sampling.units[rows])[1]
    if not units.any():
        return Rate(rate, 0.0, 1.0)
    size, influence = total**2 / (weights**2 @ among), weights * (right - rate * among) / total
    score = Score(
        np.array([rate]), np.array([size]), influence, float(influence @ influence) + drift
    )
    low, high = np.clip(rate_interval(score, replace(sampling, units=units)), 0.0, 1.0)
    return Rate(rate, low, high)
