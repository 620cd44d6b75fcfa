"""The members for special kinds of table: when each takes part, and with what share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import ndtr

from fewrows.core.arrays import Floats
from fewrows.core.description import Description
from fewrows.core.training import TrainingRows
from fewrows.deepboost.classifier import DeepBoostClassifier
from fewrows.linear.logarithms import MANY_COLUMNS, columns_to_log
from fewrows.numerics.spectra import find_spectra

_LEAST_ODDS, _MOST_ODDS = 0.1, 20.0
_SMALLEST_PROBABILITY = 1e-9


def has_spectra(X: Floats, unexplained: float) -> bool:
    return bool(find_spectra(X))


def is_skewed(X: Floats, unexplained: float) -> bool:
    """A few columns' scale matters only where it decides a sharp boundary between classes."""
    return len(columns_to_log(X)) >= (1 if unexplained < 0.6 else MANY_COLUMNS)


def has_intensities(X: Floats, unexplained: float) -> bool:
    return len(columns_to_log(X)) >= MANY_COLUMNS


def is_nearly_exact(X: Floats, unexplained: float) -> bool:
    """The limits on the shape keep the fit quick, and leave rows enough for each warp."""
    return unexplained < 0.2 and X.shape[1] <= 60 and max(3 * X.shape[1], 30) <= len(X) <= 2000


def nearly_separates(X: Floats, unexplained: float) -> bool:
    """On fewer rows, or among more columns, some threshold separates the classes by luck."""
    return unexplained < 0.25 and X.shape[1] <= 15 and len(X) >= max(50, 6 * X.shape[1])


class GreedyTrees(DeepBoostClassifier):
    """DeepBoost under its own name, for a member that searches every row, column and threshold."""

    def _describe(self) -> Description:
        return Description(
            name="rules",
            title="Sharp rules",
            summary="boosted trees with an exhaustive search of thresholds",
            explanation="Where the classes nearly separate, it looks for the exact cut-offs.",
        )


def share_unexplained(held_out: Mapping[str, Floats], rows: TrainingRows[Any]) -> float:
    """Return the best member's held-out loss over the null model's; 0 if there is no member."""
    if not held_out:
        return 0.0
    targets = np.eye(rows.n_classes)[rows.y] if rows.n_classes else rows.y
    null = np.broadcast_to(np.average(targets, axis=0, weights=rows.weights), targets.shape)
    null_loss = rows.weights @ _row_losses(null, rows)
    return float(rows.weights @ _best_losses(held_out, rows) / null_loss) if null_loss else 1.0


def odds_of_winning(own: Floats, others: Mapping[str, Floats], rows: TrainingRows[Any]) -> float:
    """Return the odds that a member beats the best of the others, or 0 if they are slight.

    They come from a paired test of the held-out losses.
    """
    if not others:
        return 1.0
    gains, weights = _best_losses(others, rows) - _row_losses(own, rows), rows.effective_weights
    mean = np.average(gains, weights=weights)
    error = np.sqrt(weights @ (gains - mean) ** 2) / weights.sum()
    z = mean / error if error else 0.0
    odds = float(ndtr(z) / max(ndtr(-z), 1 / _MOST_ODDS))
    return odds if odds >= _LEAST_ODDS else 0.0


def _best_losses(held_out: Mapping[str, Floats], rows: TrainingRows[Any]) -> Floats:
    losses = (_row_losses(predictions, rows) for predictions in held_out.values())
    return min(losses, key=rows.effective_weights.dot)


def _row_losses(held_out: Floats, rows: TrainingRows[Any]) -> Floats:
    if not rows.n_classes:
        return ((held_out - rows.y) / (np.ptp(rows.y) or 1.0)) ** 2
    return -np.log(np.maximum(held_out[np.arange(len(rows.y)), rows.y], _SMALLEST_PROBABILITY))
