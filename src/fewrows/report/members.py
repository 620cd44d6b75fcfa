"""What each learner in the delivered model learned, as the figures and plots of the page."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fewrows.evaluation.frames import checked_table, take
from fewrows.report.drawing import draw_named_bars, inline_svg, named_bars_height
from fewrows.report.learner_plots import plot_complexity, plot_margins, plot_shared_features
from fewrows.report.learners import learners_in

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_ROWS_DRAWN = 1000


def describe_members(model: Any, X: Any, y: ArrayLike) -> dict[str, dict[str, Any]]:
    """Return, by learner, what ``members.html`` shows; nothing for a model that holds none."""
    labels = np.ravel(y)
    rows = np.sort(np.random.default_rng(0).permutation(len(labels))[:_MAX_ROWS_DRAWN])
    sample = take(checked_table(X), rows), labels[rows]
    weights = getattr(model, "member_weights_", {})
    return {
        name: {
            "learner": learner,
            "weight": weights[name] if len(weights) > 1 else None,
            "n_rows_drawn": len(rows),
            **_PLOTS_OF[name](model, learner, sample),
        }
        for name, learner in learners_in(model).items()
    }


def _deepboost(model: Any, learner: Any, sample: tuple[Any, Any]) -> dict[str, Any]:
    return {
        "complexity": inline_svg(partial(plot_complexity, model), "complexity", 1.9),
        "margins": inline_svg(partial(plot_margins, model, *sample), "margins", 1.9),
    }


def _vmatrix(model: Any, learner: Any, sample: tuple[Any, Any]) -> dict[str, Any]:
    weights = learner.kernel_weights_

    def draw(ax: "Axes") -> None:
        draw_named_bars(ax, weights, list(weights.values()))
        ax.set(xlim=(0, 1), xlabel="Share of the weight")

    return {"kernels": inline_svg(draw, "kernels", named_bars_height(weights))}


def _mixture(model: Any, learner: Any, sample: tuple[Any, Any]) -> dict[str, Any]:
    return {"plane": inline_svg(partial(plot_shared_features, model, *sample), "plane")}


_PLOTS_OF: dict[str, Callable[[Any, Any, tuple[Any, Any]], dict[str, Any]]] = {
    "deepboost": _deepboost,
    "vmatrix": _vmatrix,
    "mixture": _mixture,
}
