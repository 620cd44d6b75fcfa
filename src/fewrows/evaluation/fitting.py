"""Fitting the estimator on some rows and reading its answers for others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fewrows.evaluation.design import Design, deal_folds
from fewrows.evaluation.frames import Table, take
from fewrows.evaluation.routing import fit_copy
from fewrows.numerics.arrays import Floats, Ints, Labels
from fewrows.numerics.calibration import Calibration, fit_calibration
from fewrows.numerics.folds import count_by_class

_CALIBRATION_FOLDS = 3


@dataclass(frozen=True, eq=False)
class Answers:
    """Probabilities and predicted classes, for some rows or with a first axis of repeats."""

    proba: Floats
    predicted: Ints

    @classmethod
    def most_probable(cls, proba: Floats) -> Self:
        return cls(proba, proba.argmax(axis=-1))

    @classmethod
    def gather(cls, by_fold: Sequence[Self], design: Design) -> Self:
        """Put the answers for each of ``design.splits()`` back in the table's order."""
        proba = np.empty((*design.folds.shape, len(design.classes)))
        predicted = np.empty(design.folds.shape, dtype=np.int64)
        for index, (answers, (_, rows)) in enumerate(zip(by_fold, design.splits(), strict=True)):
            where = index // design.n_folds, rows
            proba[where], predicted[where] = answers.proba, answers.predicted
        return cls(proba, predicted)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fitted estimator that answers for every class of the table, also those it never saw."""

    model: Any
    classes: Labels
    calibration: Calibration | None = None
    score_scale: float = 1.0

    def proba(self, X: Table) -> Floats:
        if self.calibration is None:
            return self._widen(self.model.predict_proba(X))
        scores = _class_scores(self.model, X) / self.score_scale
        return self._widen(np.exp(self.calibration.log_proba(scores)))

    def answers(self, X: Table) -> Answers:
        predicted = np.searchsorted(self.classes, np.ravel(self.model.predict(X)))
        return Answers(self.proba(X), predicted)

    def member_answers(self, X: Table) -> dict[str, Answers]:
        if not hasattr(self.model, "predict_member_proba"):
            return {}
        members = self.model.predict_member_proba(X)
        return {name: Answers.most_probable(self._widen(p)) for name, p in members.items()}

    def _widen(self, proba: Any) -> Floats:
        widened = widen(proba, self.model.classes_, self.classes)
        if not np.isfinite(widened).all():
            raise ValueError(f"{type(self.model).__name__} gave a probability that is not finite.")
        return widened


@dataclass(frozen=True, eq=False)
class Problem:
    """All that a worker needs in order to run any fold."""

    estimator: Any
    X: Table
    design: Design
    seed: int

    def fit(self, rows: Ints) -> Fitted:
        model = self._fit_model(rows)
        if hasattr(model, "predict_proba"):
            return Fitted(model, self.design.classes)
        scores, y = self._held_out_scores(model, rows)
        # The calibration's prior suits scores that spread like probabilities.
        scale = 3 * float(np.sqrt(scores.var(axis=1).mean())) or 1.0
        return Fitted(model, self.design.classes, fit_calibration(scores / scale, y), scale)

    def hold_out(self, train: Ints, test: Ints) -> Answers:
        return self.fit(train).answers(take(self.X, test))

    def groups_of(self, rows: Ints) -> Ints | None:
        return None if self.design.groups is None else self.design.groups[rows]

    def _fit_model(self, rows: Ints) -> Any:
        labels = self.design.classes[self.design.y[rows]]
        return fit_copy(self.estimator, take(self.X, rows), labels, self.groups_of(rows), self.seed)

    def _held_out_scores(self, model: Any, rows: Ints) -> tuple[Floats, Ints]:
        """Return class scores and classes from a cross-validation within the training rows."""
        y = np.unique(self.design.y[rows], return_inverse=True)[1]
        folds = deal_folds(y, self.groups_of(rows), _CALIBRATION_FOLDS, self.seed)
        # The only unit of a class is never held out, so every inner model knows every class.
        units = self.design.units[rows]
        folds[np.isin(units, units[count_by_class(y, units)[y] == 1])] = -1
        # These stand in for held-out scores only where no unit can be spared.
        scores = _class_scores(model, take(self.X, rows))
        for fold in np.unique(folds[folds >= 0]):
            inner = self._fit_model(rows[folds != fold])
            scores[folds == fold] = _class_scores(inner, take(self.X, rows[folds == fold]))
        used = folds >= 0 if (folds >= 0).any() else folds < 0
        return scores[used], y[used]


def widen(proba: Any, seen: Labels, classes: Labels) -> Floats:
    """Spread probabilities of the ``seen`` classes over all the sorted ``classes``."""
    widened = np.zeros((len(proba), len(classes)))
    widened[:, np.searchsorted(classes, seen)] = proba
    return widened


def _class_scores(model: Any, X: Table) -> Floats:
    """Return one score per row and class from an estimator that has no probabilities."""
    if hasattr(model, "decision_function"):
        scores = np.asarray(model.decision_function(X), dtype=np.float64)
        if scores.ndim == 1:
            return np.column_stack([-scores / 2, scores / 2])
        if scores.shape[1] == len(model.classes_):
            return scores
    return (np.ravel(model.predict(X))[:, None] == model.classes_).astype(np.float64)
