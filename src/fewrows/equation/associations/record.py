"""The table of associations as plain data, which the report, the JSON and the Word file read."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from fewrows.equation.contrasts import Step

Adjustment = Literal["all", "few events", "chosen columns"]
"""For all the other columns; or else why only for those that the user kept."""


@dataclass(frozen=True)
class Estimate:
    """A ratio or a difference, with its 95% interval."""

    estimate: float
    low: float
    high: float
    p_value: float


@dataclass(frozen=True)
class Result:
    """One column in one regression. A test that could not be made is None."""

    estimates: tuple[Estimate | None, ...]
    """For each of its terms, and within that for each compared class. None if it is infinite, or
    if the other columns determine the term."""
    p_value: float | None
    """The joint test of them all."""
    is_penalised: bool = False
    """Whether Firth's penalty was used, since the classes separated or the events were few."""
    straightness: float | None = None
    proportionality: float | None = None
    """The p-values of the checks: of a straight line, and of proportional hazards or odds."""


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    n_rows: int
    """In which it is recorded."""
    levels: dict[str, int]
    """The rows of each level, the reference first. Empty for a number."""
    step: Step | None
    unadjusted: Result
    adjusted: Result | None
    q_value: float | None
    """Benjamini and Hochberg's false discovery rate of the unadjusted test."""

    @property
    def result(self) -> Result:
        return self.adjusted or self.unadjusted


@dataclass(frozen=True)
class Interaction:
    added: tuple[str, ...]
    by: str
    name: str
    p_value: float


@dataclass(frozen=True, kw_only=True)
class Associations:
    measure: str
    regression: str
    classes: tuple[str, ...]
    """The class that the others are compared with, and then those; or ordered ones, rising."""
    compared: tuple[str | None, ...]
    """The class that each of a term's estimates is for, or just None."""
    n_rows: int
    n_events: int
    n_terms: int
    n_columns: int
    """More than ``columns`` holds, if a score test of each picked the strongest."""
    n_discoveries: int | None
    """The columns whose false discovery rate is below 5%."""
    adjustment: Adjustment
    adjusted_for: tuple[str, ...]
    too_rare: tuple[str, ...]
    """The columns that are left out, since their terms would describe only a few rows."""
    imputations: int
    n_incomplete: int
    """The rows with a gap that was imputed."""
    n_groups: int | None
    has_centres: bool
    """Whether each group has a term in every regression. If not, groups make errors robust."""
    columns: tuple[Column, ...]
    interactions: tuple[Interaction, ...]

    def as_plain_data(self) -> dict[str, Any]:
        """Return it for ``evaluation.json``. A term's estimate is the adjusted one, if any is."""
        tests = [
            {
                "column": column.name,
                "p_value": column.result.p_value,
                "unadjusted_p_value": column.unadjusted.p_value,
                "q_value": column.q_value,
                "straightness_p_value": column.result.straightness,
                "proportionality_p_value": column.result.proportionality,
            }
            for column in self.columns
        ]
        return {name: value for name, value in vars(self).items() if name != "compared"} | {
            "terms": [term for column in self.columns for term in self._terms(column)],
            "columns": list(map(_given, tests)),
            "interactions": list(map(asdict, self.interactions)),
        }

    def _terms(self, column: Column) -> list[dict[str, Any]]:
        reference, *levels = column.levels or (None, None)
        per = column.step.size if column.step else None
        names = [(level, label) for level in levels for label in self.compared]
        both = zip(names, column.result.estimates, column.unadjusted.estimates, strict=True)
        return [
            _given(
                {"column": column.name, "level": level, "reference": reference, "per": per}
                | {"class": label, **asdict(found), "is_adjusted": column.adjusted is not None}
                | {"is_penalised": column.result.is_penalised}
                | {f"unadjusted_{k}": v for k, v in (asdict(alone) if alone else {}).items()}
            )
            for (level, label), found, alone in both
            if found
        ]


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
