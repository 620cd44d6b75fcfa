"""One row for each kind of outcome. A study picks its row once, and asks only that."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fewrows.blend.classifier import AutoClassifier
from fewrows.blend.regressor import AutoRegressor
from fewrows.blend.survival import AutoSurvival
from fewrows.equation.estimators import EquationClassifier, EquationRegressor, EquationSurvival
from fewrows.outcomes.classes import Classes
from fewrows.outcomes.numbers import Numbers
from fewrows.outcomes.protocol import Outcome
from fewrows.outcomes.times import Times


@dataclass(frozen=True)
class Kind:
    """Its key in `KINDS` is also its `Outcome`'s name, and that of its template in the report."""

    title: str
    outcome: type[Outcome]
    blend: Callable[..., Any]
    equation: Callable[..., Any]
    """The estimator, which brings the link."""
    main_plots: tuple[str, ...]

    def estimator(self, name: str, **parameters: Any) -> Any:
        """Return the "equation", the "auto" blend, or a blend of the one member of that name.

        A parameter of None is left out, so that ``order=None`` suits every kind.
        """
        given = {key: value for key, value in parameters.items() if value is not None}
        if name == "equation":
            return self.equation(**given)
        return self.blend(**given) if name == "auto" else self.blend(members=(name,), **given)


_CLASS_PLOTS = ("roc", "calibration")
KINDS = {
    "classes": Kind("classes", Classes, AutoClassifier, EquationClassifier, _CLASS_PLOTS),
    "ordered": Kind("ordered classes", Classes, AutoClassifier, EquationClassifier, _CLASS_PLOTS),
    "number": Kind(
        "a number", Numbers, AutoRegressor, EquationRegressor, ("observed", "residuals")
    ),
    "time": Kind(
        "a time to an event", Times, AutoSurvival, EquationSurvival, ("kaplan_meier", "calibration")
    ),
}
