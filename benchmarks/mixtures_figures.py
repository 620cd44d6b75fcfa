"""Figures 1 and 2 of Zhang, Yu, Ji and Wang (2017), redrawn from our own fits."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from benchmarks.mixtures_paper import METHODS, make_ring_and_plane

PANELS = {
    "L1 logistic": "a) L1 logistic regression",
    "SVM": "b) SVM, Gaussian kernel",
    "TMOE, linear": "c) Mixture, trace norm",
    "No penalty, one fit": "d) Mixture, no penalty",
}
BLOB, RING = "#0072B2", "#D55E00"
TICKS = np.linspace(-9, 9, 181)


def draw_rows(ax: Axes, points: np.ndarray, y: np.ndarray, title: str) -> None:
    ax.plot(*points[y == 1].T, "o", color=BLOB, markersize=3, label="positive")
    ax.plot(*points[y == 0].T, "^", color=RING, markersize=3, label="negative")
    ax.set(xlim=TICKS[[0, -1]], ylim=TICKS[[0, -1]], aspect="equal", xticks=[], yticks=[])
    ax.set_title(title, fontsize=10, loc="left")


def draw_figures() -> Figure:
    """Fit on 75% of the rows, and classify the plane with the noise columns at zero."""
    X, y, plane = make_ring_and_plane(seed=0)
    X_train, X_test, y_train, y_test = train_test_split(X, y, train_size=0.75, random_state=0)
    scaled = StandardScaler().fit(X_train).transform
    grid = np.stack(np.meshgrid(TICKS, TICKS), axis=-1).reshape(-1, 2) @ plane.T
    figure = Figure(figsize=(9.6, 5.4), layout="constrained")
    axes = figure.subplot_mosaic([["rows", *pair] for pair in np.reshape(list(PANELS), (2, 2))])
    draw_rows(axes["rows"], X @ plane, y, "The rows, in their own plane")
    axes["rows"].legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)
    for method, title in PANELS.items():
        model, ax = METHODS[method](scaled(X_train), y_train, "rbf"), axes[method]
        predicted = model.predict(scaled(grid)).reshape(len(TICKS), -1)
        ax.contourf(TICKS, TICKS, predicted, [-1, 0.5, 2], colors=[RING, BLOB], alpha=0.13)
        ax.contour(TICKS, TICKS, predicted, [0.5], colors="#333333", linewidths=0.9)
        error = 1 - model.score(scaled(X_test), y_test)
        draw_rows(ax, X @ plane, y, f"{title}: {error:.0%} wrong")
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("docs/images/mixtures-ring.png"))
    draw_figures().savefig(parser.parse_args().out, dpi=100)
