"""A case-control study: fitted and scored as sampled, and delivered for a population."""

from dataclasses import replace
from typing import Any

from fewrows.core.errors import InputError
from fewrows.equation.recalibration import with_shifted_odds
from fewrows.outcomes.classes import Classes
from fewrows.outcomes.population import Population, shifted
from fewrows.outcomes.protocol import Outcome
from fewrows.table.origin import origin_of, set_origin


def population_of(prevalence: float | None, outcome: Outcome, y: Any) -> Population | None:
    if prevalence is None:
        return None
    if not 0 < prevalence < 1:
        raise InputError(
            f"--prevalence must be between 0 and 1, such as 0.02 for 2%, not {prevalence:g}."
        )
    if not isinstance(outcome, Classes) or len(outcome.classes) != 2:
        raise InputError("--prevalence is for an outcome of two classes: cases and controls.")
    is_case = outcome.decode(outcome.encode(y)) == outcome.positive
    return Population(prevalence, float(is_case.mean()))


def as_sampled(outcome: Outcome, population: Population | None) -> Outcome:
    """Return the outcome with the threshold that calls the same rows before the shift."""
    if population and isinstance(outcome, Classes) and outcome.threshold is not None:
        return replace(outcome, threshold=float(shifted(outcome.threshold, -population.shift)))
    return outcome


def for_population(
    model: Any, equation: Any, outcome: Outcome, population: Population | None
) -> tuple[Any, Any]:
    """Return the model and the equation to deliver."""
    if population is None:
        return model, equation
    change = outcome.settings()["positive"], population.shift
    origin = replace(origin_of(model), prevalence=population.prevalence)
    new_equation = with_shifted_odds(equation, *change)
    new_model = new_equation if model is equation else with_shifted_odds(model, *change)
    set_origin(new_model, replace(origin, equation=origin.equation and new_equation))
    return new_model, new_equation
