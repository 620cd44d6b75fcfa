"""95% intervals for the score that the model fitted on all rows would get on new rows."""

import numpy as np
import pandas as pd
from scipy.stats import t as student

from fewrows.evaluation.design import Design
from fewrows.evaluation.metrics import Score
from fewrows.numerics.arrays import Floats, Ints

COLUMNS = ["estimate", "low", "high"]


def summarise(scores: dict[str, Score], design: Design) -> pd.DataFrame:
    """Return each metric's estimate and interval."""
    frame = compare(
        scores, {k: Score(0.0, 0 * s.by_fold, 0 * s.influence) for k, s in scores.items()}, design
    )
    return frame.clip(lower=0)


def compare(ours: dict[str, Score], theirs: dict[str, Score], design: Design) -> pd.DataFrame:
    """Return each metric's difference, ours minus theirs, with a paired interval."""
    rows = {}
    for metric in ours:
        score = ours[metric] - theirs[metric]
        half = row_half_width(score.influence, design.units[design.assessed], design.n_folds)
        rows[metric] = score.estimate, score.estimate - half, score.estimate + half
    return pd.DataFrame.from_dict(rows, orient="index", columns=COLUMNS)


def row_half_width(influence: Floats, units: Ints, n_folds: int) -> float:
    by_unit = np.bincount(np.unique(units, return_inverse=True)[1], influence)
    n = len(by_unit)
    return student.ppf(0.975, n - 1) * np.sqrt(
        by_unit @ by_unit * n / (n - 1) * n_folds / (n_folds - 1)
    )
