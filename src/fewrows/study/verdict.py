"""Every claim of the verdict and the report is decided here.

A test says whether there is a signal, the ranking score how good the model is, and that score's
interval how sure this is.
"""

from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy.special import ndtri

from fewrows.evaluation.result import Result, Rival
from fewrows.report.judgement import Judgement, Standing, Strength, Strengths
from fewrows.report.views import (
    as_equation,
    as_presented,
    centres_and_others,
    null_model_of,
    published_equation,
)

LEVEL = 0.05

# Above each of these, a ranking score is weak, moderate and strong.
_GRADES = {"roc_auc": (0.5, 0.7, 0.8), "concordance": (0.5, 0.7, 0.8), "r2": (0.0, 0.25, 0.5)}
# Differences between models, as shares of the model's lead over the null model.
_NEGLIGIBLE = 0.1
_PRICE_OF_SIMPLICITY = 0.25
_FEW_ROWS = 30
_SLIGHT_MISCALIBRATION = 0.01  # For a number's intercept, in standard deviations of the outcome.


def judge(result: Result, equation: Any = None) -> Judgement:
    """Judge a result. ``equation`` is the one that is delivered, if it has been fitted."""
    shown, curve = as_presented(result), result.learning_curve
    has_signal = result.signal_test is not None and result.signal_test.p_value <= LEVEL
    faults = _faults(shown)
    choice, strength_of_choice = _choose(shown)
    needs_recalibrating = result.is_validation and has_signal and any(faults.values())
    # Miscalibration alone can take R² below zero, though the model still ranks well.
    has_merit = needs_recalibrating or strength_of_choice.estimate != "none"
    if choice == "equation" and not needs_recalibrating:
        faults = _faults(as_equation(shown) or shown)
    standings = _standings(shown)
    if result.recalibrated is not None:
        standings |= _standings(as_presented(result.recalibrated))
    return Judgement(
        has_signal=has_signal,
        strength=_strengths(shown, shown.summary),
        choice=choice if has_signal and has_merit else None,
        strength_of_choice=strength_of_choice,
        is_provisional=_is_provisional(strength_of_choice, len(result.y)),
        strength_of_equation=_strengths(shown, (published_equation(shown) or shown).summary),
        standings=standings,
        matters={r: r.test.p_value <= LEVEL for r in shown.baselines.values() if r.test},
        faults=faults,
        needs_recalibrating=needs_recalibrating,
        miscalibrated_centres=_miscalibrated_centres(result),
        subgroups=_subgroups(shown),
        more_rows_help=curve is not None
        and standing(shown, curve.gain, result.outcome.loss) == "ahead",
        columns=tuple(map(str, equation.columns_)) if equation and equation.max_columns else (),
    )


def standing(result: Result, difference: pd.DataFrame, name: str) -> Standing:
    """Judge the model by the whole interval of its paired difference from a rival.

    Two models are alike only if no value in that interval would matter; else it is unknown.
    """
    metric = result.outcome.metrics[name]
    if name not in difference.index or metric.ideal is not None:
        return "unknown"
    sign = -1 if metric.lower_is_better else 1
    low, high = sorted(sign * difference[end][name] for end in ("low", "high"))
    if low > 0 or high < 0:
        return "ahead" if low > 0 else "behind"
    lead = sign * null_model_of(result).difference.estimate[name]
    return "alike" if max(-low, high) <= _NEGLIGIBLE * lead else "unknown"


def _standings(result: Result) -> dict[Rival, dict[str, Standing]]:
    return {
        rival: {name: standing(result, rival.difference, name) for name in result.outcome.metrics}
        for rival in [*result.baselines.values(), *result.members.values()]
    }


def _strengths(result: Result, summary: pd.DataFrame) -> Strengths:
    if (name := result.outcome.ranking) not in summary.index:
        return Strengths("none", "none", "strong")
    grades = np.searchsorted(_GRADES[name], summary.loc[name] - 1e-9)
    return Strengths(*(get_args(Strength)[grade] for grade in grades))


def _is_provisional(strength: Strengths, n_rows: int) -> bool:
    estimate, low, _ = map(get_args(Strength).index, strength)
    return estimate - low >= 2 and (strength.low == "none" or n_rows < _FEW_ROWS)


def _choose(result: Result) -> tuple[Literal["model", "equation"], Strengths]:
    """Prefer the equation, unless it is clearly worse or gives up much of the model's lead."""
    equation, outcome = published_equation(result), result.outcome
    if equation is not None:
        sides = [standing(result, equation.difference, m) for m in (outcome.loss, outcome.ranking)]
        lost, lead = (
            rival.difference.estimate.get(outcome.ranking, 0.0)
            for rival in (equation, null_model_of(result))
        )
        is_close = "ahead" not in sides and lost <= _PRICE_OF_SIMPLICITY * max(lead, 0.0)
        if sides[0] == "behind" or is_close:
            return "equation", _strengths(result, equation.summary)
    return "model", _strengths(result, result.summary)


def _faults(result: Result) -> dict[str, int]:
    """Only the slope and the intercept count, since those are what recalibration mends."""
    faults = dict.fromkeys(("slope", "intercept"), 0)
    for name in result.calibration.index.intersection(list(faults)):
        row, measure = result.calibration.loc[name], result.outcome.calibration[name]
        unit = result.y.std() if measure.has_units else 1.0
        if abs(row.estimate - measure.ideal) > _SLIGHT_MISCALIBRATION * unit:
            faults[name] = int(row.low > measure.ideal) - int(row.high < measure.ideal)
    return faults


def _subgroups(result: Result) -> dict[tuple[str, str], Standing | None]:
    name, found = result.outcome.ranking, dict[tuple[str, str], Standing | None]()
    for line in () if result.subgroups is None else result.subgroups.itertuples():
        found.setdefault((line.column, line.level), None)
        if line.metric == name and line.high < result.summary.estimate.get(name, -np.inf):
            found[line.column, line.level] = "behind"
        elif line.metric == name:
            found[line.column, line.level] = "ahead" if line.low > _GRADES[name][0] else "unknown"
    return found


def _miscalibrated_centres(result: Result) -> dict[str, float]:
    """Stretch each interval by Bonferroni's rule, or one of many centres would often stand out."""
    lines = centres_and_others(result)[0]
    if lines.empty:
        return {}
    lines = lines[(lines.metric == "observed_to_expected") & (lines.low >= 0)]
    stretch = ndtri(1 - LEVEL / 2 / max(len(lines), 1)) / ndtri(1 - LEVEL / 2)
    low, high = (
        lines.estimate + stretch * (lines[end] - lines.estimate) for end in ("low", "high")
    )
    return lines[(low > 1) | (high < 1)].set_index("level").estimate.to_dict()
