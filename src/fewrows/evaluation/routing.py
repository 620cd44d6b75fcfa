"""Fitting any estimator so that its own inner splits keep groups whole, where they can."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import clone, config_context
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from fewrows.core.arrays import Ints
from fewrows.core.folds import count_by_class
from fewrows.evaluation.task_column import TaskColumn
from fewrows.table.frames import Table

_PRIVATE_SPLITS = ("probability", "early_stopping")  # Switches of SVC, SGD, MLP and boosting.


def fit_copy(estimator: Any, X: Table, y: Any, strata: Ints, groups: Ints | None, seed: int) -> Any:
    """Fit a clone, with ``seed`` wherever ``random_state`` is None, and groups for its steps."""
    model = clone(estimator)
    for part in parts_of(model):
        for seeded in (part, part.get_params(deep=False).get("cv")):
            if getattr(seeded, "random_state", seed) is None:
                seeded.random_state = seed
    keywords = {} if groups is None else _hand_out_groups(model, strata, groups)
    # Metadata routing, if the user has it on, would refuse keywords of the form step__groups.
    with config_context(enable_metadata_routing=False if keywords else None):
        model.fit(X, y, **keywords)
    return model


def parts_without_groups(estimator: Any) -> list[str]:
    """Name the parts that split their training rows and are not told about groups."""
    reached = {id(step) for _, step in steps_of(estimator) if _is_reachable(step)}
    return sorted(
        {
            type(part).__name__
            for part in parts_of(estimator)
            if (id(part) not in reached and (_has_folds(part) or has_fit_parameter(part, "groups")))
            or any(getattr(part, switch, None) is True for switch in _PRIVATE_SPLITS)
        }
    )


def _hand_out_groups(model: Any, strata: Ints, groups: Ints) -> dict[str, Any]:
    """Give each step folds of whole groups, and return the keywords for those that take groups."""
    keywords = {}
    for prefix, step in steps_of(model):
        if not _is_reachable(step):
            continue
        if takes_groups := has_fit_parameter(step, "groups"):
            keywords[f"{prefix}groups"] = groups
        deals_its_own = takes_groups and isinstance(getattr(step, "cv", None), Integral)
        if _has_folds(step) and not deals_its_own and np.ptp(groups):  # One group cannot be split.
            step.cv = _grouped_splits(step.cv, strata, groups)
    return keywords


def _is_reachable(step: Any) -> bool:
    """Whether it takes groups or, as scikit-learn's do, a list of splits for its ``cv``."""
    is_sklearn = type(step).__module__.startswith("sklearn.")
    # Before scikit-learn 1.9, TargetEncoder's cv can only be a number.
    return has_fit_parameter(step, "groups") or (is_sklearn and type(step) is not TargetEncoder)


def _grouped_splits(cv: Any, strata: Ints, groups: Ints) -> list[tuple[Ints, Ints]]:
    """Return the splits of ``cv`` if it uses groups, or else as many that do."""
    if not get_routing_for_object(cv).consumes("split", ["groups"]):
        wanted = cv if isinstance(cv, Integral) else getattr(cv, "n_splits", 5)
        counts = count_by_class(strata, groups)
        cv = StratifiedGroupKFold(max(2, min(wanted, min(counts[counts > 1], default=2))))
    return list(cv.split(strata, strata, groups))


def steps_of(model: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the estimator or a pipeline's steps, which see all rows, and their keywords' prefix."""
    if type(model) is Pipeline:  # A subclass may resample the rows between steps.
        for name, step in model.steps:
            yield from steps_of(step, f"{prefix}{name}__")
    elif isinstance(model, TaskColumn):
        yield from steps_of(model.estimator, prefix)
    elif hasattr(model, "get_params") and not isinstance(model, FrozenEstimator):
        yield prefix, model


def parts_of(model: Any) -> Iterator[Any]:
    """Yield the estimator and every one inside it."""
    yield model
    for child in _children(model):
        yield from parts_of(child)


def _children(model: Any) -> Iterator[Any]:
    """Yield the estimators among the parameters: steps, members and a search's candidates."""
    pending = [] if isinstance(model, FrozenEstimator) else [model.get_params(deep=False)]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list | tuple):
            pending.extend(value.values() if isinstance(value, dict) else value)
        elif hasattr(value, "get_params") and hasattr(value, "fit") and not isinstance(value, type):
            yield value


def _has_folds(part: Any) -> bool:
    return not isinstance(part.get_params(deep=False).get("cv", "prefit"), str)
