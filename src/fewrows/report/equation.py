"""The published equation as the lines of a printed table."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from fewrows.equation.contrasts import Step
from fewrows.equation.links import Answer, figure
from fewrows.equation.published import PublishedEquation
from fewrows.equation.terms import MEASURED, Predictor, Term
from fewrows.report.wording import percent
from fewrows.table.cells.dates import date_text

_SHORT = 45  # Lines, beyond which a table is folded away.
_MAX_WORKED = 200


class Line(NamedTuple):
    term: str
    note: str
    coefficient: str
    ratio: str = ""
    per: str = ""
    """The difference that the ratio is for, unless that is 1."""
    value: str = ""
    """In the worked example, as is the product. Both are empty for a term that is 0 there."""
    product: str = ""


class Table(NamedTuple):
    """One set of coefficients. Unordered classes have one each, but for the first."""

    label: str | None
    """Its class, if there are several tables."""
    lines: list[Line]
    total: str
    """The score in the worked example."""

    @property
    def is_long(self) -> bool:
        return len(self.lines) > _SHORT

    @property
    def is_unprintable(self) -> bool:
        return len(self.lines) > _MAX_WORKED


def tables(equation: PublishedEquation) -> list[Table]:
    """Ordered classes share one table, without their `class_intercepts`."""
    found = []
    for score, total in enumerate(equation.example_sums):
        lines = [line for each in equation.predictors for line in _lines(equation, each, score)]
        if not equation.shares_terms:
            intercept = figure(equation.intercepts[score], equation.digits)
            lines.insert(0, Line("Intercept", "", intercept, product=intercept))
            total += equation.intercepts[score]
        if len(lines) > _MAX_WORKED:
            lines = [line._replace(product="") for line in lines]
        label = str(equation.link.scored[score]) if len(equation.example_sums) > 1 else None
        found.append(Table(label, lines, figure(total, equation.digits)))
    return found


def class_intercepts(equation: PublishedEquation) -> list[tuple[str, str]]:
    pairs = zip(equation.link.scored, equation.intercepts, strict=True)
    return [(str(k), figure(value, equation.digits)) for k, value in pairs if equation.shares_terms]


def worked(equation: PublishedEquation, answer: Answer) -> str:
    value = (
        percent(answer.value, 1) if equation.link.ratio else figure(answer.value, equation.digits)
    )
    return f"{answer.arithmetic} = {value}"


def cell_text(predictor: Predictor, value: float, digits: int = 6) -> str:
    return date_text(value) if predictor.kind == "date" else figure(value, digits)


def _lines(equation: PublishedEquation, predictor: Predictor, score: int) -> Iterator[Line]:
    digits, title = equation.digits, equation.codebook.title(predictor.name)
    for term, value in zip(predictor.terms, predictor.values(predictor.example), strict=True):
        if term.kind == "other" and not term.mean:
            continue
        coefficient, step = term.coefficients[score], _step(predictor, term)
        note = _note(predictor, term, max(6, digits))
        if term is predictor.terms[0] and title != predictor.name:
            note = f"{title}. {note}"
        yield Line(
            term=term.name if term.level is None else f"{predictor.name} = {term.level}",
            note=note,
            coefficient=figure(coefficient, digits),
            ratio=_ratio(coefficient * step.size) if step else "",
            per=step.text if step and step.text != "1" else "",
            value=figure(value, 10) if value else "",
            product=figure(coefficient * value, digits) if value else "",
        )


def _step(predictor: Predictor, term: Term) -> Step | None:
    """Return the difference that the term's ratio is for, if it has one."""
    if term.kind not in MEASURED:
        return Step(1.0, "1")
    if term.kind == "log":
        return None if term.knot else Step(math.log(2), "doubling")
    return None if predictor.is_spline(term) else predictor.step


def _note(predictor: Predictor, term: Term, digits: int) -> str:
    if term.kind == "reference":
        return "Reference."
    if term is not predictor.terms[0] or not predictor.limits or predictor.fill is None:
        return ""
    fill, lowest, highest = (
        cell_text(predictor, value, digits) for value in (predictor.fill, *predictor.limits)
    )
    notes = ["In days since 1970-01-01."] if term.kind == "date" else []
    if predictor.is_spline(term):
        notes.append("A curve: this line and its cubes count together.")
    notes.append(f"If missing, use {fill}.")
    # A limit beyond the training range only guards against typing errors.
    if predictor.limits[0] > predictor.range[0]:
        notes.append(f"If below {lowest}, use that.")
    if predictor.limits[1] < predictor.range[1]:
        notes.append(f"If above {highest}, use that.")
    return " ".join(notes)


def _ratio(log_ratio: float) -> str:
    ratio = math.exp(min(log_ratio, 700.0))
    return figure(ratio, 3) if abs(log_ratio) > 2.3 else f"{ratio:.2f}"
