"""An estimator's parameters, checked and with every "auto" resolved, as the solver reads them."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, get_args

from fewrows.numerics.validation import check_option

Base = Literal["trees", "stumps", "stump_pairs", "monomials"]
Loss = Literal["logistic", "exponential", "hinge"]
Task = Literal["binary", "compsum", "sum", "maxsum", "ranking"]

MAX_DEPTH = 16
MAX_ROUNDS = 1_000_000
MAX_CLASSES = 1_000
_MAX_BAGS = 10_000
_DEFAULT_PENALTY = {"logistic": 0.015, "exponential": 0.15, "hinge": 0.03}


@dataclass(frozen=True)
class Settings:
    """The fields mean what the estimators' parameters of the same names do."""

    task: Task
    n_classes: int
    loss: Loss
    margin_offset: bool
    fit_intercept: bool
    base: Base
    criterion: str
    max_depth: int
    n_rounds: int
    n_bags: int
    n_folds: int  # Each bag leaves one of these out; 0 for none.
    complexity_penalty: float
    l1_penalty: float
    learning_rate: float
    subsample: float
    max_features: float
    max_thresholds: int
    max_bins: int

    @property
    def is_random(self) -> bool:
        """Whether a second search under the same weights could find something else."""
        return self.subsample < 1 or self.max_features < 1 or self.max_thresholds < self.max_bins

    @property
    def needs_calibration(self) -> bool:
        """Whether the loss has no closed-form link from scores to probabilities."""
        shifted_sum = self.task == "sum" and self.loss == "logistic" and self.margin_offset
        return self.loss == "hinge" or self.task == "maxsum" or shifted_sum


def classifier_settings(params: dict[str, Any], n_features: int, n_classes: int) -> Settings:
    """Check the parameters of a ``DeepBoostClassifier`` and fill in its defaults."""
    check_option("loss", params["loss"], get_args(Loss))
    check_option("multiclass", params["multiclass"], ("auto", "compsum", "sum", "maxsum"))
    for name in ("margin_offset", "fit_intercept"):
        if params[name] not in (True, False):
            raise ValueError(f"{name} must be True or False; got {params[name]!r}.")
    if n_classes > MAX_CLASSES:
        raise ValueError(f"y holds {n_classes} classes; the limit is {MAX_CLASSES}.")
    task = "binary" if n_classes == 2 else _multiclass_task(params)
    return _settings(params, task, n_features, n_classes)


def ranker_settings(params: dict[str, Any], n_features: int) -> Settings:
    """Check the parameters of a ``DeepBoostRanker`` and fill in its defaults."""
    fixed = {"loss": "exponential", "margin_offset": True, "fit_intercept": False, "n_folds": None}
    return _settings(params | fixed, "ranking", n_features, 2)


def _multiclass_task(params: dict[str, Any]) -> Task:
    task, loss = params["multiclass"], params["loss"]
    if task == "auto":
        return "compsum" if loss == "logistic" else "sum"
    if task == "compsum" and loss != "logistic":
        raise ValueError(
            f"multiclass='compsum' is a form of the logistic loss and has no meaning with "
            f"loss={loss!r}; use multiclass='sum' or 'maxsum'."
        )
    if task == "maxsum" and params["base"] == "monomials":
        raise ValueError(
            "multiclass='maxsum' needs hypotheses that name a class for each row, which "
            "base='monomials' does not give; use multiclass='sum' or 'compsum'."
        )
    return task


def _settings(params: dict[str, Any], task: Task, n_features: int, n_classes: int) -> Settings:
    loss, base = params["loss"], params["base"]
    check_option("base", base, get_args(Base))
    check_option("criterion", params["criterion"], ("gini", "error"))
    max_depth = _count(params, "max_depth", MAX_DEPTH)
    max_bins = _count(params, "max_bins", 255, low=2)
    n_bags = _count(params, "n_bags", _MAX_BAGS, auto=1 if loss == "hinge" else 20)
    return Settings(
        task=task,
        n_classes=n_classes,
        loss=loss,
        margin_offset=bool(params["margin_offset"]) or loss != "logistic",
        fit_intercept=bool(params["fit_intercept"]),
        base=base,
        criterion=params["criterion"] if base == "trees" else "error",
        max_depth={"stumps": 1, "stump_pairs": 2}.get(base, max_depth),
        n_rounds=_count(params, "n_rounds", MAX_ROUNDS),
        n_bags=n_bags,
        n_folds=_fold_count(params, n_bags),
        complexity_penalty=_penalty(params, "complexity_penalty", auto=_DEFAULT_PENALTY[loss]),
        l1_penalty=_penalty(params, "l1_penalty"),
        learning_rate=_share(params, "learning_rate"),
        subsample=_share(params, "subsample"),
        max_features=_column_share(params, n_features),
        max_thresholds=_count(params, "max_thresholds", 255, auto=255 if n_bags == 1 else 2),
        max_bins=max_bins,
    )


def _fold_count(params: dict[str, Any], n_bags: int) -> int:
    if params["n_folds"] is None:
        return 0
    n_folds = _count(params, "n_folds", _MAX_BAGS, low=2)
    if n_folds > n_bags:
        raise ValueError(f"n_folds={n_folds} needs a bag for each fold, but n_bags is {n_bags}.")
    return n_folds


def _column_share(params: dict[str, Any], n_features: int) -> float:
    if params["max_features"] is None:
        return 1.0
    if isinstance(params["max_features"], Integral):
        return _count(params, "max_features", n_features) / n_features
    return _share(params, "max_features", auto=n_features**-0.5)


def _count(
    params: dict[str, Any], name: str, high: int, *, low: int = 1, auto: int | None = None
) -> int:
    value = _number(params, name, auto)
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        raise ValueError(f"{name} must be a whole number from {low} to {high}; got {value!r}.")
    return int(value)


def _share(params: dict[str, Any], name: str, auto: float | None = None) -> float:
    value = _number(params, name, auto)
    if not 0 < value <= 1:
        raise ValueError(f"{name} must be above 0 and at most 1; got {value!r}.")
    return float(value)


def _penalty(params: dict[str, Any], name: str, auto: float | None = None) -> float:
    value = _number(params, name, auto)
    if not 0 <= value < math.inf:
        raise ValueError(f"{name} must be finite and not negative; got {value!r}.")
    return float(value)


def _number(params: dict[str, Any], name: str, auto: float | None) -> Any:
    value = params[name]
    if auto is not None and isinstance(value, str) and value == "auto":
        return auto
    if not isinstance(value, Real) or isinstance(value, bool):
        expected = "a number" if auto is None else "a number or 'auto'"
        raise ValueError(f"{name} must be {expected}; got {value!r}.")
    return value
