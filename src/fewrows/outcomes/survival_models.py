"""Asking a survival model, ours or one with scikit-survival's methods, for scores and curves."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy

from fewrows.core.arrays import Floats
from fewrows.core.description import is_ours
from fewrows.core.errors import InputError
from fewrows.numerics.survival import FollowUp, Steps, nelson_aalen, risk_table
from fewrows.outcomes.answers import finite_answers

_LOSSES_OF_TIMES = ("squared", "ipcwls")
_STEEPEST = 10.0  # A log hazard ratio for each standard deviation of the scores.


def gives_curves(model: Any) -> bool:
    """Two of scikit-survival's models have the method, but refuse it under some settings."""
    settings = _settings(model)
    return hasattr(model, "predict_survival") or (
        hasattr(model, "predict_survival_function")
        and settings.get("fit_baseline_model") is not False
        and settings.get("loss") not in _LOSSES_OF_TIMES
    )


def baseline_of(model: Any) -> Any:
    """Return the `HazardLink` of one of our fitted survival models, or None for any other model."""
    # The wrapper around a supplied risk is ours, but has no fitted record.
    record = getattr(model, "model_", None) if is_ours(model) else None
    return record.link if record and gives_curves(model) else None


def risk_scores(model: Any, X: Any) -> Floats:
    """Return scores that are higher for earlier events. Some models predict a time instead."""
    sign = -1.0 if _predicts_times(model) else 1.0
    return sign * finite_answers(model, np.ravel(model.predict(X)))


def survival_at(model: Any, X: Any, times: Floats) -> Floats:
    """Return the chance of no event by each time, of shape (rows, times)."""
    if not gives_curves(model):
        raise InputError(
            f"{type(model).__name__} gives no survival curves, so it has no risks to score. Use "
            "evaluate, which learns them from its risk scores."
        )
    if hasattr(model, "predict_survival"):
        return finite_answers(model, model.predict_survival(X, times))
    curves = model.predict_survival_function(X)
    return finite_answers(model, [Steps(f.x, np.r_[1.0, f(f.x)])(times) for f in curves])


@dataclass(frozen=True, eq=False)
class WithCurves:
    """A model that gives only scores, with the curves of Cox's model of its held-out scores."""

    model: Any
    center: float
    slope: float
    baseline: Steps

    @classmethod
    def of(cls, model: Any, scores: Floats, follow_up: FollowUp) -> Self:
        center, spread = scores.mean(), scores.std() or 1.0
        z, n_events = (scores - center) / spread, risk_table(follow_up)[1]

        def loss(slope: float) -> float:
            """Breslow's, with a standard normal prior that keeps the slope finite."""
            steps = np.diff(nelson_aalen(follow_up, scores=slope * z).values)
            return slope**2 / 2 - slope * z[follow_up.event].sum() - n_events @ np.log(steps)

        slope = scipy.optimize.minimize_scalar(loss, bounds=(0.0, _STEEPEST)).x
        return cls(model, center, slope / spread, nelson_aalen(follow_up, scores=slope * z))

    def predict(self, X: Any) -> Floats:
        return risk_scores(self.model, X)

    def predict_survival(self, X: Any, times: Floats) -> Floats:
        log_ratios = np.minimum(self.slope * (self.predict(X) - self.center), 300.0)
        return np.exp(-np.outer(np.exp(log_ratios), self.baseline(times)))


def _predicts_times(model: Any) -> bool:
    """scikit-survival's IPCRidge does, as do its boosting and SVMs under a regression loss."""
    settings = _settings(model)
    return (
        any(type(part).__name__ == "IPCRidge" for part in (model, *settings.values()))
        or settings.get("loss") in _LOSSES_OF_TIMES
        or settings.get("rank_ratio", 1) < 1
    )


def _settings(model: Any) -> dict[str, Any]:
    """Return the parameters of the model and of its parts, or of a search's winner."""
    model = getattr(model, "best_estimator_", model)
    parameters = model.get_params() if hasattr(model, "get_params") else {}
    return {name.rpartition("__")[2]: value for name, value in parameters.items()}
