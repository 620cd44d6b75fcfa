"""Classes: a label for each row, and a probability for each label."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import is_regressor

from fewrows.core.arrays import Bools, Floats, Ints, Labels
from fewrows.core.description import is_ours
from fewrows.core.errors import InputError
from fewrows.core.parameters import check_between
from fewrows.core.validation import check_labels, check_order, encode_labels, index_labels
from fewrows.numerics.calibration import Calibration, fit_calibration
from fewrows.outcomes.answers import finite_answers
from fewrows.outcomes.class_metrics import (
    METRICS,
    METRICS_OF_TWO,
    brier_by_row,
    grade_error,
    ranked_probability_score,
)
from fewrows.outcomes.metric import Metric
from fewrows.outcomes.protocol import OutcomeSettings
from fewrows.outcomes.risks import Risks, risk_calibration
from fewrows.outcomes.sample_size import SampleSize, least_rows_for_risks
from fewrows.table.labels import respelled


@dataclass(frozen=True, eq=False)
class Classes:
    """A target is an index into ``classes``. Predictions are probabilities, then such an index."""

    classes: Labels
    positive: Any = None
    order: Ints | None = None
    """The indices of ordered classes, from the lowest to the highest."""
    threshold: float | None = None
    """Of two classes, the probability from which a row is called positive."""

    ranking: ClassVar = "roc_auc"
    loss: ClassVar = "log_loss"
    baseline_names: ClassVar = ("class_shares", "logistic")

    @staticmethod
    def suits(model: Any, y: Any = None) -> bool:
        return not is_regressor(model)

    @classmethod
    def of(cls, model: Any, y: Any, settings: OutcomeSettings) -> Self:
        """Find the labels. Of two, the second is the positive one unless that is named."""
        settings.refuse_all_but("classes", "positive", "threshold")
        classes = model.classes_ if y is None else encode_labels(check_labels(y))[0]
        labels, positive, threshold = classes.tolist(), settings.positive, settings.threshold
        ranks = check_order(getattr(model, "order", None), classes)
        order = None if ranks is None else np.argsort(ranks)
        if positive is not None:
            positive = respelled(np.array([positive], dtype=object), classes)[0]
        if positive is not None and positive not in labels:
            listed = ", ".join(map(repr, labels))
            raise InputError(f"The positive class {positive!r} is none of the labels: {listed}.")
        if positive is not None:
            positive = labels[labels.index(positive)]
        elif len(labels) == 2:
            positive = labels[1 if order is None else order[1]]
        if threshold is not None:
            threshold = check_between("threshold", threshold, 0, 1)
            if len(labels) != 2:
                raise InputError(f"A threshold is for two classes, and there are {len(labels)}.")
        return cls(classes, positive, order if len(labels) > 2 else None, threshold)

    @property
    def name(self) -> str:
        return "classes" if self.order is None else "ordered"

    @property
    def metrics(self) -> Mapping[str, Metric]:
        if self.order is None:
            return METRICS_OF_TWO if len(self.classes) == 2 else METRICS
        return METRICS | {
            "ranked_probability_score": ranked_probability_score(self.order),
            "grade_error": grade_error(self.order),
        }

    @property
    def calibration(self) -> Mapping[str, Metric]:
        return risk_calibration(self.calibrated_risks)

    @property
    def explained(self) -> Mapping[str, int]:
        """An ordered class is asked about with all that lie above it, so every class is needed."""
        labels, only = self.classes.tolist(), self.positive if self.order is None else None
        return {str(label): c for c, label in enumerate(labels) if only in (None, label)}

    @property
    def n_strata(self) -> int:
        return len(self.classes)

    def encode(self, y: Any) -> Ints:
        return index_labels(respelled(check_labels(y), self.classes), self.classes)

    def decode(self, y: Ints) -> Labels:
        return self.classes[y]

    def strata(self, y: Ints) -> Ints:
        return y

    def name_strata(self, strata: Ints) -> str:
        names = ", ".join(f'"{label}"' for label in self.classes[strata[:8]])
        more = f" and {len(strata) - 8} more" if len(strata) > 8 else ""
        return f"class {names}" if len(strata) == 1 else f"each of the classes {names}{more}"

    def named_sets(self, y: Ints) -> dict[str, Bools]:
        codes = range(len(self.classes)) if self.order is None else self.order
        return {str(self.classes[code]): y == code for code in codes if code in y}

    def rankable(self, y: Ints) -> Ints:
        return y

    def contrasts(self, y: Ints) -> Floats:
        return self.predicted_contrasts(np.eye(len(self.classes))[y])

    def predicted_contrasts(self, predictions: Floats) -> Floats:
        """Return the probabilities or, of ordered classes, the expected grade."""
        proba = predictions[:, : len(self.classes)]
        return proba if self.order is None else proba @ np.argsort(self.order)[:, None]

    def estimate(self, model: Any, X: Any) -> Floats:
        if self.shortfall(model):
            raise InputError(
                f"{type(model).__name__} gives no probabilities. Wrap it in "
                "CalibratedClassifierCV, or use evaluate, which learns them from its scores."
            )
        return self._widen(model, model.predict_proba(X))

    def predict(self, model: Any, X: Any) -> Floats:
        proba = self.estimate(model, X)
        # Ours all call the most probable class. Another's rule is its own.
        if self.threshold is not None or is_ours(model):
            return self._with_calls(proba)
        return np.column_stack([proba, np.searchsorted(self.classes, np.ravel(model.predict(X)))])

    def predict_members(self, model: Any, X: Any) -> dict[str, Floats]:
        members = model.predict_member_proba(X) if hasattr(model, "predict_member_proba") else {}
        return {name: self._with_calls(self._widen(model, p)) for name, p in members.items()}

    def null_prediction(self, y: Ints, train: Ints) -> Floats:
        """Answer with the whole table's commonest class.

        Where classes are level, a training fold's commonest is its held-out fold's rarest.
        """
        shares = np.bincount(y[train], minlength=len(self.classes)) / len(train)
        return np.r_[shares, np.bincount(y).argmax()]

    def shortfall(self, model: Any) -> str | None:
        if hasattr(model, "predict_proba"):
            return None
        return (
            "The model gives no probabilities, so they were calibrated from its scores within "
            "each training fold. Accuracy and balanced accuracy use its own predictions."
        )

    def raw_scores(self, model: Any, X: Any) -> Floats:
        return _class_scores(model, X)

    def complete(self, model: Any, held_out_scores: Floats, y: Ints) -> Any:
        # The calibration's prior suits scores that spread like probabilities.
        scale = 3 * float(np.sqrt(held_out_scores.var(axis=1).mean())) or 1.0
        codes = np.searchsorted(model.classes_, self.classes[y])
        return _Calibrated(
            model, model.classes_, fit_calibration(held_out_scores / scale, codes), scale
        )

    def row_loss(self, y: Ints, estimates: Floats) -> Floats:
        return brier_by_row(y, estimates)

    def risks(self, y: Ints, predictions: Floats) -> list[Risks]:
        """Ask of each class, or of each cut in their order, the positive or most even one first."""
        if self.order is None:
            sides = {str(label): np.array([c]) for c, label in enumerate(self.classes)}
        else:
            cuts = range(1, len(self.order))
            sides = {f"{self.classes[self.order[k]]} or above": self.order[k:] for k in cuts}
        asked = []
        for label, side in sides.items():
            happened = np.isin(y, side)
            share = happened.mean() if self.order is None else -abs(happened.mean() - 0.5)
            risks = Risks(label, happened, predictions[..., side].sum(axis=-1), np.ones(len(y)))
            if self.classes[side[0]] == self.positive:
                asked.append((np.inf, risks))
            elif len(self.classes) > 2 and 0 < happened.mean() < 1:
                asked.append((share, risks))
        return [risks for _, risks in sorted(asked, key=lambda pair: -pair[0])]

    def calibrated_risks(self, y: Ints, predictions: Floats) -> Risks:
        """Return the main question or, with no class singled out, whether the call is right."""
        if (self.positive is not None or self.order is not None) and (
            asked := self.risks(y, predictions)
        ):
            return asked[0]
        proba = predictions[..., :-1]
        right = proba.argmax(axis=-1) == y
        return Risks("the most probable class", right, proba.max(axis=-1), np.ones(len(y)))

    def sample_size(
        self, y: Ints, n_terms: int, ours: Mapping[str, float], null: Mapping[str, float]
    ) -> SampleSize:
        """Cox and Snell's R² is 1 - exp(-2 (the null model's log-loss - ours))."""
        counts = np.bincount(y)
        n_parameters = n_terms * (len(counts) - 1 if self.order is None else 1)
        r2, max_r2 = -np.expm1(-2 * (null["log_loss"] - np.array([ours["log_loss"], 0.0])))
        least = least_rows_for_risks(n_parameters, r2, max_r2, counts.max() / len(y))
        return SampleSize(n_parameters, int(counts.min()), least)

    def observed_columns(self, y: Ints) -> dict[str, Labels]:
        return {"label": self.classes[y]}

    def predicted_columns(self, predictions: Floats) -> dict[str, Labels]:
        by_class = {f"p_{label}": p for label, p in zip(self.classes, predictions.T, strict=False)}
        return {"prediction": self.classes[predictions[:, -1].astype(np.int64)], **by_class}

    def settings(self) -> dict[str, Any]:
        threshold = {} if self.threshold is None else {"threshold": self.threshold}
        return {"positive": self.positive, **threshold}

    def facts(self, y: Ints) -> dict[str, Any]:
        sizes, labels = np.bincount(y, minlength=len(self.classes)), self.classes.tolist()
        listed = range(len(labels)) if self.order is None else self.order
        return {"classes": [{"label": labels[c], "n_rows": int(sizes[c])} for c in listed]}

    def _with_calls(self, proba: Floats) -> Floats:
        if self.threshold is None:
            return most_probable(proba)
        (positive,) = self.explained.values()
        is_positive = proba[:, positive] >= self.threshold
        return np.column_stack([proba, np.where(is_positive, positive, 1 - positive)])

    def _widen(self, model: Any, proba: Any) -> Floats:
        """Spread the probabilities of the classes that the model saw over all the classes."""
        widened = np.zeros((len(proba), len(self.classes)))
        widened[:, np.searchsorted(self.classes, model.classes_)] = proba
        return finite_answers(model, widened, "probability")


def most_probable(proba: Floats) -> Floats:
    """Return predictions that call each row its most probable class."""
    return np.concatenate([proba, proba.argmax(axis=-1, keepdims=True)], axis=-1)


@dataclass(frozen=True, eq=False)
class _Calibrated:
    """A classifier that gives no probabilities, with those learned from its scores."""

    model: Any
    classes_: Labels
    calibration: Calibration
    scale: float

    def predict(self, X: Any) -> Labels:
        return self.model.predict(X)

    def predict_proba(self, X: Any) -> Floats:
        return np.exp(self.calibration.log_proba(_class_scores(self.model, X) / self.scale))


def _class_scores(model: Any, X: Any) -> Floats:
    """Return one score per row and class from an estimator that has no probabilities."""
    if hasattr(model, "decision_function"):
        scores = np.asarray(model.decision_function(X), dtype=np.float64)
        if scores.ndim == 1:
            return np.column_stack([-scores / 2, scores / 2])
        if scores.shape[1] == len(model.classes_):
            return scores
    return (np.ravel(model.predict(X))[:, None] == model.classes_).astype(np.float64)
