"""Accelerated proximal gradient, for any smooth loss plus a norm."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.mixtures.compiled import has_settled
from fewrows.mixtures.model import Descent

_MAX_HALVINGS = 60
_STEP_GROWTH = 1.1


class Composite(NamedTuple):
    """The objective smooth(x)[0] + penalty(x)."""

    smooth: Callable[[Floats], tuple[float, Floats]]  # value and gradient
    penalty: Callable[[Floats], float]
    shrink: Callable[[Floats, float], Floats]  # the proximal map of step size * penalty


def accelerated_descent(
    objective: Composite, x: Floats, *, max_iter: int, tol: float
) -> tuple[Floats, Descent]:
    """FISTA with backtracking. Momentum restarts whenever it would raise the objective."""
    history = np.empty(max_iter + 1)
    history[0] = objective.smooth(x)[0] + objective.penalty(x)
    previous, streak, step_size = x, 0, 1.0
    for step in range(1, max_iter + 1):
        ahead = x + streak / (streak + 3) * (x - previous)
        trial, value, step_size = _proximal_step(objective, ahead, step_size * _STEP_GROWTH)
        if value < history[step - 1]:
            previous, x, streak, history[step] = x, trial, streak + 1, value
        elif streak:
            streak, history[step] = 0, history[step - 1]
        else:  # Not even a plain step descends.
            return x, Descent(history[:step], True)
        if has_settled(history, step, tol):
            return x, Descent(history[: step + 1], True)
    return x, Descent(history, False)


def _proximal_step(
    objective: Composite, x: Floats, step_size: float
) -> tuple[Floats, float, float]:
    """Halve the step until the quadratic bound holds; return the point, its value and the step."""
    value, gradient = objective.smooth(x)
    for _ in range(_MAX_HALVINGS):
        trial = objective.shrink(x - step_size * gradient, step_size)
        move = trial - x
        trial_value = objective.smooth(trial)[0]
        if trial_value <= value + np.vdot(gradient + move / (2 * step_size), move):
            break
        step_size /= 2
    return trial, trial_value + objective.penalty(trial), step_size
