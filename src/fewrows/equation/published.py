"""The published equation: the one record that the report, the JSON and the calculator read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from fewrows.core.arrays import Floats
from fewrows.core.description import Description
from fewrows.core.errors import InputError
from fewrows.equation import links
from fewrows.equation.terms import MEASURED, Predictor, Term, predictors_of
from fewrows.linear.model import CumulativeLink, HazardLink, IdentityLink, LinearModel
from fewrows.numerics.domain import Domain
from fewrows.numerics.prediction_intervals import OutcomeRange, PredictionIntervals
from fewrows.numerics.survival import check_times
from fewrows.table.cells.codebook import Codebook
from fewrows.table.columns.model import TableModel
from fewrows.table.origin import origin_of

if TYPE_CHECKING:
    from fewrows.equation.base import BaseEquation

_COVERAGE = 0.9
_ROUNDING = 0.005
"""The most that rounding may move a score: in log-odds, or in typical errors of a number."""


class Noise(NamedTuple):
    """A number's prediction interval ends at ``multiples`` of σ from the prediction.

    log σ is a sum of piecewise-linear functions: of the prediction, and then of the named terms.
    """

    coverage: float
    multiples: Floats
    terms: list[str]
    knots: Floats
    log_factors: Floats
    typical: float
    """σ for the average training row."""


@dataclass(frozen=True, eq=False)
class PublishedEquation:
    """A row's scores are the intercepts plus each term's value times its coefficients.

    There is an intercept for each of ``link.scored``. The link turns the scores into a prediction.
    """

    predictors: tuple[Predictor, ...]
    intercepts: Floats
    link: links.Link
    noise: Noise | None
    columns: tuple[str, ...]
    """The predictors' names, in the order in which they were chosen."""
    domain: Domain | None
    """Tells a row unlike the training rows. Its columns are places in ``columns``."""
    penalty: float
    description: Description
    codebook: Codebook
    """The labels and units of the predictors and the outcome."""
    prevalence: float | None
    """The share of cases to which the intercept was moved, if it was."""

    @cached_property
    def terms(self) -> list[Term]:
        return [term for predictor in self.predictors for term in predictor.terms]

    @property
    def shares_terms(self) -> bool:
        """Whether there are several scores that differ only in their intercepts."""
        return isinstance(self.link, links.ProportionalOdds)

    @cached_property
    def example_sums(self) -> Floats:
        """What the terms add up to in the worked example, for each set of coefficients."""
        values = [value for each in self.predictors for value in each.values(each.example)]
        products = (
            value * term.coefficients for value, term in zip(values, self.terms, strict=True)
        )
        return sum(products, np.zeros(1 if self.shares_terms else len(self.intercepts)))

    @property
    def worked_example(self) -> list[links.Answer]:
        return self.link.answers(self.intercepts + self.example_sums)

    @cached_property
    def digits(self) -> int:
        """How many digits the coefficients need: dates and spectra need more than four."""
        coefficients = np.concatenate([self.intercepts, *(t.coefficients for t in self.terms)])
        sizes = [1.0] * len(self.intercepts)
        for each in self.predictors:
            at_ends = np.abs([each.values(end) for end in each.range]) if each.limits else 0.0
            is_indicator = [term.kind not in MEASURED for term in each.terms]
            largest = np.max(np.atleast_2d(np.maximum(at_ends, is_indicator)), axis=0)
            sizes += np.repeat(largest, len(each.terms[0].coefficients)).tolist()
        allowed = _ROUNDING * (self.noise.typical if self.noise else 1.0)
        for digits in range(4, 15):
            rounded = [float(f"{value:.{digits}g}") for value in coefficients]
            if np.abs(rounded - coefficients) @ sizes <= allowed:
                break
        return digits

    def rows(self) -> list[dict[str, Any]]:
        """Return the lines of ``equation_``, each with only the keys that apply to it."""
        rows = []
        for score, label in enumerate(self.link.scored):
            of_class = {} if label is None else {"class": label}
            intercept = {"term": "intercept", "kind": "intercept"}
            rows.append(of_class | intercept | {"coefficient": self.intercepts[score]})
            if not self.shares_terms:
                rows += [of_class | row for row in self._term_rows(score)]
        if self.shares_terms:
            rows += self._term_rows(0)
        return rows + self.link.constants()

    def frame(self) -> pd.DataFrame:
        """Return ``equation_``."""
        rows, ratio = self.rows(), self.link.ratio.replace(" ", "_")
        names = [key for key in ("class",) if key in rows[0]] + ["term", "kind", "column", "level"]
        numbers = ["coefficient", *filter(None, [ratio]), "mean", "fill", "lowest", "highest"]
        numbers += sorted({key for row in rows for key in row} - {*names, *numbers}, reverse=True)
        return pd.DataFrame(
            {key: pd.Series([row.get(key) for row in rows], dtype=object) for key in names}
            | {key: [row.get(key, np.nan) for row in rows] for key in numbers}
        )

    def _term_rows(self, score: int) -> Iterator[dict[str, Any]]:
        for each in self.predictors:
            for term in each.terms:
                row: dict[str, Any] = {"term": term.name, "kind": term.kind, "column": each.name}
                row |= {"level": term.level, "knot": term.knot, "mean": term.mean}
                row["coefficient"] = term.coefficients[score]
                if self.link.ratio and not each.is_spline(term):
                    row[self.link.ratio.replace(" ", "_")] = np.exp(min(row["coefficient"], 700.0))
                if each.limits and term.kind in MEASURED:
                    row |= {"fill": each.fill, "lowest": each.limits[0], "highest": each.limits[1]}
                yield {key: value for key, value in row.items() if value is not None}


def publish(
    equation: "BaseEquation",
    *,
    positive: Any = None,
    horizon: float | None = None,
    references: Mapping[str, str] | None = None,
) -> PublishedEquation:
    """Return the record of a fitted equation.

    By default the second of two classes is the positive one, and the horizon is the model's own.
    ``references`` gives, by column, the level with which the others are compared.
    """
    table, stage = equation.encoder_.model_, equation.stages_[-1]
    link, model = _link(stage.linear, equation._ranked_labels(), positive, horizon)
    predictors, shift = predictors_of(table, model, references or {})
    cuts = model.link.cuts if isinstance(model.link, CumulativeLink) else 0.0
    domain, chosen = table.schema.domain, equation.chosen_.tolist()
    return PublishedEquation(
        predictors=tuple(predictors),
        intercepts=model.intercepts + shift - cuts,
        link=link,
        noise=_noise(stage.intervals, table, stage.linear) if stage.intervals else None,
        columns=tuple(equation.columns_),
        domain=domain and replace(domain, columns=np.array([*map(chosen.index, domain.columns)])),
        penalty=model.penalty,
        description=equation._describe(),
        codebook=table.schema.codebook,
        prevalence=origin_of(equation).prevalence,
    )


def _link(
    model: LinearModel, labels: list[Any], positive: Any, horizon: float | None
) -> tuple[links.Link, LinearModel]:
    """Return the link to publish, and the model with the scores that this link takes."""
    fitted, coefficients, intercepts = model.link, model.coefficients, model.intercepts
    if isinstance(fitted, IdentityLink):
        return links.Identity(fitted.possible), model
    if isinstance(fitted, HazardLink):
        horizon = fitted.horizon if horizon is None else horizon
        return links.Survival(fitted, float(check_times(horizon)[0])), model
    names = list(map(str, labels))
    if positive is not None and str(positive) not in names:
        raise InputError(f"The positive class {positive!r} is none of the labels: {names}.")
    index = None if positive is None else names.index(str(positive))
    if len(labels) == 2:
        sign = -1 if index == 0 else 1
        link: links.Link = links.Logistic(tuple(labels[::sign]), 1)
        coefficients, intercepts = sign * coefficients, sign * intercepts
    elif isinstance(fitted, CumulativeLink):
        link = links.ProportionalOdds(tuple(labels), index)
    else:
        link, later = links.Multinomial(tuple(labels), index), slice(min(1, len(labels) - 1), None)
        coefficients, intercepts = (each[later] - each[0] for each in (coefficients, intercepts))
    return link, replace(model, coefficients=coefficients, intercepts=intercepts)


def _noise(intervals: PredictionIntervals, table: TableModel, model: LinearModel) -> Noise:
    names, scale = table.encoding.names(table.schema, list(table.schema.names)), intervals.scale
    average, zero = model.means[None, : len(names)], np.zeros(1)
    unlimited = replace(intervals, possible=OutcomeRange(-np.inf, np.inf))
    multiples = unlimited(average, zero, _COVERAGE)[0] / scale(average, zero)
    terms, typical = [names[j] for j in scale.columns], scale(average, model(average))[0]
    return Noise(_COVERAGE, multiples, terms, scale.knots, scale.log_factors, typical)
