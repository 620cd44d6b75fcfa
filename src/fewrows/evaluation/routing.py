"""Fitting any estimator so that its own inner splits keep groups whole."""

from collections.abc import Iterator
from copy import copy
from enum import Enum, auto
from numbers import Integral
from typing import Any

from sklearn import clone, config_context
from sklearn.base import is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from fewrows.core.arrays import Ints
from fewrows.core.folds import count_by_class
from fewrows.table.frames import Table

_PRIVATE_SPLITS = ("probability", "early_stopping")  # Switches of SVC, SGD, MLP and boosting.


class _Route(Enum):
    FIT = auto()  # Its own fit takes groups.
    SPLITTER = auto()  # It hands groups on to its cv, as a search does.
    READY_SPLITS = auto()  # It sees all the rows, so its cv becomes a list of splits.


def fit_copy(estimator: Any, X: Table, y: Any, strata: Ints, groups: Ints | None, seed: int) -> Any:
    """Fit a clone, with ``seed`` wherever ``random_state`` is None and groups in every split."""
    model = clone(estimator)
    for part in parts_of(model):
        for seeded in (part, part.get_params(deep=False).get("cv")):
            if getattr(seeded, "random_state", seed) is None:
                seeded.random_state = seed
    if groups is not None:
        with config_context(enable_metadata_routing=True):
            if _ask_for_groups(model, strata, groups):
                model.fit(X, y, groups=groups)
                return model
    model.fit(X, y)
    return model


def parts_without_groups(estimator: Any) -> list[str]:
    """Name the parts that split their training rows and cannot be told about groups."""
    reached = {id(part) for part, _ in _routes(estimator)}
    return sorted(
        {
            type(part).__name__
            for part in parts_of(estimator)
            if (id(part) not in reached and (_has_folds(part) or has_fit_parameter(part, "groups")))
            or any(getattr(part, switch, None) is True for switch in _PRIVATE_SPLITS)
        }
    )


def _ask_for_groups(model: Any, strata: Ints, groups: Ints) -> bool:
    """Prepare each part to respect groups, and return whether ``fit`` must now be given them."""
    counts = count_by_class(strata, groups)
    max_folds = min(counts[counts > 1], default=2)
    routes = list(_routes(model))
    for part, route in routes:
        if route is _Route.FIT:
            if part is not model:
                part.set_fit_request(groups=True)
            if not _has_folds(part) or isinstance(part.cv, Integral):
                continue
        if not get_routing_for_object(part.cv).consumes("split", ["groups"]):
            wanted = part.cv if isinstance(part.cv, Integral) else getattr(part.cv, "n_splits", 5)
            # On this route the splitter is given y itself, which only a classifier can stratify.
            stratifies = route is not _Route.SPLITTER or is_classifier(model)
            part.cv = (StratifiedGroupKFold if stratifies else GroupKFold)(
                max(2, min(wanted, max_folds))
            )
        if route is _Route.READY_SPLITS:
            part.cv = list(part.cv.split(strata, strata, groups))
    return any(route is not _Route.READY_SPLITS for _, route in routes)


def _routes(model: Any, has_all_rows: bool = True) -> Iterator[tuple[Any, _Route]]:
    """Yield each part that uses groups and can be reached, and the way to it."""
    is_router = _is_router(model)
    if is_router and _has_folds(model):
        if has_all_rows:
            yield model, _Route.READY_SPLITS
        if not _routes_to_splitter(model):
            return  # Stacking would hand its members' groups to a final step that refuses them.
        if not has_all_rows:
            yield model, _Route.SPLITTER
    elif has_fit_parameter(model, "groups"):
        yield model, _Route.FIT
    if is_router:
        for child in _children(model):
            yield from _routes(child, has_all_rows and type(model) is Pipeline)


def _routes_to_splitter(router: Any) -> bool:
    """Find out by giving a copy a splitter that asks for metadata of a name of its own."""
    probe = copy(router)
    with config_context(enable_metadata_routing=True):
        probe.cv = StratifiedGroupKFold().set_split_request(groups="probe")
        method = "fit_transform" if hasattr(probe, "fit_transform") else "fit"  # As Pipeline does.
        return bool(get_routing_for_object(probe).consumes(method, ["probe"]))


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


def _is_router(part: Any) -> bool:
    try:
        return isinstance(get_routing_for_object(part), MetadataRouter)
    except (NotImplementedError, RecursionError):  # AdaBoostClassifier; RidgeClassifierCV
        return False


def _has_folds(part: Any) -> bool:
    return not isinstance(part.get_params(deep=False).get("cv", "prefit"), str)
