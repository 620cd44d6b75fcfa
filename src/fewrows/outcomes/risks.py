"""Predictions as the risks of one yes-or-no question, and how well those are calibrated."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.numerics.softmax_newton import fit_score_weights
from fewrows.outcomes.calibration import CalibrationFit, calibration_metrics, centred
from fewrows.outcomes.metric import Metric

_SMALLEST_RISK = 1e-6
PRIOR_PRECISION = 1e-3  # Keeps a slope finite where the risks separate the rows.


class Risks(NamedTuple):
    label: str
    """What may happen, such as a class, "stage 3 or above" or the event by the horizon."""
    happened: Bools
    risk: Floats
    """With the leading axes of the predictions, such as their repeats, before the rows."""
    weights: Floats
    """1 for each row, unless some stand in for censored ones."""


def risk_calibration(question: Callable[[Any, Floats], Risks]) -> dict[str, Metric]:
    """Return the calibration of the risks that ``question`` finds in targets and predictions."""
    return calibration_metrics(
        slope=lambda y, predictions, blocks: on_the_logit(question(y, predictions), blocks),
        intercept=lambda y, predictions, _: on_the_logit(question(y, predictions)),
        ratio=lambda y, predictions, _: _observed_to_expected(question(y, predictions)),
    )


def on_the_logit(risks: Risks, blocks: Ints | None = None) -> CalibrationFit:
    """Fit logit P(happened) = a + b logit(risk), and return b, with an a for each of ``blocks``.

    Without blocks, fix b at 1 and return a.
    """
    z = logit(np.clip(risks.risk, _SMALLEST_RISK, 1 - _SMALLEST_RISK))
    inputs = np.ones((1, len(z)))
    if blocks is not None:
        inputs = np.vstack([blocks == np.arange(blocks.max() + 1)[:, None], centred(z, blocks)])
    targets = risks.weights[:, None] * np.column_stack([~risks.happened, risks.happened])
    prior = PRIOR_PRECISION * np.eye(len(inputs))
    changes = fit_score_weights(
        inputs[..., None] * [0, 1], targets, np.zeros(len(inputs)), prior, z[:, None] * [0, 1]
    )
    fitted = expit(z + changes @ inputs)
    covariance = np.linalg.inv((inputs * risks.weights * fitted * (1 - fitted)) @ inputs.T + prior)
    influence = covariance[-1] @ inputs * risks.weights * (risks.happened - fitted)
    return CalibrationFit(changes[-1] + (blocks is not None), influence, covariance[-1, -1])


def _observed_to_expected(risks: Risks) -> CalibrationFit:
    _, happened, risk, weights = risks
    expected = max(float(weights @ risk), _SMALLEST_RISK)
    ratio = float(weights @ happened) / expected
    variance = float(weights**2 @ (risk * (1 - risk))) / expected**2
    return CalibrationFit(ratio, weights * (happened - ratio * risk) / expected, variance)
