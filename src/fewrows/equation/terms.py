"""An equation as a table, from which a reader can recompute a prediction by hand.

The fit gives each level of a category a coefficient, so that the penalty favours none of them. Here
the commonest level becomes the reference, and its coefficient moves into the intercept.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fewrows.core.arrays import Floats, Ints, Labels
from fewrows.linear.model import CumulativeLink, HazardLink, IdentityLink, LinearModel, SoftmaxLink
from fewrows.table.columns.encoding import AS_NUMBER, IS_MISSING
from fewrows.table.columns.model import TableModel

_Row = dict[str, Any]
_NAMES = ["term", "kind", "column", "level"]
_CELLS = ["mean", "fill", "lowest", "highest"]


def equation_frame(table: TableModel, model: LinearModel, classes: Labels | None) -> pd.DataFrame:
    """Return ``equation_``. ``classes`` are in the order of the link's probabilities."""
    labels = [] if classes is None else classes.tolist()
    coefficients, intercepts = model.coefficients, model.intercepts
    if isinstance(model.link, SoftmaxLink):  # The first class becomes the reference.
        rows = [
            row | {"class": labels[k]}
            for k in range(min(1, len(labels) - 1), len(labels))
            for row in _score(
                table, model, coefficients[k] - coefficients[0], intercepts[k] - intercepts[0]
            )
        ]
        return _frame(rows, ["class", *_NAMES], "odds_ratio")
    intercept, *terms = _score(table, model, coefficients[0], intercepts[0])
    match model.link:
        case CumulativeLink(cuts):
            rows = [
                intercept | {"class": label, "coefficient": intercept["coefficient"] - cut}
                for label, cut in zip(labels[1:], cuts, strict=True)
            ]
            shared = {"class": labels[1] if len(cuts) == 1 else None}
            return _frame(rows + [row | shared for row in terms], ["class", *_NAMES], "odds_ratio")
        case HazardLink(times, hazards):
            baseline = [
                {"term": f"survival at {t:g}", "kind": "baseline", "time": t, "survival": s}
                for t, s in zip(times, np.exp(-hazards), strict=True)
            ]
            return _frame(
                [intercept, *terms, *baseline], _NAMES, "hazard_ratio", "time", "survival"
            )
        case IdentityLink(possible):
            ends = {"lowest": possible.low, "highest": possible.high}
            return _frame(
                [intercept, *terms, {"term": "prediction", "kind": "range"} | ends], _NAMES
            )


def _frame(rows: list[_Row], names: list[str], ratio: str = "", *more: str) -> pd.DataFrame:
    frame = pd.DataFrame(
        {name: pd.Series([row.get(name) for row in rows], dtype=object) for name in names}
        | {
            name: [row.get(name, np.nan) for row in rows]
            for name in ["coefficient", *_CELLS, *more]
        }
    )
    if ratio:
        with np.errstate(over="ignore"):
            ratios = np.exp(frame["coefficient"].where(frame["kind"] != "intercept"))
        frame.insert(len(names) + 1, ratio, ratios)
    return frame


def _score(
    table: TableModel, model: LinearModel, coefficients: Floats, intercept: float
) -> list[_Row]:
    """Return the intercept and the terms of one linear predictor."""
    schema, source = table.schema, table.encoding.source
    terms: list[_Row] = []
    for column in schema.used:
        outputs = np.arange(*np.searchsorted(source, [column, column + 1]))
        if schema.kinds[column] == "category":
            levels = outputs[table.encoding.shows[outputs] >= 0]
            reference = int(levels[model.means[levels].argmax()])
            intercept += coefficients[reference]
            found = _category(table, model, coefficients, outputs, reference)
        else:
            found = (
                _term(table, model, output, coefficients[output]) for output in outputs.tolist()
            )
        terms += found
    return [{"term": "intercept", "kind": "intercept", "coefficient": intercept}, *terms]


def _category(
    table: TableModel, model: LinearModel, coefficients: Floats, outputs: Ints, reference: int
) -> Iterator[_Row]:
    """Yield the reference level, the other levels, and what any value beyond those adds."""
    shift = coefficients[reference]
    first = _term(table, model, reference, 0.0)
    yield first | {"kind": "reference"}
    for output in outputs[outputs != reference]:
        yield _term(table, model, output, coefficients[output] - shift)
    name, knows_gaps = first["column"], IS_MISSING in table.encoding.shows[outputs]
    yield {
        "term": f"{name} is {'' if knows_gaps else 'missing or '}any other level",
        "kind": "other",
        "column": name,
        "coefficient": -shift,
        "mean": max(0.0, 1 - model.means[outputs].sum()),
    }


def _term(table: TableModel, model: LinearModel, output: int, coefficient: float) -> _Row:
    column, shows = table.encoding.source[output], table.encoding.shows[output]
    name = table.schema.names[column]
    row = {"column": name, "coefficient": coefficient, "mean": model.means[output]}
    if shows == IS_MISSING:
        return row | {"term": f"{name} is missing", "kind": "missing"}
    if shows != AS_NUMBER:
        level = table.schema.levels[column][shows]
        return row | {"term": f"{name}={level}", "kind": "level", "level": level}
    return row | {
        "term": name,
        "kind": table.schema.kinds[column],
        "fill": table.encoding.fill[output],
        "lowest": model.limits.lowest[output],
        "highest": model.limits.highest[output],
    }
