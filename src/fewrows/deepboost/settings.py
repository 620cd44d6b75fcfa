"""An estimator's parameters, checked and with every "auto" resolved, as the solver reads them."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, get_args

from fewrows.core.parameters import (
    check_between,
    check_count,
    check_flag,
    check_option,
    check_positive,
)

Base = Literal["trees", "stumps", "stump_pairs", "monomials"]
LossName = Literal["logistic", "exponential", "hinge"]
BoostTask = Literal["binary", "compsum", "sum", "maxsum", "ranking", "regression"]

MAX_DEPTH = 16
_MAX_VALUED_DEPTH = 9  # Leaves take the place of classes, so a tree may not have too many.
_MAX_ROUNDS = 1_000_000
MAX_CLASSES = 1_000
_MAX_BAGS = 10_000
_LEAST_REGRESSION_COLUMNS = 20  # Where noise is low, a split on a poor column is costly.
_DEFAULT_PENALTY = {"logistic": 0.015, "exponential": 0.15, "hinge": 0.03, "squared": 0.12}


@dataclass(frozen=True)
class BoostSettings:
    """The fields mean what the estimators' parameters of the same names do."""

    task: BoostTask
    n_classes: int  # The scores that a row has: 1 in regression, and 2 in ranking.
    loss: LossName | Literal["squared"]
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
    random_splits: bool
    leaf_ridge: float = 0.0
    tol: float = 0.0

    @cached_property
    def is_random(self) -> bool:
        """Whether a second search under the same weights could find something else."""
        return self.subsample < 1 or self.max_features < 1 or self.max_thresholds < self.max_bins

    @property
    def retries_candidates(self) -> bool:
        """Whether a tree that was not chosen is offered again next round, which saves a search.

        The paper's criterion keeps the paper's search in every round.
        """
        return self.criterion == "gini" and not self.is_random

    @property
    def needs_calibration(self) -> bool:
        """Whether the loss has no closed-form link from scores to probabilities."""
        shifted_sum = self.task == "sum" and self.loss == "logistic" and self.margin_offset
        return self.loss == "hinge" or self.task == "maxsum" or shifted_sum


def classifier_settings(params: dict[str, Any], n_features: int, n_classes: int) -> BoostSettings:
    """Check the parameters of a ``DeepBoostClassifier`` and fill in its defaults."""
    check_option("loss", params["loss"], get_args(LossName))
    check_option("multiclass", params["multiclass"], ("auto", "compsum", "sum", "maxsum"))
    if n_classes > MAX_CLASSES:
        raise ValueError(f"y holds {n_classes} classes; the limit is {MAX_CLASSES}.")
    task = "binary" if n_classes == 2 else _multiclass_task(params)
    return _settings(params, task, n_features, n_classes)


def ranker_settings(params: dict[str, Any], n_features: int) -> BoostSettings:
    """Check the parameters of a ``DeepBoostRanker`` and fill in its defaults."""
    fixed = {"loss": "exponential", "margin_offset": True, "fit_intercept": False, "n_folds": None}
    return _settings(params | fixed, "ranking", n_features, 2)


def regressor_settings(params: dict[str, Any], n_features: int) -> BoostSettings:
    """Check the parameters of a ``DeepBoostRegressor`` and fill in its defaults."""
    check_count("max_depth", params["max_depth"], most=_MAX_VALUED_DEPTH)
    fixed = {
        "loss": "squared",
        "margin_offset": False,
        "fit_intercept": True,
        "base": "trees",
        "criterion": "gini",
    }
    return replace(
        _settings(params | fixed, "regression", n_features, 1),
        leaf_ridge=check_positive("leaf_ridge", params["leaf_ridge"]),
        tol=check_between("tol", params["tol"], least=0),
    )


def _multiclass_task(params: dict[str, Any]) -> BoostTask:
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


def _settings(
    params: dict[str, Any], task: BoostTask, n_features: int, n_classes: int
) -> BoostSettings:
    def given(name: str, auto: Any = "auto") -> tuple[str, Any]:
        value = params[name]
        return name, auto if isinstance(value, str) and value == "auto" else value

    loss, base = params["loss"], params["base"]
    check_option("base", base, get_args(Base))
    check_option("criterion", params["criterion"], ("gini", "error"))
    max_depth = check_count(*given("max_depth"), most=MAX_DEPTH)
    n_bags = check_count(*given("n_bags", auto=1 if loss == "hinge" else 20), most=_MAX_BAGS)
    penalty = check_between(*given("complexity_penalty", auto=_DEFAULT_PENALTY[loss]), least=0)
    random_splits = check_flag(*given("random_splits")) and base == "trees"
    usual_thresholds = 2 if n_bags > 1 or random_splits else 255
    least_columns = min(n_features, _LEAST_REGRESSION_COLUMNS) if task == "regression" else 1
    usual_share = max(n_features**-0.5, least_columns / n_features)
    return BoostSettings(
        task=task,
        n_classes=n_classes,
        loss=loss,
        margin_offset=check_flag(*given("margin_offset")) or loss != "logistic",
        fit_intercept=check_flag(*given("fit_intercept")),
        base=base,
        criterion=params["criterion"] if base == "trees" else "error",
        max_depth={"stumps": 1, "stump_pairs": 2}.get(base, max_depth),
        n_rounds=check_count(*given("n_rounds"), most=_MAX_ROUNDS),
        n_bags=n_bags,
        n_folds=_fold_count(params["n_folds"], n_bags),
        complexity_penalty=penalty,
        l1_penalty=check_between(*given("l1_penalty"), least=0),
        learning_rate=check_positive(*given("learning_rate"), most=1),
        subsample=check_positive(*given("subsample"), most=1),
        max_features=_column_share(*given("max_features", auto=usual_share), n_features),
        max_thresholds=check_count(*given("max_thresholds", auto=usual_thresholds), most=255),
        max_bins=check_count(*given("max_bins"), least=2, most=255),
        random_splits=random_splits,
    )


def _fold_count(n_folds: Any, n_bags: int) -> int:
    if n_folds is None:
        return 0
    if check_count("n_folds", n_folds, least=2) > n_bags:
        raise ValueError(f"n_folds={n_folds} needs a bag for each fold, but n_bags is {n_bags}.")
    return int(n_folds)


def _column_share(name: str, value: Any, n_features: int) -> float:
    if value is None:
        return 1.0
    if isinstance(value, Integral):
        return check_count(name, value, most=n_features) / n_features
    return check_positive(name, value, most=1)
