"""An equation as one offline page, on which a row is typed in and its prediction appears.

The page's script repeats `Encoding`, `LinearModel` and `PredictionIntervals` from the data below.
"""

from dataclasses import asdict, fields, is_dataclass, replace
from typing import Any, NamedTuple

import numpy as np

import fewrows
from fewrows.core.description import describe_model
from fewrows.core.parameters import check_between
from fewrows.numerics.prediction_intervals import OutcomeRange, PredictionIntervals
from fewrows.report.equation_subject import subject_of
from fewrows.report.templating import templates
from fewrows.table.columns.description import contents
from fewrows.table.columns.encoding import AS_NUMBER
from fewrows.table.columns.model import TableModel

_COVERAGE = 0.9


class _Field(NamedTuple):
    column: int
    name: str
    kind: str
    levels: tuple[str, ...]
    range: str
    low: float
    high: float
    has_clock: bool


def render_calculator(
    equation: Any,
    *,
    target: str | None = None,
    event: str | None = None,
    positive: Any = None,
    horizon: float | None = None,
    threshold: float | None = None,
) -> str:
    """Return the page for a fitted equation of any outcome.

    ``event`` names what ends a time, ``horizon`` is the time that the page starts at, and
    ``threshold`` a risk to compare the answer with.
    """
    subject = subject_of(equation, target, positive, horizon)
    table, intervals = equation.encoder_.model_, equation.stages_[-1].intervals
    data = {
        "subject": asdict(subject),
        "threshold": None if threshold is None else check_between("threshold", threshold, 0, 1),
        "encoding": _plain(table.encoding) | {"asNumber": AS_NUMBER},
        "model": _plain(equation.model_),
        "intervals": intervals and _intervals(intervals, len(table.encoding.source)),
    }
    return (
        templates()
        .get_template("calculator/page.html")
        .render(
            subject=subject,
            heading=event or target,
            fields=[_field(table, column) for column in equation.chosen_.tolist()],
            data=data,
            summary=describe_model(equation).summary,
            coverage=_COVERAGE,
            version=fewrows.__version__,
        )
    )


def _field(table: TableModel, column: int) -> _Field:
    schema = table.schema
    low, high = float(schema.low[column]), float(schema.high[column])
    name, kind, levels = schema.names[column], schema.kinds[column], schema.levels[column]
    has_clock = kind == "date" and bool(low % 1 or high % 1)
    return _Field(column, name, kind, levels, contents(schema, column), low, high, has_clock)


def _intervals(intervals: PredictionIntervals, n_terms: int) -> dict[str, Any]:
    """Return the noise's scale, and the multiples of it at which an interval ends."""
    row, prediction = np.zeros((1, n_terms)), np.zeros(1)
    unlimited = replace(intervals, possible=OutcomeRange(-np.inf, np.inf))
    multiples = unlimited(row, prediction, _COVERAGE)[0] / intervals.scale(row, prediction)
    return _plain(intervals.scale) | {"multiples": multiples.tolist()}


def _plain(value: Any) -> Any:
    """Return a record as JSON data, which has no infinity."""
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    return np.nan_to_num(value).tolist()
