"""The table of associations in words and as a forest plot, for the page and the Word file."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.core.wording import counted, some
from fewrows.equation.associations.record import Associations, Column, Estimate, Result
from fewrows.report.charts.chart import Axis, Chart, named_rows, padded, plain_tick
from fewrows.report.charts.marks import BLUE, GREY, Mark, Points, reference, segments
from fewrows.report.wording import listed, p_value, upper_first

MAX_PLOTTED, MAX_ON_A_PAGE = 40, 20
_LEVEL = 0.05
_ESTIMATION = (
    "Report these estimates, and not the equation's, which are shrunk towards no effect in order "
    "to predict. They describe associations in this sample, not causes."
)


class Line(NamedTuple):
    """A row of the table. A column of several terms has a heading, and then a line for each."""

    label: str
    is_level: bool
    n_rows: int
    cells: list[str]
    """Under `headings`, from the third on."""


def headings(table: Associations) -> list[str]:
    kinds = ["Unadjusted", "Adjusted"] if table.adjusted_for else ["Unadjusted"]
    pairs = [text for kind in kinds for text in (f"{kind} {table.measure} (95% CI)", "p")]
    return ["Predictor", "n", *pairs, *([] if table.n_discoveries is None else ["FDR"])]


def lines(table: Associations) -> Iterator[Line]:
    for column in table.columns:
        results = [column.unadjusted, column.adjusted][: 2 if table.adjusted_for else 1]
        rate = [] if table.n_discoveries is None else [p_text(column.q_value)]
        terms = list(_terms(table, column))
        if len(terms) == 1:
            yield Line(
                _label(column, terms[0][0]), False, column.n_rows, _cells(table, results, 0) + rate
            )
            continue
        joint = [r.p_value if r else None for r in results]
        tests = [text for p in joint for text in ("", p_text(p))]
        yield Line(column.title, False, column.n_rows, tests + rate)
        blank = [""] * len(rate)
        for level, count in list(column.levels.items())[:1]:
            yield Line(level, True, count, ["reference", ""] * len(results) + blank)
        for at, (name, count) in enumerate(terms):
            yield Line(name, True, count, _cells(table, results, at) + blank)


def _terms(table: Associations, column: Column) -> Iterator[tuple[str, int]]:
    step, levels = column.step, list(column.levels.items())
    for name, count in [(f"per {step.text}", column.n_rows)] if step else levels[1:]:
        for label in table.compared:
            yield name if label is None else f"{name}, for {label}", count


def _label(column: Column, term: str) -> str:
    if column.levels:
        return f"{column.title}: {term} (against {next(iter(column.levels))})"
    return f"{column.title}, {term}"


def _cells(table: Associations, results: list[Result | None], at: int) -> list[str]:
    cells = []
    for result in results:
        if result and (found := result.estimates[at]):
            mark = "*" if result.is_penalised else ""
            cells += [_with_interval(table, found) + mark, p_text(found.p_value)]
        else:
            cells += ["not estimable" if result else "–", ""]
    return cells


def _with_interval(table: Associations, found: Estimate) -> str:
    """Give all three the same decimals: two for a ratio, unless its interval is too narrow."""
    values, is_ratio = (found.estimate, found.low, found.high), table.measure != "difference"
    needed = -int(np.floor(np.log10(max((found.high - found.low) / 2, 1e-12))))
    places = max(2, needed) if is_ratio else max(0, needed + 1)
    texts = [f"{value:,.{places}f}".replace("-", "−") for value in values]
    if is_ratio:
        texts = [f"<{text[:-1]}1" if not text.strip("0.") else text for text in texts]
        texts = [">10,000" if v > 1e4 else text for v, text in zip(values, texts, strict=True)]
    return "{} ({} to {})".format(*texts)


def p_text(p: float | None) -> str:
    return "" if p is None else p_value(p).removeprefix("p ").removeprefix("= ").replace(" ", "")


def meaning(table: Associations) -> str:
    """Say what the estimates are of, and how they differ from the equation's."""
    classes = [f"“{label}”" for label in table.classes]
    if table.measure == "difference":
        first = "Each estimate is a difference in the mean outcome."
    elif table.regression == "proportional-odds":
        first = f"An odds ratio above 1 favours a higher class, from {classes[0]} to {classes[-1]}."
    elif classes:
        which = classes[1] if len(classes) == 2 else "the class named"
        first = f"An odds ratio above 1 means higher odds of {which}, against {classes[0]}."
    else:
        risk = "hazard" if table.regression == "Cox" else "cumulative incidence"
        first = f"A {table.measure} above 1 means a higher {risk} of the event."
    return f"{first} {_ESTIMATION}"


def methods(table: Associations, noun: str) -> str:
    """Describe the analysis in the past tense, for the table's legend and the paper's methods."""
    return " ".join(_methods(table, noun))


def _methods(table: Associations, noun: str) -> Iterator[str]:
    yield (
        f"{upper_first(table.measure)}s were estimated by {table.regression} regression, with "
        f"Wald intervals and tests. Unadjusted estimates used the {noun}s with a recorded value."
    )
    yield _adjustment(table, noun)
    if table.too_rare:
        yield f"Predictors that vary in under five cases were left out ({some(table.too_rare)})."
    if table.imputations:
        yield (
            f"For the adjusted estimates, missing values in {counted(table.n_incomplete, noun)} "
            f"were imputed {table.imputations} times by chained equations with predictive mean "
            "matching, which included the outcome, and the results were pooled by Rubin's rules."
        )
    if table.has_centres:
        yield f"Every regression had a term for each of the {table.n_groups} centres."
    elif table.n_groups:
        yield f"Standard errors were robust to clustering within the {table.n_groups:,} groups."
    if any(r.is_penalised for column in table.columns for r in (column.unadjusted, column.result)):
        yield "Firth's penalty (*) was used for separated classes, or under five events per term."
    if table.n_columns > len(table.columns):
        yield (
            f"All {table.n_columns:,} predictors were given a score test, and the strongest are "
            "listed, so their estimates are exaggerated."
        )
    if table.n_discoveries is not None:
        yield (
            "The false discovery rate (FDR; Benjamini and Hochberg, 1995) of the unadjusted test "
            f"was below 5% for {table.n_discoveries:,} of {counted(table.n_columns, 'predictor')}."
        )


def _adjustment(table: Associations, noun: str) -> str:
    if table.adjustment == "all":
        left = [column.title for column in table.columns if column.adjusted is None]
        if not table.adjusted_for:
            return "There was no other predictor to adjust for."
        but = f" except {listed(left)}, of which too few values were recorded" if left else ""
        return f"Each predictor was adjusted for all the others{but}."
    rarest = f"{noun}s of the rarest class" if table.classes else "events"
    outside = f"{noun}s outside the commonest class"
    events = {"linear": f"{noun}s", "proportional-odds": outside}.get(table.regression, rarest)
    why = {
        "chosen columns": "intervals would not hold for predictors that the data chose",
        "few events": f"{table.n_terms:,} terms were too many for {table.n_events:,} {events}",
    }[table.adjustment]
    if not table.adjusted_for:
        return f"The estimates were not adjusted, since {why}."
    kept = listed(column.title for column in table.columns if column.name in table.adjusted_for)
    return f"Each predictor was adjusted only for {kept}, since {why}."


def results(table: Associations) -> Iterator[str]:
    """Name the terms that are significant, and then the `findings`."""
    clear = [
        f"{label}, {_with_interval(table, found)}"
        for label, found, is_adjusted in _estimated(table)
        if found.p_value < _LEVEL and is_adjusted == bool(table.adjusted_for)
    ]
    kind = "adjusted" if table.adjusted_for else "unadjusted"
    if clear:
        shown = "; ".join(clear[:8]) + (f"; and {len(clear) - 8:,} more" if clear[8:] else "")
        which = "Of those listed, the" if table.n_columns > len(table.columns) else "The"
        yield f"{which} {kind} {table.measure}s with p < 0.05 were: {shown}."
    else:
        yield f"No {kind} {table.measure} had p < 0.05."
    yield from findings(table)


def findings(table: Associations) -> Iterator[str]:
    """Say which assumptions fail, and what the tests of interaction found."""
    yield from _check(
        table,
        lambda result: result.straightness,
        "a straight-line relation (restricted cubic splines)",
        "One estimate is then an average over the range.",
    )
    is_odds = table.regression == "proportional-odds"
    yield from _check(
        table,
        lambda result: result.proportionality,
        "proportional odds (Brant's test)"
        if is_odds
        else "proportional hazards (Schoenfeld residuals)",
        f"One ratio is then an average over {'the cuts between classes' if is_odds else 'time'}.",
    )
    for test in table.interactions:
        yield (
            f"There was {'' if test.p_value < _LEVEL else 'no clear '}evidence that the "
            f"association of {listed(test.added)} differs by {test.by} ({test.name}, "
            f"{p_value(test.p_value)} for interaction)."
        )


def _check(
    table: Associations, p_of: Callable[[Result], float | None], assumption: str, meaning: str
) -> Iterator[str]:
    """A column fails only if it would with Bonferroni's correction, since many are tested."""
    tested = [(p, c.title) for c in table.columns if (p := p_of(c.result)) is not None]
    doubtful = {f"{title} ({p_value(p)})": p for p, title in sorted(tested) if p < _LEVEL}
    failed = [text for text, p in doubtful.items() if p * len(tested) < _LEVEL]
    if failed:
        yield f"The assumption of {assumption} failed for {some(failed, shown=8)}. {meaning}"
    elif tested:
        yield f"No clear departure from {assumption} was found in {counted(len(tested), 'test')}."
    if weaker := [text for text in doubtful if text not in failed]:
        yield f"Weaker signs, which may be chance, were seen for {some(weaker, shown=8)}."


def _estimated(table: Associations) -> list[tuple[str, Estimate, bool]]:
    """Return each term's label and estimate, and whether that is adjusted."""
    return [
        (_label(column, name), found, column.adjusted is not None)
        for column in table.columns
        for (name, _), found in zip(_terms(table, column), column.result.estimates, strict=True)
        if found
    ]


def forest_plot(table: Associations) -> Chart:
    """Draw the first terms' intervals, adjusted where they can be, with ratios on a log scale."""
    names, estimates, flags = zip(*_estimated(table)[:MAX_PLOTTED], strict=True)
    values, is_adjusted = (
        np.array([(e.estimate, e.low, e.high) for e in estimates]),
        np.array(flags),
    )
    if table.measure == "difference":
        axis = Axis("Difference in the mean", limits=padded(np.append(values, 0.0)))
    else:
        values = np.log(np.clip(values, 1e-3, 1e3))
        axis = _ratio_axis(upper_first(table.measure), padded(np.append(values, [-0.7, 0.7])))

    def draw(heights: Floats) -> list[Mark]:
        marks: list[Mark] = [reference([0, 0], [0.5, heights[-1] + 0.9])]
        for rows, colour, label in (
            (is_adjusted, BLUE, "adjusted"),
            (~is_adjusted, GREY, "unadjusted"),
        ):
            if rows.any():
                (estimate, low, high), at = values[rows].T, heights[rows]
                marks.append(segments(low, at, high, at, colour))
                marks.append(Points(estimate, at, marker="s", colour=colour, label=label))
        return marks

    return named_rows(names, axis, draw)


def _ratio_axis(title: str, limits: tuple[float, float]) -> Axis:
    digits = (1, 2, 5) if limits[1] - limits[0] < np.log(300) else (1,)
    ratios = [digit * 10.0**power for power in range(-3, 4) for digit in digits]
    ticks = {np.log(r): plain_tick(r) for r in ratios if limits[0] <= np.log(r) <= limits[1]}
    return Axis(title, limits=limits, names=ticks)
