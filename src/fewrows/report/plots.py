"""The plots of an evaluation. Each draws on the axes that it is given and touches nothing else."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from fewrows.evaluation.result import Result
from fewrows.report import curves
from fewrows.report.drawing import (
    AS_TYPED,
    BLUE,
    COLOURS,
    DASHES,
    GREY,
    MARKERS,
    ORANGE,
    REFERENCE_LINE,
    add_legend,
    draw_named_bars,
    wrap,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

N_COLUMNS_SHOWN = 10
_THRESHOLDS = np.linspace(0.01, 0.99, 99)
_UNIT = (-0.02, 1.02)


def draw_roc(result: Result, ax: "Axes") -> None:
    _draw_by_class(result, ax, curves.mean_roc, guess=lambda share: (0.0, 1.0))
    ax.set(xlabel="False alarms (1 − specificity)", ylabel="Found (sensitivity)")


def draw_precision_recall(result: Result, ax: "Axes") -> None:
    _draw_by_class(result, ax, curves.precision_by_recall, guess=lambda share: (share, share))
    ax.set(xlabel="Found (recall, or sensitivity)", ylabel="Calls that are right (precision)")


def _classes_shown(result: Result) -> list[curves.HeldOut]:
    """Return as many classes as there are colours, in the order of the other plots."""
    chosen = curves.classes_of_interest(result)[: len(COLOURS)]
    return sorted(chosen, key=lambda held_out: held_out.code)


def _draw_by_class(
    result: Result,
    ax: "Axes",
    curve_of: Callable[[curves.HeldOut], curves.Curve],
    guess: Callable[[float], tuple[float, float]],
) -> None:
    """Draw a curve per class, and the line that guessing gives if all the classes share one."""
    shown = _classes_shown(result)
    entries: list[tuple[Any, object]] = []
    for held_out, colour, dashes in zip(shown, COLOURS, DASHES, strict=False):
        (line,) = ax.plot(*curve_of(held_out), color=colour, linestyle=dashes, linewidth=1.8)
        entries.append((line, held_out.label))
    guesses = {guess(held_out.truth.mean()) for held_out in shown}
    if len(guesses) == 1:
        entries.append((ax.plot((0, 1), guesses.pop(), **REFERENCE_LINE)[0], "guessing"))
    ax.set(xlim=_UNIT, ylim=_UNIT)
    add_legend(ax, entries)


def draw_calibration(result: Result, ax: "Axes") -> None:
    shown = _classes_shown(result)
    entries: list[tuple[Any, object]] = []
    for held_out, colour, marker in zip(shown, COLOURS, MARKERS, strict=False):
        bins = curves.calibration_bins(held_out)
        points = ax.scatter(
            bins.predicted,
            bins.observed,
            s=8 + 60 * np.sqrt(bins.rows / bins.rows.sum()),
            color=colour,
            marker=marker,
            linewidths=0,
            zorder=3,
            clip_on=False,
        )
        ax.vlines(
            bins.predicted, bins.low, bins.high, colour, alpha=0.7 / len(shown) ** 0.7, linewidth=1
        )
        entries.append((points, held_out.label))
    entries.append((ax.plot((0, 1), (0, 1), **REFERENCE_LINE)[0], "ideal"))
    ax.set(xlim=_UNIT, ylim=_UNIT, xlabel="Predicted probability", ylabel="Share observed")
    add_legend(ax, entries)


def draw_confusion(result: Result, ax: "Axes") -> None:
    counts = curves.confusion_counts(result)
    n_classes = len(counts)
    size = min(9.0, 90 / n_classes)
    for true, called in np.argwhere(counts):
        share = counts[true, called] / counts[true].sum()
        ax.bar(called, 0.96, 0.96, true - 0.48, color=BLUE, alpha=0.05 + 0.95 * share)
        count = f"{counts[true, called]:,.{int(counts[true, called] < 99.95)}f}".removesuffix(".0")
        text = f"{count}\n({share:.0%})" if n_classes <= 4 else count
        colour = "white" if share > 0.75 else "black"
        ax.text(called, true, text, ha="center", va="center", color=colour, size=size)
    down = [wrap(label, int(160 / size)) for label in result.outcome.classes]
    across = [wrap(label, int(360 / size / n_classes)) for label in result.outcome.classes]
    if any(name.count("\n") > 1 for name in across) or n_classes > 10:
        across = [f"[{number}]" for number in range(1, n_classes + 1)]
        down = [f"{name} {number}" for name, number in zip(down, across, strict=True)]
    ax.set_xticks(range(n_classes), across, size=size, **AS_TYPED)
    ax.set_yticks(range(n_classes), down, size=size, **AS_TYPED)
    ax.set(xlim=(-0.5, n_classes - 0.5), ylim=(n_classes - 0.5, -0.5), frame_on=False)
    ax.set(xlabel="Predicted class", ylabel="True class")
    ax.tick_params(length=0)


def draw_thresholds(result: Result, ax: "Axes") -> None:
    held_out = curves.classes_of_interest(result)[0]
    rates = curves.rates_by_threshold(held_out, _THRESHOLDS)
    (sensitivity,) = ax.plot(rates.sensitivity, color=BLUE, linewidth=1.8)
    (specificity,) = ax.plot(rates.specificity, "--", color=ORANGE, linewidth=1.8)
    ax.set(ylim=_UNIT, ylabel="Share of rows called correctly")
    _label_threshold(ax, held_out.label)
    add_legend(ax, [(sensitivity, "sensitivity"), (specificity, "specificity")])


def draw_decision_curve(result: Result, ax: "Axes") -> None:
    held_out = curves.classes_of_interest(result)[0]
    rates = curves.rates_by_threshold(held_out, _THRESHOLDS)
    (model,) = ax.plot(rates.net_benefit, color=BLUE, linewidth=1.8)
    (everyone,) = ax.plot(rates.net_benefit_of_all, "--", color=ORANGE)
    nobody = ax.axhline(0, **REFERENCE_LINE)
    best = held_out.truth.mean()
    ax.set(ylim=(-0.2 * best, 1.08 * best), ylabel="Net benefit")
    _label_threshold(ax, held_out.label)
    add_legend(ax, [(model, "model"), (everyone, "act on all"), (nobody, "on none")])


def _label_threshold(ax: "Axes", label: object) -> None:
    ax.set_xlim(_UNIT)
    ax.set_xlabel(wrap(f"Threshold for “{label}”", 46), **AS_TYPED)


def draw_importance(result: Result, ax: "Axes") -> None:
    if result.importance is None:
        raise ValueError("This evaluation has no importances; call evaluate with importance=True.")
    top = result.importance.head(N_COLUMNS_SHOWN)
    colours = [BLUE if low > 0 else "#c3c9d1" for low in top.low]
    heights = draw_named_bars(ax, top.index, top.estimate, colours)
    ax.hlines(heights, top.low, top.high, "black", linewidth=1)
    ax.set_xlabel("Rise in Brier score when shuffled")


def draw_permutation_test(result: Result, ax: "Axes") -> None:
    test = result.permutation_test
    if test is None:
        raise ValueError("This evaluation has no permutation test; pass n_permutations=99.")
    bars: Any = ax.hist(test.shuffled, np.linspace(0, 1, 51).tolist(), color=GREY)[2]
    real = ax.axvline(test.observed, color=BLUE, linewidth=2)
    ax.set(xlim=_UNIT, xlabel="ROC AUC", ylabel="Number of shuffles")
    ax.locator_params(axis="y", integer=True)
    add_legend(ax, [(bars[0], "shuffled labels"), (real, "real labels")])


def draw_learning_curve(result: Result, ax: "Axes") -> None:
    if result.learning_curve is None:
        raise ValueError("This evaluation has no learning curve; pass learning_curve=True.")
    scores = result.learning_curve.scores
    scores = scores[scores.metric == "log_loss"]
    ax.fill_between(scores.n_rows, scores.low, scores.high, color=BLUE, alpha=0.15, linewidth=0)
    (model,) = ax.plot(scores.n_rows, scores.estimate, "o-", color=BLUE)
    guess = result.baselines["class_shares"].summary.estimate["log_loss"]
    guessing = ax.axhline(guess, **REFERENCE_LINE)
    ax.set(xlim=(0, None), ylim=(0, None))
    ax.set(xlabel="Rows to learn from", ylabel="Log-loss (lower is better)")
    add_legend(ax, [(model, "model"), (guessing, "guessing")])


PLOTS: dict[str, Callable[[Result, "Axes"], None]] = {
    "roc": draw_roc,
    "precision_recall": draw_precision_recall,
    "calibration": draw_calibration,
    "confusion": draw_confusion,
    "thresholds": draw_thresholds,
    "decision_curve": draw_decision_curve,
    "importance": draw_importance,
    "permutation_test": draw_permutation_test,
    "learning_curve": draw_learning_curve,
}
