"""The report's numbers as the plain data of ``evaluation.json``."""

import json
import math
import platform
from collections.abc import Mapping
from dataclasses import is_dataclass, replace
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from fewrows import __version__
from fewrows.core.wording import without_cells
from fewrows.equation.published import PublishedEquation
from fewrows.evaluation.result import Effect, Result, Rival
from fewrows.evaluation.scoring import COLUMNS
from fewrows.report.curves import questions
from fewrows.report.findings import Findings
from fewrows.report.plots.columns import always_kept, effect_series, times_chosen
from fewrows.report.plots.scores import typical_spread
from fewrows.report.smoothing import smooth_risks
from fewrows.report.thresholds import threshold_table
from fewrows.report.verdict import verdict
from fewrows.report.views import as_equation
from fewrows.table.origin import Development


def versions() -> dict[str, str]:
    """Return the version of each package that the numbers depend on."""
    packages = ("numpy", "scipy", "scikit-learn", "pandas", "numba")
    ours = {"fewrows": __version__, "python": platform.python_version()}
    return ours | {package: version(package) for package in packages}


def as_plain_data(found: Findings) -> dict[str, Any]:
    """Return what ``json.dumps`` can write as strict JSON."""
    result, shown = found.evaluation, found.shown
    if result is None or shown is None:
        raise ValueError("Without an evaluation there is nothing to export.")
    data = {
        "verdict": without_cells(verdict(result)),
        "cautions": [replace(each, text=without_cells(each.text)) for each in result.cautions],
        "signal_test": result.signal_test,
        **_scores(result),
        "within_groups": result.within_groups and _scores(result.within_groups),
        "subgroups": result.subgroups,
        **_risks(shown),
        **found.text.numbers,
        **_columns(result),
        "equation": found.equation and _equation(found.equation, as_equation(shown) or shown),
        "associations": found.associations and found.associations.as_plain_data(),
        **_sample(result),
        "cohorts": result.cohorts,
        "development": found.development and _development(found.development),
        "recalibrated": result.recalibrated and _scores(result.recalibrated),
        "characteristics": {"sets": found.overview.set_sizes, "lines": found.characteristics},
        "notes": list(map(without_cells, result.notes)),
        **result.outcome.facts(result.y),
        "settings": _settings(result),
        "versions": versions(),
    }
    return {key: plain(value) for key, value in data.items()}


def _scores(result: Result) -> dict[str, Any]:
    return {
        "metrics": result.summary.to_dict("index"),
        "calibration": result.calibration.to_dict("index"),
        "baselines": _rivals(result.baselines),
        "members": _rivals(result.members),
    }


def _rivals(rivals: dict[str, Rival]) -> dict[str, Any]:
    return {
        name: {
            "metrics": rival.summary.to_dict("index"),
            "difference": rival.difference.to_dict("index"),
            **({} if rival.test is None else {"test": rival.test}),
        }
        for name, rival in rivals.items()
    }


def _risks(result: Result) -> dict[str, Any]:
    if not (asked := questions(result)):
        return {"thresholds": None}
    return {
        "thresholds": {"label": asked[0].label, "rows": threshold_table(result).reset_index()},
        "calibration_curve": smooth_risks(asked[0], result.sampling),
    }


def _columns(result: Result) -> dict[str, Any]:
    importance, equations, selection = result.importance, result.equations, None
    if importance is not None:
        importance = importance.rename(index=str).reset_index(names="column")
    if equations is not None and equations.by_size is not None:
        selection = {"scores": equations.by_size, "kept": always_kept(equations)}
        selection["chosen"] = times_chosen(equations).to_dict()
    return {
        "importance": importance,
        "effects": [_effect(result, *named) for named in result.effects.items()],
        "selection": selection,
    }


def _equation(equation: PublishedEquation, own: Result) -> dict[str, Any]:
    rows = [
        {key: value for key, value in row.items() if plain(value) is not None}
        for row in equation.rows()
    ]
    fitted = {"columns": equation.columns, "penalty": equation.penalty, "terms": rows}
    return fitted | {"calibration": own.calibration.to_dict("index"), **_risks(own)}


def _development(then: Development) -> dict[str, Any]:
    scores = {name: dict(zip(COLUMNS, ends, strict=True)) for name, ends in then.scores.items()}
    return {"n_rows": then.n_rows, "scores": scores, **json.loads(then.facts)}


def _effect(result: Result, column: Any, effect: Effect) -> dict[str, Any]:
    curves = {
        label: {"mean": folds.mean(axis=0), "min": folds.min(axis=0), "max": folds.max(axis=0)}
        for label, folds in effect_series(result, effect).items()
    }
    return {"column": str(column), "kind": effect.kind, "grid": effect.grid, "curves": curves}


def _sample(result: Result) -> dict[str, Any]:
    test, curve = result.permutation_test, result.learning_curve
    spread = None if result.instability is None else {"typical_spread": typical_spread(result)}
    return {
        "sample_size": result.sample_size,
        "instability": spread,
        "permutation_test": test and {"p_value": test.p_value, **vars(test)},
        "learning_curve": curve and {"scores": curve.scores, "gain": curve.gain.to_dict("index")},
    }


def _settings(result: Result) -> dict[str, Any]:
    return {
        "n_rows": len(result.y),
        "n_groups": result.n_groups,
        "n_splits": result.n_splits,
        "n_repeats": result.n_repeats,
        **result.outcome.settings(),
        **({"prevalence": result.population.prevalence} if result.population else {}),
        "seed": result.random_state,
        "outcome": result.outcome.name,
        "is_validation": result.is_validation,
    }


def plain(value: Any) -> Any:
    """Turn frames into lists of lines, records into objects, and what is not finite into null."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    elif is_dataclass(value) or hasattr(value, "_asdict"):
        value = vars(value) if is_dataclass(value) else value._asdict()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
