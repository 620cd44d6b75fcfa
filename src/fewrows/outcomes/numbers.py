"""A number: a prediction for each row, with an interval for the row's own value."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import is_regressor

from fewrows.numerics.arrays import Floats, Ints, Labels
from fewrows.numerics.validation import check_numbers
from fewrows.outcomes.calibration import Fit, calibration_metrics
from fewrows.outcomes.intervals import rates_interval, skewed_interval
from fewrows.outcomes.metric import Metric, Sampling, Score, mean_score
from fewrows.outcomes.protocol import Interest
from fewrows.outcomes.risks import Risks
from fewrows.outcomes.sample_size import SampleSize, least_rows_for_a_number

COVERAGE = 0.9


def _squared_error(y: Floats, held_out: Floats, folds: Ints) -> Score:
    return mean_score((held_out[..., 0] - y) ** 2, folds)


def _rmse(y: Floats, held_out: Floats, folds: Ints) -> Score:
    squared = _squared_error(y, held_out, folds)
    root = np.sqrt(squared.estimate)
    return squared.transformed(root, slope=0.5 / root if root else 0.0)


def _rmse_interval(score: Score, sampling: Sampling) -> tuple[float, float]:
    squared = score.transformed(score.estimate**2, slope=2 * score.estimate)
    low, high = np.sqrt(skewed_interval(squared, sampling))
    return low, high


def _r2(y: Floats, held_out: Floats, folds: Ints) -> Score:
    """1 - ρ, for the ratio ρ of the mean squared error to the variance of all the scored rows."""
    deviations = (y - y.mean()) ** 2 * len(y) / (len(y) - 1)
    variance = deviations.mean() if np.ptp(y) else np.nan
    ratio = _squared_error(y, held_out, folds).estimate / variance
    # To first order ρ moves as the mean of these does.
    excess = mean_score(((held_out[..., 0] - y) ** 2 - ratio * deviations) / variance, folds)
    return excess.transformed(1 - ratio, slope=-1.0)


def _r2_interval(score: Score, sampling: Sampling) -> tuple[float, float]:
    low, high = skewed_interval(score.transformed(1 - score.estimate, slope=-1.0), sampling)
    return 1 - high, 1 - low


def _coverage(y: Floats, held_out: Floats, folds: Ints) -> Score:
    low, high = held_out[..., 1], held_out[..., 2]
    return mean_score(np.where(np.isnan(low), np.nan, (low <= y) & (y <= high)), folds)


_METRICS = {
    "rmse": Metric(
        title="RMSE",
        name="RMSE",
        meaning="The root mean squared error, in the target's units. Large errors count most.",
        scorer=_rmse,
        interval=_rmse_interval,
        bounds=(0.0, np.inf),
        lower_is_better=True,
        has_units=True,
        unseen_disagreement=0.0,
        paired_widening=1.25,  # A few large errors make a difference heavy-tailed.
    ),
    "mae": Metric(
        title="MAE",
        name="MAE",
        meaning="The mean size of an error, in the target's units.",
        scorer=lambda y, held_out, folds: mean_score(np.abs(held_out[..., 0] - y), folds),
        interval=skewed_interval,
        bounds=(0.0, np.inf),
        lower_is_better=True,
        has_units=True,
        unseen_disagreement=0.0,
    ),
    "r2": Metric(
        title="R²",
        name="R²",
        meaning="The share of the target's variance that is explained. 0 is guessing the mean.",
        scorer=_r2,
        interval=_r2_interval,
        bounds=(-np.inf, 1.0),
        chance=lambda score: 0.0,
        unseen_disagreement=0.0,
        paired_widening=1.25,
    ),
    "interval_coverage": Metric(
        title="Interval coverage",
        name="interval coverage",
        meaning=f"The share of rows whose value lay in their {COVERAGE:.0%} prediction interval.",
        scorer=_coverage,
        interval=rates_interval,
        is_share=True,
        ideal=COVERAGE,
    ),
}


def _slope(y: Floats, predictions: Floats) -> Fit:
    """The least-squares slope of the outcome on the prediction, or 0 for a constant one."""
    x = predictions[:, 0] - predictions[:, 0].mean()
    weights = x / (x @ x) if np.ptp(x) else np.zeros_like(x)
    residuals = y - y.mean() - (weights @ y) * x
    return Fit(weights @ y, weights * residuals, weights @ weights * residuals.var())


def _intercept(y: Floats, predictions: Floats) -> Fit:
    residuals = y - predictions[:, 0]
    return Fit(residuals.mean(), (residuals - residuals.mean()) / len(y), 0.0)


def _ratio(y: Floats, predictions: Floats) -> Fit:
    expected = predictions[:, 0].sum() or np.nan
    ratio = y.sum() / expected
    return Fit(ratio, (y - ratio * predictions[:, 0]) / expected, 0.0)


_CALIBRATION = calibration_metrics(_slope, _intercept, _ratio, may_be_negative=True)
_CALIBRATION["intercept"] = replace(_CALIBRATION["intercept"], has_units=True)


@dataclass(frozen=True)
class Numbers:
    """Predictions are the number, and then the low and the high end of its interval."""

    name: ClassVar = "number"
    metrics: ClassVar = _METRICS
    calibration: ClassVar = _CALIBRATION
    ranking: ClassVar = "r2"
    loss: ClassVar = "rmse"
    baseline_names: ClassVar = ("mean", "linear")
    explained: ClassVar = {"prediction": 0}

    @staticmethod
    def suits(model: Any, y: Any = None) -> bool:
        return is_regressor(model)

    @classmethod
    def of(cls, model: Any, y: Any, interest: Interest) -> Self:
        interest.refuse_all_but("a number")
        return cls()

    def encode(self, y: Any) -> Floats:
        return check_numbers(y)

    def decode(self, y: Floats) -> Floats:
        return y

    def strata(self, y: Floats) -> Ints:
        return np.zeros(len(y), dtype=np.int64)

    def name_strata(self, strata: Ints) -> str:
        return "data"

    def rankable(self, y: Floats) -> Floats:
        return y

    def estimate(self, model: Any, X: Any) -> Floats:
        predicted = np.asarray(model.predict(X), dtype=np.float64).reshape(-1, 1)
        if not np.isfinite(predicted).all():
            raise ValueError(f"{type(model).__name__} gave a prediction that is not finite.")
        return predicted

    def predict(self, model: Any, X: Any) -> Floats:
        estimates = self.estimate(model, X)
        if self.shortfall(model):
            return _without_interval(estimates)
        return np.column_stack([estimates, model.predict_interval(X, coverage=COVERAGE)])

    def predict_members(self, model: Any, X: Any) -> dict[str, Floats]:
        members = model._member_predictions(X) if hasattr(model, "_member_predictions") else {}
        return {name: _without_interval(predicted) for name, predicted in members.items()}

    def guess(self, y: Floats, train: Ints) -> Floats:
        return np.r_[y[train].mean(), _central_range(y[train], COVERAGE)]

    def shortfall(self, model: Any) -> str | None:
        if hasattr(model, "predict_interval"):
            return None
        return (
            "The model gives no prediction intervals, so each training fold made them from its "
            "own held-out errors, equally wide for every row."
        )

    def raw_scores(self, model: Any, X: Any) -> Floats:
        return self.estimate(model, X)

    def complete(self, model: Any, held_out_scores: Floats, y: Floats) -> Any:
        return _WithIntervals(model, y - held_out_scores[:, 0])

    def row_loss(self, y: Floats, estimates: Floats) -> Floats:
        return (estimates[..., 0] - y) ** 2

    def risks(self, y: Floats, predictions: Floats) -> list[Risks]:
        return []

    def sample_size(
        self, y: Floats, n_terms: int, ours: Mapping[str, float], guess: Mapping[str, float]
    ) -> SampleSize:
        return SampleSize(n_terms, None, least_rows_for_a_number(n_terms, ours["r2"]))

    def observed_columns(self, y: Floats) -> dict[str, Labels]:
        return {"observed": y}

    def predicted_columns(self, predictions: Floats) -> dict[str, Labels]:
        return dict(zip(("prediction", "low", "high"), predictions.T, strict=True))

    def settings(self) -> dict[str, Any]:
        return {}

    def facts(self, y: Floats) -> dict[str, Any]:
        spread = {"mean": y.mean(), "sd": y.std(ddof=1), "min": y.min(), "max": y.max()}
        return {"target": {name: float(value) for name, value in spread.items()}}


def _without_interval(predicted: Floats) -> Floats:
    return np.column_stack([predicted, np.full((len(predicted), 2), np.nan)])


def _central_range(values: Floats, coverage: float) -> Floats:
    """Return the range that a further value falls in with this probability."""
    return np.quantile(values, [(1 - coverage) / 2, (1 + coverage) / 2], method="weibull")


@dataclass(frozen=True, eq=False)
class _WithIntervals:
    """A regressor that gives no intervals, with those that its held-out residuals give."""

    model: Any
    residuals: Floats

    def predict(self, X: Any) -> Floats:
        return self.model.predict(X)

    def predict_interval(self, X: Any, coverage: float) -> Floats:
        return np.reshape(self.predict(X), (-1, 1)) + _central_range(self.residuals, coverage)
