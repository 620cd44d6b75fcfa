"""A number: a prediction for each row, with an interval for the row's own value."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
import scipy  # scipy.stats loads on first use, which spares `predict` the wait.
from scipy.special import ndtri
from sklearn.base import is_regressor

from fewrows.core.arrays import Bools, Floats, Ints, Labels
from fewrows.core.description import describe_model
from fewrows.core.errors import InputError
from fewrows.core.validation import check_numbers
from fewrows.numerics.disclosure import blur, outer_range
from fewrows.numerics.survival import is_follow_up
from fewrows.outcomes.answers import finite_answers
from fewrows.outcomes.number_metrics import CALIBRATION, COVERAGE, METRICS
from fewrows.outcomes.protocol import OutcomeSettings
from fewrows.outcomes.risks import Risks
from fewrows.outcomes.sample_size import SampleSize, least_rows_for_a_number


@dataclass(frozen=True)
class Numbers:
    """Predictions are the number, and then the low and the high end of its interval."""

    name: ClassVar = "number"
    metrics: ClassVar = METRICS
    calibration: ClassVar = CALIBRATION
    ranking: ClassVar = "r2"
    loss: ClassVar = "rmse"
    baseline_names: ClassVar = ("mean", "linear")
    n_strata: ClassVar = 1
    explained: ClassVar = {"prediction": 0}

    @staticmethod
    def suits(model: Any, y: Any = None) -> bool:
        return is_regressor(model)

    @classmethod
    def of(cls, model: Any, y: Any, settings: OutcomeSettings) -> Self:
        settings.refuse_all_but("a number")
        if is_follow_up(y):
            raise InputError("y holds times and events. Use AutoSurvival or EquationSurvival.")
        return cls()

    def encode(self, y: Any) -> Floats:
        return check_numbers(y)

    def decode(self, y: Floats) -> Floats:
        return y

    def strata(self, y: Floats) -> Ints:
        return np.zeros(len(y), dtype=np.int64)

    def name_strata(self, strata: Ints) -> str:
        return "data"

    def named_sets(self, y: Floats) -> dict[str, Bools]:
        """Cut at round values into thirds, or as near as ties allow."""
        cuts = np.unique(blur(np.quantile(y, [1 / 3, 2 / 3], method="lower"), y))
        cuts = cuts[(y.min() <= cuts) & (cuts < y.max())]
        if not cuts.size:
            return {"any value": np.ones(len(y), dtype=bool)}
        ends = [f"{cut:.12g}" for cut in cuts]
        between = [f"over {low}, up to {high}" for low, high in pairwise(ends)]
        names = [f"up to {ends[0]}", *between, f"over {ends[-1]}"]
        thirds = np.searchsorted(cuts, y)
        return {names[third]: thirds == third for third in np.unique(thirds)}

    def rankable(self, y: Floats) -> Floats:
        return y

    def contrasts(self, y: Floats) -> Floats:
        """Return normal scores, which cost no power under normal errors and tame an outlier."""
        return ndtri(scipy.stats.rankdata(y) / (len(y) + 1))[:, None]

    def predicted_contrasts(self, predictions: Floats) -> Floats:
        return predictions[:, :1]

    def estimate(self, model: Any, X: Any) -> Floats:
        return finite_answers(model, model.predict(X)).reshape(-1, 1)

    def predict(self, model: Any, X: Any) -> Floats:
        estimates = self.estimate(model, X)
        if self.shortfall(model):
            return _without_interval(estimates)
        return np.column_stack([estimates, model.predict_interval(X, coverage=COVERAGE)])

    def predict_members(self, model: Any, X: Any) -> dict[str, Floats]:
        members = model._member_predictions(X) if describe_model(model).members else {}
        return {name: _without_interval(predicted) for name, predicted in members.items()}

    def null_prediction(self, y: Floats, train: Ints) -> Floats:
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
        self, y: Floats, n_terms: int, ours: Mapping[str, float], null: Mapping[str, float]
    ) -> SampleSize:
        """A mean cannot be asked for to within a tenth of itself if it may be 0."""
        variation = 0.0 if y.min() < 0 < y.max() else float(y.std(ddof=1) / abs(y.mean()))
        return SampleSize(n_terms, None, least_rows_for_a_number(n_terms, ours["r2"], variation))

    def observed_columns(self, y: Floats) -> dict[str, Labels]:
        return {"observed": y}

    def predicted_columns(self, predictions: Floats) -> dict[str, Labels]:
        return dict(zip(("prediction", "low", "high"), predictions.T, strict=True))

    def settings(self) -> dict[str, Any]:
        return {}

    def facts(self, y: Floats) -> dict[str, Any]:
        low, high = outer_range(y)
        spread = {"mean": y.mean(), "sd": y.std(ddof=1), "min": low, "max": high}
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
