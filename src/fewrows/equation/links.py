"""How a published equation's scores become a prediction: one class for each kind of outcome.

``report/templates/calculator/links.js`` has an entry for each ``name``.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.special import expit, softmax

from fewrows.core.arrays import Floats
from fewrows.linear.model import HazardLink
from fewrows.numerics.prediction_intervals import OutcomeRange


class Answer(NamedTuple):
    """The last line of a worked example: ``arithmetic`` gives the prediction ``value``."""

    label: str | None
    arithmetic: str
    value: float


@dataclass(frozen=True, eq=False)
class Link:
    name: ClassVar[str]
    formula: ClassVar[str] = ""
    ratio: ClassVar[str] = ""
    """What exp(coefficient) is. A prediction is a probability if, and only if, there is one."""

    @property
    def sentence(self) -> str:
        """What leads up to the formula, with places for the ``outcome`` and its ``labels``."""
        raise NotImplementedError

    @property
    def scored(self) -> tuple[Any, ...]:
        """The class of each score."""
        return (None,)

    def answers(self, scores: Floats) -> list[Answer]:
        """Work out the prediction from one row's scores."""
        raise NotImplementedError

    def constants(self) -> list[dict[str, Any]]:
        """Return the rows of ``equation_`` that the formula needs beside the terms."""
        return []


@dataclass(frozen=True, eq=False)
class ClassLink(Link):
    labels: tuple[Any, ...]
    """The first is the reference, and has no score."""
    positive: int | None
    """The class of interest, among the labels."""

    ratio = "odds ratio"

    @property
    def scored(self) -> tuple[Any, ...]:
        return self.labels[1:] or self.labels


class Logistic(ClassLink):
    name = "two"
    formula = "1 / (1 + exp(−score))"
    sentence = "The probability that {outcome} is {labels[1]} is then"

    def answers(self, scores: Floats) -> list[Answer]:
        return [
            Answer(str(label), f"1 / (1 + exp({figure(-score)}))", expit(score))
            for label, score in zip(self.scored, scores, strict=True)
        ]


class ProportionalOdds(Logistic):
    name = "ordered"
    formula = "1 / (1 + exp(−(intercept + score)))"
    sentence = (
        "With each class's own intercept, the probability that {outcome} is that class or above "
        "is then"
    )

    def answers(self, scores: Floats) -> list[Answer]:
        return [each._replace(label=f"{each.label} or above") for each in super().answers(scores)]


class Multinomial(ClassLink):
    name = "several"
    formula = "exp(its score) / the sum of exp(score) over all classes"
    sentence = (
        "Each class has its own score, and that of {labels[0]} is 0. A class's probability is then"
    )

    def answers(self, scores: Floats) -> list[Answer]:
        scores = np.r_[0.0, scores][: len(self.labels)]
        whole = figure(np.exp(scores).sum())
        return [
            Answer(str(label), f"exp({figure(score)}) / {whole}", share)
            for label, score, share in zip(self.labels, scores, softmax(scores), strict=True)
        ]


@dataclass(frozen=True, eq=False)
class Identity(Link):
    possible: OutcomeRange

    name = "number"

    @property
    def sentence(self) -> str:
        sides = {"less than": self.possible.low, "more than": self.possible.high}
        ends = [f"{side} {figure(end, 10)}" for side, end in sides.items() if np.isfinite(end)]
        bounds = f", but never {' or '.join(ends)}" if ends else ""
        return f"The score is the expected value of {{outcome}}{bounds}."

    def answers(self, scores: Floats) -> list[Answer]:
        return [Answer(None, "Expected value", self.possible(scores)[0])]

    def constants(self) -> list[dict[str, Any]]:
        ends = {"lowest": self.possible.low, "highest": self.possible.high}
        return [{"term": "prediction", "kind": "range"} | ends]


@dataclass(frozen=True, eq=False)
class Survival(Link):
    baseline: HazardLink
    horizon: float

    name = "time"
    formula = "1 − S₀(t) ^ exp(score)"
    ratio = "hazard ratio"

    @property
    def sentence(self) -> str:
        risk = "With S₀, the baseline survival below, the risk of the event by time t is then"
        if not self.baseline.has_competing:
            return risk
        return f"The hazards are Fine and Gray's, which allow for the competing events. {risk}"

    def survival(self, time: float, score: float = 0.0) -> float:
        return float(self.baseline.survival(np.array([score]), np.array([time]))[0, 0])

    def answers(self, scores: Floats) -> list[Answer]:
        power = f"{figure(self.survival(self.horizon), 5)} ^ exp({figure(scores[0])})"
        risk = 1 - self.survival(self.horizon, scores[0])
        return [Answer(None, f"Risk by {figure(self.horizon, 6)}: 1 − {power}", risk)]

    def constants(self) -> list[dict[str, Any]]:
        return [
            {
                "term": f"survival at {t:g}",
                "kind": "baseline",
                "time": t,
                "survival": self.survival(t),
            }
            for t in self.baseline.times
        ]


def figure(value: float, digits: int = 4) -> str:
    """Format a number to so many significant digits, with an exponent only if it is extreme."""
    if value and not 1e-10 <= abs(value) < 1e12:
        text = f"{value:.{digits}g}"
    else:
        text = np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")
    return text.replace("-", "−")
