"""A model's true scores on many fresh rows, computed without the code on trial."""

from typing import Any

import numpy as np
from scipy.special import expit, logit
from scipy.stats import rankdata

from benchmarks.coverage_cells import HORIZON, Cell

THRESHOLD = {"classes": 0.3, "ordered": 0.4, "time": 0.5}


def true_scores(cell: Cell, y: Any, predictions: np.ndarray) -> dict[str, float]:
    if cell.outcome == "number":
        return _of_a_number(y, *predictions.T)
    if cell.outcome == "time":
        return _of_times(y, *predictions.T)
    proba = predictions[:, :-1]
    one_hot, right = np.eye(proba.shape[1])[y], proba.argmax(axis=1) == y
    scores = {
        "accuracy": right.mean(),
        "balanced_accuracy": np.mean(right @ one_hot / one_hot.sum(axis=0)),
        "roc_auc": np.mean([_auc(*pair) for pair in zip(one_hot.T == 1, proba.T, strict=True)]),
        "log_loss": -np.log(np.maximum(proba[one_hot == 1], 1e-15)).mean(),
        "brier": ((proba - one_hot) ** 2).sum(axis=1).mean(),
    }
    if cell.outcome == "ordered":
        scores["ranked_probability_score"] = np.mean(np.cumsum(proba - one_hot, 1)[:, :-1] ** 2)
        scores["grade_error"] = np.abs(proba.argmax(axis=1) - y).mean()
        return scores | _of_risks(y >= 2, proba[:, 2:].sum(axis=1), THRESHOLD["ordered"])
    if proba.shape[1] == 2:
        return scores | _of_risks(y == 1, proba[:, 1], THRESHOLD["classes"])
    return scores | _calibration(right, proba.max(axis=1))


def row_losses(cell: Cell, y: Any, predictions: np.ndarray) -> np.ndarray:
    """Return the squared errors by which a column's importance is measured."""
    if cell.outcome in ("number", "time"):
        return (predictions[:, 0] - (y if cell.outcome == "number" else _happened(y))) ** 2
    return ((predictions[:, :-1] - np.eye(predictions.shape[1] - 1)[y]) ** 2).sum(axis=1)


def _of_a_number(y: Any, predicted: Any, low: Any, high: Any) -> dict[str, float]:
    errors = y - predicted
    return {
        "rmse": np.sqrt(np.mean(errors**2)),
        "mae": np.abs(errors).mean(),
        "r2": 1 - np.mean(errors**2) / y.var(),
        "interval_coverage": np.mean((low <= y) & (y <= high)),
        "slope": np.cov(predicted, y)[0, 1] / predicted.var() if np.ptp(predicted) else np.nan,
        "intercept": errors.mean(),
        "observed_to_expected": y.mean() / predicted.mean(),
    }


def _of_times(y: Any, risk: Any, score: Any) -> dict[str, float]:
    """The horizon's scores are of the uncensored times, and the others of those that are seen."""
    time, event, happened = y["time"].to_numpy(), y["event"].to_numpy(), _happened(y)
    others = (np.arange(len(time)) + np.arange(1, 21)[:, None]) % len(time)
    agreement = (np.sign(score - score[others]) + 1) / 2
    scores = _of_risks(happened, risk, THRESHOLD["time"])
    return scores | {
        "concordance": agreement[event & (time < time[others])].mean(),
        "brier": np.mean((risk - happened) ** 2),
        "roc_auc": _auc(happened, risk),
        "slope_at_horizon": scores["slope"],
        "slope": _cox_slope(time, event, np.log(-np.log1p(-np.clip(risk, 1e-6, 1 - 1e-6)))),
    }


def _happened(y: Any) -> np.ndarray:
    return y["uncensored"].to_numpy() <= HORIZON


def _of_risks(happened: Any, risk: Any, threshold: float) -> dict[str, float]:
    called = risk >= threshold
    among = {"sensitivity": happened, "specificity": ~happened, "ppv": called, "npv": ~called}
    rates = {name: (called == happened)[rows].mean() for name, rows in among.items() if rows.any()}
    return rates | _calibration(happened, risk)


def _auc(happened: Any, risk: Any) -> float:
    return (rankdata(risk)[happened].mean() - (happened.sum() + 1) / 2) / (~happened).sum()


def _calibration(happened: Any, risk: Any) -> dict[str, float]:
    z, ones = logit(np.clip(risk, 1e-6, 1 - 1e-6)), np.ones(len(risk))
    return {
        "slope": _logistic(happened, np.array([ones, z - z.mean()]), 0.0)[1],
        "intercept": _logistic(happened, ones[None], z)[0],
        "observed_to_expected": happened.mean() / risk.mean(),
    }


def _logistic(happened: Any, inputs: Any, offset: Any) -> np.ndarray:
    weights = np.zeros(len(inputs))
    for _ in range(8):
        p = expit(offset + weights @ inputs)
        information = (inputs * p * (1 - p)) @ inputs.T + 1e-9 * np.eye(len(inputs))
        weights += np.linalg.solve(information, inputs @ (happened - p))
    return weights


def _cox_slope(time: Any, event: Any, index: Any) -> float:
    order, slope = np.argsort(-time), 0.0
    x, event = index[order] - index.mean(), event[order]
    for _ in range(8):
        at_risk, first, second = np.cumsum(np.exp(slope * x) * [x**0, x, x**2], axis=1)[:, event]
        information = np.sum(second / at_risk - (first / at_risk) ** 2) + 1e-9
        slope += np.sum(x[event] - first / at_risk) / information
    return slope
