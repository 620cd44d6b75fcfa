"""What each learner in the delivered model learned, as the figures and plots of the page."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from fewrows.numerics.description import describe_model
from fewrows.report.drawing import draw_named_bars, inline_svg, named_bars_height
from fewrows.report.learner_plots import plot_complexity, plot_margins, plot_shared_features
from fewrows.report.learners import learner_with
from fewrows.table.frames import checked_table, take_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_ROWS_DRAWN = 1000


def describe_members(model: Any, X: Any, y: ArrayLike) -> list[dict[str, Any]]:
    """Return what ``members.html`` shows of each learner; nothing for a model that holds none."""
    labels = np.ravel(y)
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
        if about.explanation
    ]


def _kernel_weights(model: Any, X: Any, y: ArrayLike) -> Markup:
    weights = learner_with("kernels", model, "kernel average").kernel_weights_

    def draw(ax: "Axes") -> None:
        draw_named_bars(ax, weights, list(weights.values()))
        ax.set(xlim=(0, 1), xlabel="Share of the weight")

    return inline_svg(draw, "kernels", named_bars_height(weights))


_PLOTS: dict[str, Callable[[Any, Any, ArrayLike], Markup]] = {
    "complexity": lambda model, *_: inline_svg(partial(plot_complexity, model), "complexity", 1.9),
    "margins": lambda *given: inline_svg(partial(plot_margins, *given), "margins", 1.9),
    "kernels": _kernel_weights,
    "plane": lambda *given: inline_svg(partial(plot_shared_features, *given), "plane"),
}
