"""An equation's predictors and their terms, in the columns' own units.

The fit gives each level of a category a coefficient, so that the penalty favours none of them. Here
one level becomes the reference, and its coefficient moves into the intercept.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.equation.contrasts import Step, reference_level, round_step
from fewrows.equation.links import figure
from fewrows.linear.model import LinearModel
from fewrows.table.cells.numbers import parse_numbers
from fewrows.table.columns.encoding import AS_NUMBER, IS_MISSING
from fewrows.table.columns.model import TableModel
from fewrows.table.columns.summaries import Summaries
from fewrows.table.names import locate

MEASURED = ("number", "date", "log", "spline")
"""The kinds of term whose value is not just 0 or 1."""
Cell = float | str | None
"""A number, a date in days since 1970, a level, or None if it is missing."""


@dataclass(frozen=True, eq=False)
class Term:
    kind: Literal["number", "date", "log", "spline", "reference", "level", "missing", "other"]
    name: str
    coefficients: Floats
    """One for each score, or a single one that the scores share."""
    mean: float
    """Its average value in the training rows."""
    level: str | None = None
    knot: float | None = None
    """A log's value is ln(x - knot), and a spline's max(x - knot, 0)³."""


@dataclass(frozen=True, eq=False)
class Predictor:
    """One column of the table, and the terms that it gives."""

    name: str
    kind: str
    terms: tuple[Term, ...]
    example: Cell
    """Its cell in the worked example."""
    levels: tuple[str, ...] = ()
    range: tuple[float, float] = (0.0, 0.0)
    """Of the training rows. This and the fields below are for numbers and dates."""
    limits: tuple[float, float] | None = None
    """A value beyond a limit counts as the limit."""
    fill: float | None = None
    """What a missing cell counts as."""
    step: Step | None = None
    """The difference for which a ratio is printed."""
    missing_codes: tuple[float, ...] = ()
    """Numbers that stand for a missing cell."""
    is_binary: bool = False
    """Whether it took no value but the two ends of its range."""

    def is_spline(self, term: Term) -> bool:
        """Whether the term is part of a spline, and so has no meaning by itself."""
        return term.kind in MEASURED and any(each.kind == "spline" for each in self.terms)

    def values(self, cell: Cell) -> list[float]:
        """Return what each term's coefficient is multiplied by."""
        values = [self._value(term, cell) for term in self.terms]
        if self.terms[-1].kind == "other":
            values[-1] = float(not any(values))
        return values

    def _value(self, term: Term, cell: Cell) -> float:
        if term.kind == "missing":
            return float(cell is None)
        if self.limits is None or self.fill is None:
            return float(cell is not None and cell == term.level)
        x = float(np.clip(self.fill if cell is None else float(cell), *self.limits))
        if term.knot is None:
            return x
        return math.log(x - term.knot) if term.kind == "log" else max(x - term.knot, 0.0) ** 3


def predictors_of(
    table: TableModel, model: LinearModel, references: Mapping[str, str]
) -> tuple[list[Predictor], Floats]:
    """Return the predictors in the table's order, and what the references add to the intercepts."""
    predictors, shift = [], np.zeros(len(model.coefficients))
    for column in table.schema.used:
        outputs = np.arange(*np.searchsorted(table.encoding.source, [column, column + 1]))
        if table.schema.kinds[column] == "category":
            levels = outputs[table.encoding.shows[outputs] >= 0]
            name, known = table.schema.names[column], table.schema.levels[column]
            names = [known[level] for level in table.encoding.shows[levels]]
            shares, declared = (
                model.means[levels].tolist(),
                table.schema.codebook[name].value_labels,
            )
            at = reference_level(name, names, shares, references.get(name), list(declared.values()))
            reference = int(levels[at])
            shift += model.coefficients[:, reference]
            predictors.append(_category(table, model, column, outputs, reference))
        else:
            predictors.append(_measurement(table, model, column, outputs))
    return predictors, shift


def _category(
    table: TableModel, model: LinearModel, column: int, outputs: Ints, reference: int
) -> Predictor:
    """The reference comes first, and last what a cell adds that has no term of its own."""
    name, levels = table.schema.names[column], table.schema.levels[column]
    shift, terms = model.coefficients[:, reference], []
    for output in [reference, *outputs[outputs != reference]]:
        fitted = model.coefficients[:, output] - shift, float(model.means[output])
        if (shows := table.encoding.shows[output]) == IS_MISSING:
            terms.append(Term("missing", f"{name} is missing", *fitted))
        else:
            label = f"{name}={levels[shows]}"
            terms.append(Term("level" if terms else "reference", label, *fitted, levels[shows]))
    gaps = "" if terms[-1].kind == "missing" else "missing or "
    share = max(0.0, round(1 - model.means[outputs].sum(), 12))
    terms.append(Term("other", f"{name} is {gaps}any other level", -shift, share))
    example = max(terms, key=lambda term: term.mean * (term.kind == "level")).level
    return Predictor(name, "category", tuple(terms), example, levels)


def _measurement(table: TableModel, model: LinearModel, column: int, outputs: Ints) -> Predictor:
    schema, first = table.schema, outputs[0]
    name, kind, terms = schema.names[column], schema.kinds[column], []
    for output in outputs:
        fitted = model.coefficients[:, output], float(model.means[output])
        if table.encoding.shows[output] == AS_NUMBER:
            curve = list(_curve(model, output, name))
            if not any(term.kind == "log" for term in curve):
                terms.append(Term("date" if kind == "date" else "number", name, *fitted))
            terms += curve
        else:
            terms.append(Term("missing", f"{name} is missing", *fitted))
    seen = float(schema.low[column]), float(schema.high[column])
    if terms[0].kind == "missing":  # A tick box: only whether it is filled in says anything.
        return Predictor(name, kind, tuple(terms), seen[0], range=seen)
    fill = float(table.encoding.fill[first])
    limits = float(model.limits.lowest[first]), float(model.limits.highest[first])
    summaries = cast(Summaries, table.summaries)  # Only models older than the equations lack them.
    mean, sd = summaries.mean[column], summaries.sd[column]
    step = round_step(sd, summaries.quantiles[:, column], kind == "date")
    # Only a column of two values reaches Bhatia and Davis's bound on the variance.
    variance = sd**2 * (1 - 1 / (summaries.n_rows - schema.missing[column]))
    is_binary = bool(np.isclose(variance, (mean - seen[0]) * (seen[1] - mean), atol=0))
    codes = _missing_codes(table, name)
    return Predictor(name, kind, tuple(terms), fill, (), seen, limits, fill, step, codes, is_binary)


def _missing_codes(table: TableModel, name: str) -> tuple[float, ...]:
    entries = (entry.rpartition("=") for entry in table.missing_codes)
    codes = [code for of, _, code in entries if not of or locate([of.strip()], [name]) == [0]]
    numbers = parse_numbers([*codes, *table.schema.codebook[name].missing_codes], ".")
    return tuple(numbers[np.isfinite(numbers)].tolist())


def _curve(model: LinearModel, output: int, name: str) -> Iterator[Term]:
    if model.curves is None:
        return
    for term in np.flatnonzero(model.curves.columns == output):
        feature, knot = len(model.limits.lowest) + term, float(model.curves.knots[term])
        fitted = model.coefficients[:, feature], float(model.means[feature])
        beyond = f"{name} {'−' if knot > 0 else '+'} {figure(abs(knot), 15)}" if knot else name
        if model.curves.is_log[term]:
            yield Term("log", f"ln({beyond})", *fitted, knot=knot)
        else:
            yield Term("spline", f"max({beyond}, 0)³", *fitted, knot=knot)
