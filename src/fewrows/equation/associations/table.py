"""Which regressions the table of associations needs, and what each says of its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from fewrows.core.arrays import Floats, Ints, Labels
from fewrows.equation.associations import checks
from fewrows.equation.associations.added import EVENTS_PER_TERM, added_test, allow_for_groups
from fewrows.equation.associations.fitting import Fit, fit_regression, pool
from fewrows.equation.associations.imputation import impute
from fewrows.equation.associations.predictors import Predictor, terms_of
from fewrows.equation.associations.record import (
    Adjustment,
    Associations,
    Column,
    Estimate,
    Interaction,
    Result,
)
from fewrows.equation.associations.regressions import (
    Firth,
    Linear,
    Logistic,
    Regression,
    regression_of,
)
from fewrows.equation.associations.screening import screen
from fewrows.outcomes.protocol import Outcome, Targets
from fewrows.table.columns.model import TypedTable, type_table
from fewrows.table.columns.sharing import shareable

_ROWS_PER_TERM = 3  # For a number, whose intervals are exact however few the rows.
_EVENTS_WITH_FIRTH = 2  # For each term. His penalty removes the bias that so few would give.
_MAX_PARAMETERS = 200
_MAX_FITTED, _N_STRONGEST = 100, 30  # Of more columns, only the strongest are fitted.
_COLUMNS_FOR_A_RATE = 10
_N_CHECKED = 3  # Imputed tables, of whose checks the median p-value is given.
_MANY_COLUMNS = 30  # With more, only one table is checked, to save time.


def find_associations(
    outcome: Outcome,
    y: Targets,
    X: Any,
    groups: Labels | None = None,
    *,
    references: Mapping[str, str] | None = None,
    keep: Sequence[str] = (),
    chooses_columns: bool = False,
    added: Sequence[str] = (),
    by: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Associations | None:
    """Return the associations of a raw table's columns with encoded targets, if any can be had.

    Each column is adjusted for all the others, or only for ``keep`` if the events are too few or
    the study ``chooses_columns``.
    """
    table, regression = type_table(X)[0], regression_of(outcome, y)
    table = shareable(table, [j for j, n in enumerate(table.schema.names) if n in (*keep, *added)])
    analysis = _Analysis(regression, *allow_for_groups(outcome, y, groups), seed)
    names, used, references = table.schema.names, table.schema.used, references or {}
    shown, screened = _shown(table, analysis, {*keep, *added, *references})
    predictors = [Predictor.of(table, j, references.get(names[j])) for j in shown]
    predictors = [predictor for predictor in predictors if len(predictor.contrasts)]
    full = [p for p in predictors if p.can_be_imputed]
    n_terms = sum(p.X.shape[1] for p in full) if screened is None else table.n_terms
    has_room = screened is None and analysis.has_room_for(n_terms)
    adjustment: Adjustment = "all" if has_room else "few events"
    adjustment = "chosen columns" if chooses_columns else adjustment
    covariates = full if adjustment == "all" else [p for p in full if p.name in keep]
    adjusted, imputations, n_incomplete = analysis.adjusted(full, covariates)
    alone = {p.name: analysis.unadjusted(p, p.name not in adjusted) for p in predictors}
    if screened is not None:
        alone = {name: replace(own, p_value=screened[name]) for name, own in alone.items()}
    p_values = {name: own.p_value for name, own in alone.items()}
    rates = {} if adjustment == "all" else _false_discovery_rates(screened or p_values)
    if not any(any(own.estimates) for own in (alone | adjusted).values()):
        return None
    tests = {n: added_test(outcome, y, X, added, groups, v) for n, v in (by or {}).items() if added}
    return Associations(
        measure=regression.measure,
        regression=regression.name,
        classes=regression.labels,
        compared=regression.labels[1:] if regression.n_slopes > 1 else (None,),
        n_rows=len(y),
        n_events=int(regression.n_events),
        n_terms=n_terms,
        n_columns=len(predictors if screened is None else used),
        n_discoveries=sum(rate < 0.05 for rate in rates.values()) if rates else None,
        adjustment=adjustment,
        adjusted_for=tuple(p.name for p in covariates if adjusted),
        too_rare=tuple(names[j] for j in table.schema.columns_of("too rare")),
        imputations=imputations,
        n_incomplete=n_incomplete,
        n_groups=None if groups is None else len(set(groups)),
        has_centres=bool(analysis.centres.size),
        columns=tuple(
            Column(
                p.name,
                table.schema.codebook.title(p.name),
                int(p.recorded.sum()),
                p.levels,
                p.step,
                alone[p.name],
                adjusted.get(p.name),
                rates.get(p.name),
            )
            for p in predictors
        ),
        interactions=tuple(
            Interaction(tuple(added), n, test.name, test.p_value)
            for n, test in tests.items()
            if test
        ),
    )


def _shown(
    table: TypedTable, analysis: "_Analysis", named: set[str]
) -> tuple[list[int], dict[str, float] | None]:
    """Return the columns to fit and, if those are only some, every column's p-value."""
    names, used = table.schema.names, table.schema.used
    if len(used) <= _MAX_FITTED or analysis.has_room_for(table.n_terms):
        return used, None
    p_values = screen(table, analysis.regression, analysis.centres, analysis.clusters)
    ranked = sorted(used, key=p_values.__getitem__)
    shown = [j for rank, j in enumerate(ranked) if rank < _N_STRONGEST or names[j] in named]
    return shown, {names[j]: float(p_values[j]) for j in used}


def _false_discovery_rates(p_values: Mapping[str, float | None]) -> dict[str, float]:
    tested = {name: p for name, p in p_values.items() if p is not None}
    if len(tested) < _COLUMNS_FOR_A_RATE:
        return {}
    rates = scipy.stats.false_discovery_control(list(tested.values()))
    return dict(zip(tested, rates.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class _Analysis:
    """The outcome and its groups, to which any set of predictors can be fitted."""

    regression: Regression
    centres: Floats
    clusters: Ints | None
    seed: int

    def has_room_for(self, n_terms: int) -> bool:
        each = _ROWS_PER_TERM if isinstance(self.regression, Linear) else EVENTS_PER_TERM
        if self.regression.name == "logistic" and self.clusters is None:
            each = _EVENTS_WITH_FIRTH
        most = min(self.regression.n_events / each, _MAX_PARAMETERS / self.regression.n_slopes)
        return n_terms + self.centres.shape[1] <= most

    def unadjusted(self, predictor: Predictor, is_checked: bool) -> Result:
        """Fit to the rows in which the column is recorded."""
        rows, clusters = predictor.recorded, self.clusters
        clusters = None if clusters is None else np.unique(clusters[rows], return_inverse=True)[1]
        own = _Analysis(self.regression.take(rows), self.centres[rows], clusters, self.seed)
        n_parameters = (own.centres.shape[1] + predictor.X.shape[1] + 1) * own.regression.n_slopes
        is_one_group = clusters is not None and not clusters.any()
        is_too_large = n_parameters >= min(rows.sum(), _MAX_PARAMETERS)
        if is_one_group or is_too_large or not own.regression.n_events:
            return Result((None,) * len(predictor.contrasts) * own.regression.n_slopes, None)
        return own._results([predictor], [predictor.X[rows]], is_checked)[predictor.name]

    def adjusted(
        self, predictors: list[Predictor], covariates: list[Predictor]
    ) -> tuple[dict[str, Result], int, int]:
        """Return each predictor's result, the number of imputations, and the rows with a gap."""
        n_terms = sum(p.X.shape[1] for p in covariates)
        if len(predictors) < 2 or not covariates or not self.has_room_for(n_terms):
            return {}, 0, 0
        results: dict[str, Result] = {}
        others = [p for p in predictors if p not in covariates]
        counts, incomplete = [0], np.zeros(len(self.centres), bool)
        for extra in [[], *([p] for p in others if self.has_room_for(n_terms + p.X.shape[1]))]:
            model = covariates + extra
            tables = impute(model, self.centres, self.regression, self.seed)
            results = self._results(model, tables, is_checked=True) | results
            counts.append(len(tables) if len(tables) > 1 else 0)
            incomplete |= ~np.all([p.recorded for p in model], axis=0)
        return results, max(counts), int(incomplete.sum())

    def _results(
        self, predictors: list[Predictor], tables: list[Floats], is_checked: bool
    ) -> dict[str, Result]:
        columns = [terms + self.centres.shape[1] for terms in terms_of(predictors)]
        printed = [t[: len(p.contrasts)] for p, t in zip(predictors, columns, strict=True)]
        fits = self._fits(self.regression, tables)
        checked = np.full((2, len(predictors)), np.nan)
        if is_checked:
            some = fits[: 1 if len(predictors) > _MANY_COLUMNS else _N_CHECKED]
            checked = np.median([checks.p_values(fit, printed) for fit in some], axis=0)
        shown = np.concatenate(printed)
        separates = not all(fit.estimates(shown[fit.kept[shown]]).all() for fit in fits)
        needed = EVENTS_PER_TERM * fits[0].X.shape[1]
        is_sparse = len(predictors) > 1 and int(self.regression.n_events) < needed
        if firth := isinstance(own := self.regression, Logistic) and (separates or is_sparse):
            fits = self._fits(Firth(own.y, own.name, own.measure, own.labels), tables)
        return {
            p.name: Result(*self._estimates(fits, p, terms), firth, *map(_finite, tests))
            for p, terms, tests in zip(predictors, printed, checked.T, strict=True)
        }

    def _fits(self, regression: Regression, tables: list[Floats]) -> list[Fit]:
        fits: list[Fit] = []
        for table in tables:
            X, near = np.hstack([self.centres, table]), fits[-1] if fits else None
            fits.append(fit_regression(regression, X, self.clusters, near))
        return fits

    def _estimates(
        self, fits: list[Fit], predictor: Predictor, terms: Ints
    ) -> tuple[tuple[Estimate | None, ...], float | None]:
        """Return the estimates of the terms' slopes, and their joint p-value."""
        positions = np.array([fit.slopes_of(terms) for fit in fits])
        is_known = np.all([fit.estimates(terms) for fit in fits], axis=0)
        contrasts = np.repeat(predictor.contrasts, self.regression.n_slopes)
        estimates: list[Estimate | None] = [None] * len(contrasts)
        for k in np.flatnonzero(is_known):
            (slope,), (margin,), p_value = pool(fits, positions[:, [k]])
            ends = self.regression.reported(contrasts[k] * (slope + margin * np.array([0, -1, 1])))
            if np.isfinite([*ends, p_value]).all():
                estimates[k] = Estimate(*np.append(ends, p_value).tolist())
        return tuple(estimates), _finite(pool(fits, positions).p_value) if all(estimates) else None


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
