"""Plots of what a fitted learner holds."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fewrows.numerics.arrays import Floats, Ints
from fewrows.report.drawing import (
    BLUE,
    COLOURS,
    MARKERS,
    REFERENCE_LINE,
    add_legend,
    axes_or_new,
)
from fewrows.report.learners import class_codes, learner_input, learner_with

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GRID_POINTS = 120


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
    learner = learner_with("margins", model, "DeepBoostClassifier")
    labels = learner.classes_[class_codes(model, X, y)]
    margins = learner.margins(learner_input(model, X), labels)
    ax = axes_or_new(ax)
    values, counts = np.unique(margins, return_counts=True)
    shares = np.cumsum([0, *counts]) / len(margins)
    ax.step([values[0], *values], shares, where="post", color=BLUE, linewidth=1.8)
    ax.axvline(0, **REFERENCE_LINE)
    ax.set(ylim=(-0.02, 1.02), xlabel="Margin", ylabel="Share of rows at or below it")
    ax.locator_params(axis="x", nbins=6)
    return ax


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
    learner = learner_with("complexity", model, "DeepBoostClassifier or DeepBoostRanker")
    shares = learner.weight_by_complexity_
    ax = axes_or_new(ax)
    ax.bar(list(shares), list(shares.values()), color=BLUE)
    size = "Degree of the monomial" if learner.base == "monomials" else "Splits in the tree"
    ax.set(xlabel=f"{size} (0 is a constant)", ylabel="Share of the weight")
    ax.set(xlim=(-0.6, max([1, *shares]) + 0.6), ylim=(0, None if shares else 1))
    ax.locator_params(axis="x", integer=True)
    return ax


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
    learner = learner_with("plane", model, "mixture-of-experts classifier")
    codes = class_codes(model, X, y)
    points = np.asarray(learner.transform(learner_input(model, X)))[:, :2]
    n_shared = points.shape[1]
    if n_shared == 1:
        points = np.column_stack([points, np.random.default_rng(0).random(len(points))])
    ax = axes_or_new(ax)
    _draw_regions(ax, learner, points, n_shared)
    _draw_rows(ax, points, codes, model.classes_.tolist())
    ax.set(xlabel="First shared feature", ylabel="Second shared feature")
    if n_shared == 1:
        ax.set(ylabel="Rows, spread out to be seen", yticks=[])
    return ax


def _draw_regions(ax: "Axes", learner: Any, points: Floats, n_shared: int) -> None:
    """Tint each class's region and outline it, where its lead over the next class is zero."""
    spans = np.ptp(points, axis=0)
    padding = 0.06 * np.where(spans > 0, spans, 1.0)
    across, up = np.linspace(points.min(0) - padding, points.max(0) + padding, _GRID_POINTS).T
    grid = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    proba = learner.model_.proba_in_plane(grid[:, :n_shared]).reshape(len(up), len(across), -1)
    runner_up, best = np.moveaxis(np.sort(proba, axis=2)[:, :, -2:], 2, 0)
    for code in np.unique(proba.argmax(axis=2)):
        own = proba[:, :, code]
        lead = own - np.where(own == best, runner_up, best)
        ax.contourf(across, up, lead, [0, 1], colors=[COLOURS[code % len(COLOURS)]], alpha=0.09)
        if lead.min() < 0 < lead.max():
            ax.contour(across, up, lead, [0], colors="#333333", linewidths=0.9)


def _draw_rows(ax: "Axes", points: Floats, codes: Ints, classes: list[object]) -> None:
    entries: list[tuple[Any, object]] = []
    for code in np.unique(codes).tolist():
        # Each further round of the colours shifts the markers, so no two of 64 classes look alike.
        cycle, colour = divmod(code, len(COLOURS))
        (marks,) = ax.plot(
            *points[codes == code].T,
            MARKERS[(colour + cycle) % len(MARKERS)],
            color=COLOURS[colour],
            markersize=4.5 if len(points) < 300 else 3.5,
            markeredgewidth=0,
            alpha=0.75,
        )
        entries.append((marks, classes[code]))
    add_legend(ax, entries)
