"""An evaluation as the plain data of ``evaluation.json``."""

import platform
from importlib.metadata import version
from typing import Any

import numpy as np

from fewrows import __version__
from fewrows.evaluation.result import LearningCurve, PermutationTest, Result, Rival
from fewrows.report.verdict import verdict


def versions() -> dict[str, str]:
    """Return the version of each package that the numbers depend on."""
    packages = ("numpy", "scipy", "scikit-learn", "pandas", "numba")
    ours = {"fewrows": __version__, "python": platform.python_version()}
    return ours | {package: version(package) for package in packages}


def as_plain_data(result: Result) -> dict[str, Any]:
    """Return what ``json.dumps`` can write as strict JSON."""
    importance, test, curve = result.importance, result.permutation_test, result.learning_curve
    if importance is not None:
        importance = importance.rename(index=str).reset_index(names="column").to_dict("records")
    sizes = zip(result.outcome.classes.tolist(), np.bincount(result.y).tolist(), strict=True)
    return {
        "verdict": verdict(result),
        "metrics": result.summary.to_dict("index"),
        "baselines": _rivals(result.baselines),
        "members": _rivals(result.members),
        "importance": importance,
        "permutation_test": test and _permutation_test(test),
        "learning_curve": curve and _learning_curve(curve),
        "notes": list(result.notes),
        "classes": [{"label": label, "n_rows": size} for label, size in sizes],
        "settings": {
            "n_rows": len(result.y),
            "n_groups": result.n_groups,
            "n_splits": result.n_splits,
            "n_repeats": result.n_repeats,
            "positive": result.outcome.positive,
            "seed": result.random_state,
        },
        "versions": versions(),
    }


def _rivals(rivals: dict[str, Rival]) -> dict[str, Any]:
    return {
        name: {
            "metrics": rival.summary.to_dict("index"),
            "difference": rival.difference.to_dict("index"),
        }
        for name, rival in rivals.items()
    }


def _permutation_test(test: PermutationTest) -> dict[str, Any]:
    return {
        "p_value": test.p_value,
        "observed": test.observed,
        "shuffled": test.shuffled.tolist(),
        "scheme": test.scheme,
    }


def _learning_curve(curve: LearningCurve) -> dict[str, Any]:
    return {"scores": curve.scores.to_dict("records"), "gain": curve.gain.to_dict("index")}
