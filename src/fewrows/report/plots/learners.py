"""Plots of what a fitted learner holds."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fewrows.core.arrays import Floats, Ints
from fewrows.report.charts.axes import draw
from fewrows.report.charts.chart import Axis, Chart, bars, named_rows, padded
from fewrows.report.charts.marks import (
    BLUE,
    COLOURS,
    MARKERS,
    Boxes,
    Line,
    Mark,
    Points,
    Region,
    reference,
)
from fewrows.report.learners import class_codes, learner_input, learner_with

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GRID_POINTS = 80


def plot_margins(model: Any, X: Any, y: ArrayLike, ax: "Axes | None" = None) -> "Axes":
    """Draw the cumulative distribution of DeepBoost's normalised margins.

    The height at a margin ρ is the margin loss in the learning bound; the rows left of zero are
    the ones that the vote gets wrong.

    Parameters
    ----------
    model : DeepBoostClassifier or AutoClassifier
        A fitted model.
    X, y : array-like
        Rows and their labels, from training or new.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    return draw(margins(model, X, y), ax)


def plot_complexity(model: Any, ax: "Axes | None" = None) -> "Axes":
    """Draw the share of DeepBoost's weight that hypotheses of each size carry.

    Parameters
    ----------
    model : DeepBoostClassifier, DeepBoostRanker or AutoClassifier
        A fitted model.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    return draw(complexity(model), ax)


def plot_shared_features(model: Any, X: Any, y: ArrayLike, ax: "Axes | None" = None) -> "Axes":
    """Draw rows and the decision boundary in the plane of a mixture's first two shared features.

    The boundary holds any further shared features at their mean, so a row can lie on the wrong
    side of it and still be predicted right. If there is only one, rows are spread out vertically.

    Parameters
    ----------
    model : MixtureOfExpertsClassifier, MixtureOfExpertsClassifierCV or AutoClassifier
        A fitted model.
    X, y : array-like
        Rows and their labels, from training or new.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    return draw(plane(model, X, y), ax)


def margins(model: Any, X: Any, y: ArrayLike) -> Chart:
    learner = learner_with("margins", model, "DeepBoostClassifier")
    labels = learner.classes_[class_codes(model, X, y)]
    values, counts = np.unique(learner.margins(learner_input(model, X), labels), return_counts=True)
    shares = np.cumsum([0, *counts]) / counts.sum()
    steps = Line(np.repeat(values, 2), np.repeat(shares, 2)[1:-1])
    axis = Axis("Share of rows at or below it")
    return Chart([steps, reference((0, 0), (0, 1))], Axis("Margin"), axis, 135)


def complexity(model: Any) -> Chart:
    learner = learner_with("complexity", model, "DeepBoostClassifier or DeepBoostRanker")
    by_size = learner.weight_by_complexity_
    sizes, shares = np.array(list(by_size)), list(by_size.values())
    has_monomials = getattr(learner, "base", None) == "monomials"
    size = "Degree of the monomial" if has_monomials else "Splits in the tree"
    return Chart(
        [Boxes(sizes - 0.4, 0.0, sizes + 0.4, shares)],
        Axis(f"{size} (0 is a constant)", limits=(-0.6, sizes.max(initial=1) + 0.6), is_whole=True),
        Axis("Share of the weight", limits=(0, 1.05 * max(shares, default=1))),
        135,
    )


def kernels(model: Any) -> Chart:
    weights = learner_with("kernels", model, "kernel average").kernel_weights_
    axis = Axis("Share of the weight", limits=(0, 1))
    return named_rows(weights, axis, lambda heights: [bars(heights, list(weights.values()), BLUE)])


def plane(model: Any, X: Any, y: ArrayLike) -> Chart:
    learner = learner_with("plane", model, "mixture-of-experts classifier")
    codes = class_codes(model, X, y)
    points = np.asarray(learner.transform(learner_input(model, X)))[:, :2]
    n_shared, up = points.shape[1], Axis("Second shared feature")
    if n_shared == 1:
        points = np.column_stack([points, np.random.default_rng(0).random(len(points))])
        up = Axis("Rows, spread out to be seen", names={})
    marks = [*_regions(learner, points, n_shared), *_rows(points, codes, model.classes_.tolist())]
    return Chart(marks, Axis("First shared feature"), up)


def _regions(learner: Any, points: Floats, n_shared: int) -> Iterator[Mark]:
    """Yield where each class leads the next."""
    across, up = (np.linspace(*padded(values), _GRID_POINTS) for values in points.T)
    grid = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    proba = learner.model_.proba_in_plane(grid[:, :n_shared]).reshape(len(up), len(across), -1)
    runner_up, best = np.moveaxis(np.sort(proba, axis=2)[:, :, -2:], 2, 0)
    for code in np.unique(proba.argmax(axis=2)):
        own = proba[:, :, code]
        lead = own - np.where(own == best, runner_up, best)
        yield Region(across, up, lead, colour=COLOURS[code % len(COLOURS)])


def _rows(points: Floats, codes: Ints, classes: list[object]) -> Iterator[Mark]:
    for code in np.unique(codes).tolist():
        # Colours and markers go round at different rates, so no two of 40 classes look alike.
        yield Points(
            *points[codes == code].T,
            colour=COLOURS[code % len(COLOURS)],
            marker=MARKERS[code % len(MARKERS)],
            size=4.5 if len(points) < 300 else 3.0,
            opacity=0.75,
            label=classes[code],
        )
