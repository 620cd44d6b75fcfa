"""The scores and the calibration of predicted times, all of which allow for censoring.

Predictions hold the risk at the horizon first, and the risk score last.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.outcomes.calibration import CalibrationFit, calibration_metrics, mean_over_repeats
from fewrows.outcomes.censoring import AtHorizon, follow_up_of
from fewrows.outcomes.cox_slope import cox_slope
from fewrows.outcomes.intervals import LOSS_OF_MISSES, RATE, Score
from fewrows.outcomes.metric import Metric, mean_score
from fewrows.outcomes.pairs import Pairs, pair_score
from fewrows.outcomes.risks import Risks, on_the_logit


def time_metrics(horizon: float) -> dict[str, Metric]:
    return {
        "concordance": Metric(
            title="Concordance",
            name="concordance",
            meaning="How often the row that had the event first has the higher risk score. "
            "0.5 is chance.",
            scorer=_concordance,
            scale=RATE,
            chance=lambda score: 0.5,
        ),
        "brier": Metric(
            title=f"Brier score at {horizon:.10g}",
            name=f"Brier score at time {horizon:.10g}",
            meaning="The squared error of the risk at that time, from 0 to 1.",
            scorer=partial(_brier, horizon),
            scale=LOSS_OF_MISSES,
            lower_is_better=True,
        ),
        "roc_auc": Metric(
            title=f"ROC AUC at {horizon:.10g}",
            name=f"ROC AUC at time {horizon:.10g}",
            meaning="How often a row with the event by that time has a higher risk than a row "
            "without. 0.5 is chance.",
            scorer=partial(_auc, horizon),
            scale=RATE,
            chance=lambda score: 0.5,
        ),
    }


def time_calibration(horizon: float) -> dict[str, Metric]:
    """The slope is that of Cox's regression, which recalibration also fits."""
    logistic = partial(_on_the_logit, horizon)
    metrics = calibration_metrics(
        slope=logistic,
        intercept=lambda y, predictions, _: logistic(y, predictions, None),
        ratio=lambda y, predictions, _: _observed_to_expected(horizon, y, predictions[:, 0]),
    )
    slope = metrics["slope"]
    metrics["slope"] = replace(
        slope,
        title="Calibration slope (Cox)",
        name="Cox calibration slope",
        meaning=f"Of the prognostic index, over all the follow-up. {slope.meaning}",
        scorer=partial(mean_over_repeats, _cox_slope),
    )
    metrics["slope_at_horizon"] = replace(
        slope,
        title=f"Calibration slope at {horizon:.10g}",
        name=f"logistic calibration slope at time {horizon:.10g}",
        meaning="The slope of the log-odds of the event by that time, by logistic regression.",
    )
    return metrics


def _concordance(y: Floats, held_out: Floats, folds: Ints) -> Score:
    """Harrell's. A row that is censored at the time of an event has outlasted it."""
    follow_up = follow_up_of(y)
    pairs = Pairs(follow_up.places, follow_up.event.astype(np.float64), np.ones(len(y)))
    return pair_score(pairs, held_out[..., -1], folds)


def _auc(horizon: float, y: Floats, held_out: Floats, folds: Ints) -> Score:
    """The cumulative AUC of Uno and others (2007)."""
    known = AtHorizon.of(y, horizon)
    pairs = Pairs(1 - known.happened, known.weights, known.weights)
    score = pair_score(pairs, held_out[..., 0], folds)
    return replace(score, influence=score.influence + known.through_the_weights(score.influence))


def _brier(horizon: float, y: Floats, held_out: Floats, folds: Ints) -> Score:
    """That of Graf and others (1999)."""
    known = AtHorizon.of(y, horizon)
    losses = known.weights * (held_out[..., 0] - known.happened) ** 2
    if not known.is_reached:
        return mean_score(np.full_like(losses, np.nan))
    # The weights sum to the number of rows, so a fold's share of them tells nothing of the model.
    score = mean_score(losses - (known.weights - 1) * losses.mean())
    return replace(score, influence=score.influence + known.through_the_weights(score.influence))


def _cox_slope(y: Floats, predictions: Floats, blocks: Ints) -> CalibrationFit:
    """Any model's prognostic index is the logarithm of its cumulative hazard."""
    if not (follow_up := follow_up_of(y)).event.any():
        return CalibrationFit(np.nan, np.zeros(len(y)), 0.0)
    hazard = -np.log1p(-np.clip(predictions[:, 0], 1e-12, 1 - 1e-12))
    return cox_slope(follow_up, np.log(hazard), blocks)


def _on_the_logit(
    horizon: float, y: Floats, predictions: Floats, blocks: Ints | None
) -> CalibrationFit:
    known = AtHorizon.of(y, horizon)
    if not known.has_both_sides:
        return CalibrationFit(np.nan, np.zeros(len(y)), 0.0)
    fit = on_the_logit(Risks("", known.happened, predictions[:, 0], known.weights), blocks)
    return fit._replace(influence=fit.influence + known.through_the_weights(fit.influence))


def _observed_to_expected(horizon: float, y: Floats, risk: Floats) -> CalibrationFit:
    """The observed risk, which is the weighted share of events, over the mean risk."""
    known = AtHorizon.of(y, horizon)
    expected = risk.sum() if known.is_reached and risk.any() else np.nan
    observed = known.weights * known.happened
    ratio = observed.sum() / expected
    influence = (observed + known.through_the_weights(observed) - ratio * risk) / expected
    return CalibrationFit(ratio, influence, float(risk @ (1 - risk) / expected**2))
