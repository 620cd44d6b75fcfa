"""Classes: a label for each row, and a probability for each label."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from fewrows.errors import InputError
from fewrows.numerics.arrays import Floats, Ints, Labels
from fewrows.numerics.calibration import Calibration, fit_calibration
from fewrows.numerics.validation import check_labels, encode_labels
from fewrows.outcomes.auc import auc_score
from fewrows.outcomes.intervals import auc_interval, loss_interval, rates_interval
from fewrows.outcomes.metric import Metric, Score, mean_score

_SMALLEST_PROBABILITY = np.finfo(np.float64).eps  # As in scikit-learn's log_loss.


def _log_loss(y: Ints, held_out: Floats, folds: Ints) -> Score:
    of_truth = held_out[:, np.arange(len(y)), y]
    return mean_score(-np.log(np.maximum(of_truth, _SMALLEST_PROBABILITY)), folds)


def _brier_by_row(y: Ints, proba: Floats) -> Floats:
    """Return Σ_c (p_c - [y = c])² for ``proba`` of shape (..., rows, classes)."""
    return ((proba - (y[:, None] == np.arange(proba.shape[-1]))) ** 2).sum(axis=-1)


_METRICS = {
    "accuracy": Metric(
        title="Accuracy",
        name="accuracy",
        meaning="The share of rows that get the right class.",
        scorer=lambda y, held_out, folds: mean_score(1.0 * (held_out[..., -1] == y), folds),
        interval=rates_interval,
        is_share=True,
    ),
    "balanced_accuracy": Metric(
        title="Balanced accuracy",
        name="balanced accuracy",
        meaning="Accuracy with every class counted equally, however rare it is.",
        scorer=lambda y, held_out, folds: mean_score(1.0 * (held_out[..., -1] == y), folds, y),
        interval=rates_interval,
        is_share=True,
        chance=lambda score: 1 / len(score.sizes),
    ),
    "roc_auc": Metric(
        title="ROC AUC",
        name="ROC AUC",
        meaning="How often a row of a class outranks a row of another. 0.5 is chance.",
        scorer=auc_score,
        interval=auc_interval,
        chance=lambda score: 0.5,
    ),
    "log_loss": Metric(
        title="Log-loss",
        name="log-loss",
        meaning="The error of the probabilities, in which a confident mistake costs most.",
        scorer=_log_loss,
        interval=loss_interval,
        bounds=(0.0, np.inf),
        lower_is_better=True,
        paired_widening=1.25,  # Rare, costly mistakes make a difference heavy-tailed.
    ),
    "brier": Metric(
        title="Brier score",
        name="Brier score",
        meaning="The squared error of the probabilities, summed over classes, from 0 to 2.",
        scorer=lambda y, held_out, folds: mean_score(_brier_by_row(y, held_out[..., :-1]), folds),
        interval=loss_interval,
        bounds=(0.0, 2.0),
        lower_is_better=True,
    ),
}


@dataclass(frozen=True, eq=False)
class Classes:
    """A target is an index into ``classes``. Predictions are probabilities, then such an index."""

    classes: Labels
    positive: Any

    metrics: ClassVar = _METRICS
    ranking: ClassVar = "roc_auc"
    baseline_names: ClassVar = ("class_shares", "logistic")

    @classmethod
    def of(cls, y: Any, positive: Any = None) -> Self:
        """Find the labels. Of two, the second is the positive one unless that is named."""
        try:
            classes, _ = encode_labels(check_labels(y))
        except ValueError as error:
            raise InputError(str(error)) from None
        labels = classes.tolist()
        if positive is None:
            return cls(classes, labels[1] if len(labels) == 2 else None)
        if positive not in labels:
            listed = ", ".join(map(repr, labels))
            raise InputError(f"The positive class {positive!r} is none of the labels: {listed}.")
        return cls(classes, labels[labels.index(positive)])

    def encode(self, y: Any) -> Ints:
        return np.searchsorted(self.classes, check_labels(y))

    def decode(self, y: Ints) -> Labels:
        return self.classes[y]

    def strata(self, y: Ints) -> Ints:
        return y

    def name_strata(self, strata: Ints) -> str:
        names = ", ".join(f'"{label}"' for label in self.classes[strata[:8]])
        more = f" and {len(strata) - 8} more" if len(strata) > 8 else ""
        return f"class {names}" if len(strata) == 1 else f"each of the classes {names}{more}"

    def rankable(self, y: Ints) -> Ints:
        return y

    def estimate(self, model: Any, X: Any) -> Floats:
        return self._widen(model, model.predict_proba(X))

    def predict(self, model: Any, X: Any) -> Floats:
        predicted = np.searchsorted(self.classes, np.ravel(model.predict(X)))
        return np.column_stack([self.estimate(model, X), predicted])

    def predict_members(self, model: Any, X: Any) -> dict[str, Floats]:
        members = model.predict_member_proba(X) if hasattr(model, "predict_member_proba") else {}
        return {name: most_probable(self._widen(model, p)) for name, p in members.items()}

    def guess(self, y: Ints, train: Ints) -> Floats:
        return most_probable(np.bincount(y[train], minlength=len(self.classes)) / len(train))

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
        return _brier_by_row(y, estimates)

    def observed_columns(self, y: Ints) -> dict[str, Labels]:
        return {"label": self.classes[y]}

    def predicted_columns(self, predictions: Floats) -> dict[str, Labels]:
        by_class = {f"p_{label}": p for label, p in zip(self.classes, predictions.T, strict=False)}
        return {"prediction": self.classes[predictions[:, -1].astype(np.int64)], **by_class}

    def _widen(self, model: Any, proba: Any) -> Floats:
        """Spread the probabilities of the classes that the model saw over all the classes."""
        widened = np.zeros((len(proba), len(self.classes)))
        widened[:, np.searchsorted(self.classes, model.classes_)] = proba
        if not np.isfinite(widened).all():
            raise ValueError(f"{type(model).__name__} gave a probability that is not finite.")
        return widened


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
