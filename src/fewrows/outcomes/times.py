"""Times to an event, some of them censored: a risk score, and the risk by a horizon."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import is_classifier, is_regressor

from fewrows.core.arrays import Bools, Floats, Ints, Labels
from fewrows.core.description import describe_model
from fewrows.core.errors import InputError
from fewrows.core.parameters import check_between
from fewrows.core.wording import option
from fewrows.numerics.disclosure import blur, end_of_follow_up
from fewrows.numerics.survival import (
    FollowUp,
    Steps,
    check_follow_up,
    is_follow_up,
    log_rank_scores,
    round_horizon,
    survival_curve,
)
from fewrows.outcomes.censoring import AtHorizon, follow_up_of
from fewrows.outcomes.metric import Metric
from fewrows.outcomes.protocol import OutcomeSettings
from fewrows.outcomes.risks import Risks
from fewrows.outcomes.sample_size import SampleSize, least_rows_for_times
from fewrows.outcomes.survival_models import (
    WithCurves,
    baseline_of,
    gives_curves,
    risk_scores,
    survival_at,
)
from fewrows.outcomes.time_metrics import time_calibration, time_metrics
from fewrows.table.origin import origin_of


@dataclass(frozen=True)
class Times:
    """A target is a time and its code. Predictions are the risks, then the risk score."""

    horizons: tuple[float, ...]
    """The times by which risks are given. The first is the one that is scored."""

    name: ClassVar = "time"
    ranking: ClassVar = "concordance"
    loss: ClassVar = "brier"
    baseline_names: ClassVar = ("kaplan_meier", "cox")
    n_strata: ClassVar = 2

    @staticmethod
    def suits(model: Any, y: Any = None) -> bool:
        marks = "predict_survival", "predict_survival_function", "_predict_risk_score"
        if origin_of(model).event_column or any(hasattr(model, mark) for mark in marks):
            return True
        return is_follow_up(y) and not (is_classifier(model) or is_regressor(model))

    @classmethod
    def of(cls, model: Any, y: Any, settings: OutcomeSettings) -> Self:
        """By default the horizon is a round time, which our fitted models remember."""
        settings.refuse_all_but("times to an event", "horizons")
        asked = tuple(dict.fromkeys(check_between("horizon", h, 0) for h in settings.horizons))
        if y is not None:
            return cls(asked or (round_horizon(check_follow_up(y)),))
        if (link := baseline_of(model)) is not None:
            _refuse_past(max(asked, default=0.0), link.times[-1], "the model's training rows")
            return cls(asked or (link.horizon,))
        if not asked:
            raise InputError(f"Give {option('horizon')}, the time by which risk is judged.")
        return cls(asked)

    @property
    def horizon(self) -> float:
        return self.horizons[0]

    @property
    def metrics(self) -> Mapping[str, Metric]:
        return time_metrics(self.horizon)

    @property
    def calibration(self) -> Mapping[str, Metric]:
        return time_calibration(self.horizon)

    @property
    def explained(self) -> Mapping[str, int]:
        return {self._question: 0}

    @property
    def _question(self) -> str:
        return f"event by {self.horizon:.10g}"

    def encode(self, y: Any) -> Floats:
        """Also refuse rows that cannot tell the risk at the horizon."""
        time, event, _ = follow_up = check_follow_up(y)
        targets = np.column_stack([time, follow_up.codes])
        _refuse_past(self.horizon, time.max(), "these rows")
        if time[event].min() > self.horizon:
            raise InputError(
                f"No row has the event by the horizon, {self.horizon:.10g}: the first is at "
                f"{time[event].min():.10g}. Give a later {option('horizon')}."
            )
        if not AtHorizon.of(targets, self.horizon).has_both_sides:
            raise InputError(
                f"No row is known to be free of the event at the horizon, {self.horizon:.10g}. "
                f"Give an earlier {option('horizon')}."
            )
        return targets

    def decode(self, y: Floats) -> Any:
        """Return scikit-survival's array, which our models take too, also with the code 2."""
        code = np.int64 if follow_up_of(y).competing.any() else bool
        decoded = np.empty(len(y), [("event", code), ("time", np.float64)])
        decoded["time"], decoded["event"] = y.T
        return decoded

    def strata(self, y: Floats) -> Ints:
        """The event flag alone would leave too small a stratum where few rows are censored."""
        time, event, _ = follow_up_of(y)
        return (event & (time <= self.horizon)).astype(np.int64)

    def name_strata(self, strata: Ints) -> str:
        if len(strata) > 1:
            return "each outcome"
        return f'the outcome "{"" if strata[0] else "no "}{self._question}"'

    def named_sets(self, y: Floats) -> dict[str, Bools]:
        codes = follow_up_of(y).codes
        sets = {"event": codes == 1, "competing event": codes == 2, "censored": codes == 0}
        return {name: rows for name, rows in sets.items() if rows.any()}

    def rankable(self, y: Floats) -> Floats:
        return log_rank_scores(follow_up_of(y))

    def contrasts(self, y: Floats) -> Floats:
        return self.rankable(y)[:, None]

    def predicted_contrasts(self, predictions: Floats) -> Floats:
        return predictions[:, -1:]

    def estimate(self, model: Any, X: Any) -> Floats:
        return 1 - survival_at(model, X, np.array(self.horizons))

    def predict(self, model: Any, X: Any) -> Floats:
        return np.column_stack([self.estimate(model, X), risk_scores(model, X)])

    def predict_members(self, model: Any, X: Any) -> dict[str, Floats]:
        members = model._member_predictions(X) if describe_model(model).members else {}
        times = np.array(self.horizons)
        return {
            name: np.column_stack([1 - link.survival(scores, times), scores])
            for name, (scores, link) in members.items()
        }

    def null_prediction(self, y: Floats, train: Ints) -> Floats:
        return np.r_[1 - survival_curve(follow_up_of(y[train]))(self.horizons), 0.0]

    def shortfall(self, model: Any) -> str | None:
        if gives_curves(model):
            return None
        return (
            "The model gives no survival curves, so each training fold made them from its own "
            "held-out risk scores, by Cox's model. Concordance uses its own scores."
        )

    def raw_scores(self, model: Any, X: Any) -> Floats:
        return risk_scores(model, X)[:, None]

    def complete(self, model: Any, held_out_scores: Floats, y: Floats) -> Any:
        return WithCurves.of(model, held_out_scores[:, 0], follow_up_of(y))

    def row_loss(self, y: Floats, estimates: Floats) -> Floats:
        known = AtHorizon.of(y, self.horizon)
        return known.weights * (estimates[..., 0] - known.happened) ** 2

    def risks(self, y: Floats, predictions: Floats) -> list[Risks]:
        known = AtHorizon.of(y, self.horizon)
        return [Risks(self._question, known.happened, predictions[..., 0], known.weights)]

    def sample_size(
        self, y: Floats, n_terms: int, ours: Mapping[str, float], null: Mapping[str, float]
    ) -> SampleSize:
        event = follow_up_of(y).event
        least = least_rows_for_times(n_terms, ours["concordance"], event.mean())
        return SampleSize(n_terms, int(event.sum()), least)

    def observed_columns(self, y: Floats) -> dict[str, Labels]:
        return {"time": y[:, 0], "event": y[:, 1].astype(np.int64)}

    def predicted_columns(self, predictions: Floats) -> dict[str, Labels]:
        risks = {f"risk_{h:.10g}": p for h, p in zip(self.horizons, predictions.T, strict=False)}
        return {"risk_score": predictions[:, -1], **risks}

    def settings(self) -> dict[str, Any]:
        return {"horizon": self.horizon}

    def facts(self, y: Floats) -> dict[str, Any]:
        """The median follow-up is by the reverse Kaplan-Meier method, and None if not reached."""
        time, event, competing = rows = follow_up_of(y)
        known, survival = AtHorizon.of(y, self.horizon), survival_curve(rows)
        follow_up = {
            "n_events": int(event.sum()),
            "n_competing": int(competing.sum()),
            "n_censored": int(rows.censored.sum()),
            "median": _round_median(survival_curve(FollowUp.of(time, rows.censored)), time),
            "longest": end_of_follow_up(time),
            "median_survival": _round_median(survival, time),
            "n_events_by_horizon": int(known.happened.sum()),
            "n_censored_before_horizon": int((known.weights == 0).sum()),
            "n_followed_to_horizon": int(np.sum((time >= self.horizon) & ~known.happened)),
            "risk_at_horizon": 1 - float(survival(self.horizon)),
        }
        return {"horizon": self.horizon, "follow_up": follow_up}


def _round_median(curve: Steps, time: Floats) -> float | None:
    median = curve.first_at_or_below(0.5)
    return None if median is None else float(blur(median, time))


def _refuse_past(horizon: float, longest: float, whose: str) -> None:
    if horizon > longest:
        raise InputError(
            f"The horizon, {horizon:.10g}, is past the follow-up of {whose}, which ends at "
            f"{longest:.10g}. Give an earlier {option('horizon')}, in the units of the times."
        )
