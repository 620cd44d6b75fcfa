"""The scores and the calibration of predicted times, all of which allow for censoring.

Predictions hold the risk at the horizon first, and the risk score last.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.outcomes.calibration import CalibrationFit, CalibrationMeasure, calibration_metrics
from fewrows.outcomes.censoring import AtHorizon, follow_up_of
from fewrows.outcomes.intervals import auc_interval, loss_interval
from fewrows.outcomes.metric import Metric, Score, mean_score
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
            interval=auc_interval,
            chance=lambda score: 0.5,
        ),
        "brier": Metric(
            title=f"Brier score at {horizon:.10g}",
            name=f"Brier score at time {horizon:.10g}",
            meaning="The squared error of the risk at that time, from 0 to 1.",
            scorer=partial(_brier, horizon),
            interval=loss_interval,
            lower_is_better=True,
            unseen_disagreement=0.125,  # That of classes, whose Brier score is twice this one.
        ),
        "roc_auc": Metric(
            title=f"ROC AUC at {horizon:.10g}",
            name=f"ROC AUC at time {horizon:.10g}",
            meaning="How often a row with the event by that time has a higher risk than a row "
            "without. 0.5 is chance.",
            scorer=partial(_auc, horizon),
            interval=auc_interval,
            chance=lambda score: 0.5,
        ),
    }


def time_calibration(horizon: float) -> dict[str, Metric]:
    def measure(of_risks: Callable[[AtHorizon, Floats], CalibrationFit]) -> CalibrationMeasure:
        return lambda y, predictions: of_risks(AtHorizon.of(y, horizon), predictions[:, 0])

    return calibration_metrics(
        slope=measure(partial(_on_the_logit, with_slope=True)),
        intercept=measure(partial(_on_the_logit, with_slope=False)),
        ratio=measure(_observed_to_expected),
    )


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
        return mean_score(np.full_like(losses, np.nan), folds)
    # The weights sum to the number of rows, so a fold's share of them tells nothing of the model.
    score = mean_score(losses - (known.weights - 1) * losses.mean(), folds)
    return replace(score, influence=score.influence + known.through_the_weights(score.influence))


def _on_the_logit(known: AtHorizon, risk: Floats, with_slope: bool) -> CalibrationFit:
    if not known.has_both_sides:
        return CalibrationFit(np.nan, np.zeros(len(risk)), 0.0)
    fit = on_the_logit(Risks("", known.happened, risk, known.weights), with_slope)
    return fit._replace(influence=fit.influence + known.through_the_weights(fit.influence))


def _observed_to_expected(known: AtHorizon, risk: Floats) -> CalibrationFit:
    """The observed risk, which is the weighted share of events, over the mean risk."""
    expected = risk.sum() if known.is_reached and risk.any() else np.nan
    observed = known.weights * known.happened
    ratio = observed.sum() / expected
    influence = (observed + known.through_the_weights(observed) - ratio * risk) / expected
    return CalibrationFit(ratio, influence, float(risk @ (1 - risk) / expected**2))
