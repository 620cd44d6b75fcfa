"""The equation as the report prints it, for ``templates/equation.html``."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from fewrows.core.description import describe_model
from fewrows.core.wording import counted
from fewrows.evaluation.result import FoldEquations
from fewrows.report.equation_lines import (
    Line,
    LinePrinter,
    example_values,
    figure,
    fold_coefficients,
)
from fewrows.report.equation_subject import Subject, subject_of
from fewrows.report.wording import percent

_LONG = 45  # Lines, beyond which a table is folded away.
_MAX_WORKED = 200
_ROUNDING = 0.005
"""The most that rounding may move a score: in log-odds, or in typical errors of a number."""
_FORMULAS = {
    "two": "1 / (1 + exp(−score))",
    "ordered": "1 / (1 + exp(−(intercept + score)))",
    "several": "exp(its score) / the sum of exp(score) over all classes",
    "time": "1 − S₀(t) ^ exp(score)",
}


class Score(NamedTuple):
    """One linear predictor. Several classes have one each, but for the first."""

    label: str | None
    lines: list[Line]
    total: str


def describe_equation(
    equation: Any,
    folds: FoldEquations | None = None,
    *,
    target: str | None = None,
    positive: Any = None,
    horizon: float | None = None,
) -> "PrintedEquation":
    """Return what is printed of a fitted equation, with its spread over the folds if given."""
    return PrintedEquation(equation, folds, subject_of(equation, target, positive, horizon))


@dataclass(frozen=True, eq=False)
class PrintedEquation:
    model: Any
    folds: FoldEquations | None
    subject: Subject

    @cached_property
    def terms(self) -> pd.DataFrame:
        """``equation_`` for the positive class, with each term's value in the worked example."""
        terms = self._for_positive(self.model.equation_)
        return terms.assign(example=example_values(terms))

    @property
    def formula(self) -> str:
        return _FORMULAS.get(self.subject.form, "")

    @property
    def ratio(self) -> str:
        return {"number": "", "time": "Hazard ratio"}.get(self.subject.form, "Odds ratio")

    @property
    def has_levels(self) -> bool:
        return bool((self.terms["kind"] == "reference").any())

    @property
    def is_long(self) -> bool:
        return len(self.scores[0].lines) > _LONG

    @property
    def n_folds(self) -> int:
        return 0 if self.folds is None else len(self.folds.terms)

    @property
    def bounds(self) -> str:
        """Complete the sentence about a number with the values that it cannot pass."""
        ends = self.terms.iloc[-1]
        sides = {"less than": ends["lowest"], "more than": ends["highest"]}
        words = [f"{side} {figure(end, 10)}" for side, end in sides.items() if np.isfinite(end)]
        return f", but never {' or '.join(words)}" if words else ""

    @cached_property
    def scores(self) -> list[Score]:
        printer = LinePrinter(self._digits, self._spreads, self._chosen())
        scores = []
        for label, terms in self._blocks:
            lines = printer.lines(terms)
            if len(lines) > _MAX_WORKED:
                lines = [line._replace(product="") for line in lines]
            scores.append(Score(label, lines, figure(_total(terms), self._digits)))
        return scores

    @property
    def intercepts(self) -> list[tuple[str, str]]:
        """Those of ordered classes."""
        return [(label, figure(value, self._digits)) for label, value in self._cuts]

    @property
    def baseline(self) -> list[tuple[str, str]]:
        """The baseline survival at the horizon, and then at each time that the model keeps."""
        if self.subject.form != "time":
            return []
        times = np.r_[self.subject.horizon, self.model.model_.link.times]
        survival = self.model.model_.link.survival(np.zeros(1), times)[0]
        return [(figure(t, 6), figure(s, 5)) for t, s in zip(times, survival, strict=True)]

    @property
    def worked(self) -> list[tuple[str | None, str]]:
        """The last step of the worked example: for each class, or once."""
        totals, subject = np.array([_total(terms) for _, terms in self._blocks]), self.subject
        link = self.model.model_.link
        if subject.form == "number":
            return [(None, f"Expected value: {figure(link(totals[None])[0], self._digits)}")]
        if subject.form == "time":
            risk = 1 - link.survival(totals, np.array([subject.horizon]))[0, 0]
            (time, survival), score = self.baseline[0], self.scores[0].total
            return [(None, f"Risk by {time}: 1 − {survival} ^ exp({score}) = {percent(risk, 1)}")]
        if subject.form == "several":
            totals = np.r_[0.0, totals][: len(subject.labels)]
            whole = figure(np.exp(totals).sum())
            return [
                (label, f"exp({figure(total)}) / {whole} = {percent(share, 1)}")
                for label, total, share in zip(subject.labels, totals, softmax(totals), strict=True)
            ]
        return [
            (
                label,
                f"1 / (1 + exp({figure(-cut - totals[0])})) = {percent(expit(cut + totals[0]), 1)}",
            )
            for label, cut in self._cuts or [(subject.labels[subject.positive or 0], 0.0)]
        ]

    @property
    def sentence(self) -> str:
        """What a methods paragraph says of the equation."""
        description = describe_model(self.model)
        first = (
            f"The published equation is a {description.summary}, on "
            f"{counted(len(self.model.columns_), 'predictor')}; missing numbers were replaced by "
            "the training median, and extreme ones held at stated limits."
        )
        return " ".join([first, *description.remarks])

    def as_plain_data(self) -> dict[str, Any]:
        """Return the equation for ``evaluation.json``, with only the keys that apply."""
        rows = []
        for term in self.terms.drop(columns="example").to_dict("records"):
            found = self._spreads.get((term.get("class"), term["term"]))
            if found and term["kind"] != "intercept":
                term |= {"fold_low": min(found), "fold_high": max(found)}
            rows.append({key: value for key, value in term.items() if _is_given(value)})
        return {"columns": self.model.columns_, "penalty": self.model.model_.penalty, "terms": rows}

    def _for_positive(self, terms: pd.DataFrame) -> pd.DataFrame:
        if self.subject.form != "two" or self.subject.positive == 1:
            return terms
        first = self.model._ranked_classes().tolist()[0]
        turned = {"coefficient": -terms["coefficient"], "odds_ratio": 1 / terms["odds_ratio"]}
        return terms.assign(**turned, **{"class": first})

    @cached_property
    def _blocks(self) -> list[tuple[str | None, pd.DataFrame]]:
        terms = self.terms[self.terms["coefficient"].notna()]
        if self.subject.form == "several":
            return [(str(label), block) for label, block in terms.groupby("class", sort=False)]
        return [(None, terms[terms["kind"] != "intercept"] if self._cuts else terms)]

    @cached_property
    def _cuts(self) -> list[tuple[str, float]]:
        if self.subject.form != "ordered":
            return []
        intercepts = self.terms["coefficient"][self.terms["kind"] == "intercept"]
        return list(zip(self.subject.labels[1:], intercepts, strict=True))

    @cached_property
    def _spreads(self) -> dict[tuple[Any, str], list[float]]:
        folds = [] if self.folds is None else self.folds.terms
        return fold_coefficients(self.terms, [self._for_positive(terms) for terms in folds])

    def _chosen(self) -> dict[str, str]:
        if self.folds is None or self.model.max_columns is None:
            return {}
        counts = Counter(str(name) for names in self.folds.columns for name in names)
        return {
            name: f"Chosen in {counts[name]} of {counted(self.n_folds, 'fold')}."
            for name in self.model.columns_
        }

    @cached_property
    def _digits(self) -> int:
        """Return how many digits the coefficients need: dates and spectra need more than four."""
        terms = self.terms[self.terms["coefficient"].notna()]
        sizes = terms[["lowest", "highest"]].abs().max(axis=1).fillna(1.0).to_numpy()
        coefficients, allowed = terms["coefficient"].to_numpy(), _ROUNDING
        if intervals := self.model.stages_[-1].intervals:
            average = self.model.model_.means[None]
            allowed *= intervals.scale(average, self.model.model_(average))[0]
        for digits in range(4, 15):
            rounded = [float(f"{value:.{digits}g}") for value in coefficients]
            if np.abs(rounded - coefficients) @ sizes <= allowed:
                break
        return digits


def _total(terms: pd.DataFrame) -> float:
    return float(terms["coefficient"] @ terms["example"])


def _is_given(value: Any) -> bool:
    return bool(np.isfinite(value)) if isinstance(value, float) else value is not None
