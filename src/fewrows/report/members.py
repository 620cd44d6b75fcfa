"""What each learner in the delivered model learned, as the figures and plots of the page."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fewrows.core.description import describe_model
from fewrows.report.charts.chart import Chart
from fewrows.report.plots import learners
from fewrows.table.frames import checked_table, take_rows

_MAX_ROWS_DRAWN = 1000
_PLOTS: dict[str, Callable[[Any, Any, Any], Chart]] = {
    "complexity": lambda model, X, y: learners.complexity(model),
    "margins": learners.margins,
    "kernels": lambda model, X, y: learners.kernels(model),
    "plane": learners.plane,
}


def describe_members(model: Any, X: Any, y: Any) -> list[dict[str, Any]]:
    """Return what ``members.html`` shows of each learner; nothing for a model that holds none."""
    labels = np.asarray(y)
    rows = np.sort(np.random.default_rng(0).permutation(len(labels))[:_MAX_ROWS_DRAWN])
    sample = take_rows(checked_table(X), rows), labels[rows]
    whole = describe_model(model)
    weights = model.member_weights_ if len(whole.members) > 1 else {}
    return [
        {
            "about": about,
            "share": weights[about.name] / sum(weights.values()) if weights else None,
            "n_rows_drawn": len(rows),
            "plots": {name: _PLOTS[name](model, *sample) for name in about.plots},
        }
        for about in whole.members or (whole,)
        if about.plots or (about.explanation and whole.members)
    ]
