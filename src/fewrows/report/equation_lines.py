"""The rows of ``equation_`` as the lines of a printed table."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fewrows.table.cells.dates import date_text

_MEASURED = ("number", "date")
_LEVELS = ("reference", "level")


class Line(NamedTuple):
    column: str | None
    level: str | None
    kind: str
    note: str
    coefficient: str
    spread: str
    ratio: str
    per: str
    value: str
    """In the worked example, as is the product. Both are empty for a term that is 0 there."""
    product: str


@dataclass(frozen=True)
class LinePrinter:
    """What every line of an equation needs, beside its own term."""

    digits: int
    spreads: dict[tuple[Any, str], list[float]]
    """The folds' coefficients, by class and term."""
    chosen: dict[str, str]
    """How often each column was chosen, in words, if columns are chosen at all."""

    def lines(self, terms: pd.DataFrame) -> list[Line]:
        """Print one score's terms. A category's "other" row becomes a note on its reference."""
        rows = terms.to_dict("records")
        others = {row["column"]: row for row in rows if row["kind"] == "other"}
        lines, seen = [], set()
        for row in (row for row in rows if row["kind"] != "other"):
            notes = list(self._notes(row, others.get(row["column"])))
            if row["column"] in self.chosen and row["column"] not in seen:
                notes.append(self.chosen[row["column"]])
            seen.add(row["column"])
            lines.append(self._line(row, " ".join(notes)))
        return lines

    def _line(self, row: dict[str, Any], note: str) -> Line:
        coefficient, value = row["coefficient"], row["example"]
        found = self.spreads.get((row.get("class"), row["term"]))
        has_effect = row["kind"] not in ("intercept", "reference")
        step = _round_step(row["highest"] - row["lowest"]) if row["kind"] in _MEASURED else 1.0
        unit = " days" if row["kind"] == "date" else ""
        return Line(
            *(row["column"], row["level"], row["kind"], note),
            coefficient=figure(coefficient, self.digits),
            spread=f"{figure(min(found), 2)} to {figure(max(found), 2)}"
            if found and has_effect
            else "",
            ratio="" if row["kind"] == "intercept" else _ratio(step * coefficient),
            per="" if step == 1 else figure(step) + unit,
            value=figure(value, 10) if value and has_effect else "",
            product=figure(coefficient * value, self.digits) if value else "",
        )

    def _notes(self, row: dict[str, Any], other: dict[str, Any] | None) -> Iterator[str]:
        if row["kind"] in _MEASURED:
            is_date = row["kind"] == "date"
            fill, lowest, highest = (
                date_text(row[key]) if is_date else figure(row[key], max(6, self.digits))
                for key in ("fill", "lowest", "highest")
            )
            yield from ["In days since 1970-01-01."] * is_date
            yield f"If missing, use {fill}. Limits {lowest} to {highest}."
        if row["kind"] == "reference" and other:
            cell = other["term"].removeprefix(f"{other['column']} is ").capitalize()
            yield f"Reference. {cell}: {figure(other['coefficient'], self.digits)}."


def example_values(terms: pd.DataFrame) -> pd.Series:
    """Return each term's value in a row of medians, with every category off its reference."""
    values = terms["fill"].where(terms["kind"].isin(_MEASURED), 0.0)
    values[terms["kind"] == "intercept"] = 1.0
    levels = terms[terms["kind"] == "level"].sort_values("mean", ascending=False, kind="stable")
    picked = levels.drop_duplicates("column")["term"]
    values[terms["term"].isin(picked) & (terms["kind"] == "level")] = 1.0
    return values


def fold_coefficients(
    terms: pd.DataFrame, folds: list[pd.DataFrame]
) -> dict[tuple[Any, str], list[float]]:
    """Return each term's coefficients in the folds, against the reference levels of ``terms``."""
    references = terms[terms["kind"] == "reference"]
    reference_of = dict(zip(references["column"], references["term"], strict=True))
    found = defaultdict(list)
    for fold in folds:
        if set(fold.get("class", ())) != set(terms.get("class", ())):
            continue  # Without one of the classes, its coefficients mean something else.
        keys = list(zip(fold.get("class", [None] * len(fold)), fold["term"], strict=True))
        coefficients = dict(zip(keys, fold["coefficient"].tolist(), strict=True))
        for key, column in zip(keys, fold["column"], strict=True):
            reference = (key[0], reference_of.get(column))
            if column not in reference_of or reference in coefficients:
                found[key].append(coefficients[key] - coefficients.get(reference, 0.0))
    return found


def figure(value: float, digits: int = 4) -> str:
    """Format a number to so many significant digits, with an exponent only if it is extreme."""
    if value and not 1e-5 <= abs(value) < 1e12:
        text = f"{value:.{digits}g}"
    else:
        text = np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")
    return text.replace("-", "−")


def _round_step(width: float) -> float:
    """Return 1, or a power of ten for a column in which one unit is far too much or too little."""
    return 1.0 if 2 <= width <= 300 or not width else 10.0 ** math.floor(math.log10(width / 4))


def _ratio(log_ratio: float) -> str:
    return (
        figure(math.exp(min(log_ratio, 700.0)), 3)
        if abs(log_ratio) > 2.3
        else f"{math.exp(log_ratio):.2f}"
    )
