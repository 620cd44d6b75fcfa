"""The whole cross-validation: deal the folds, hand out the fits, and put the findings together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from fewrows.core.arrays import Floats
from fewrows.core.parameters import check_count, check_flag
from fewrows.core.validation import draw_seeds
from fewrows.evaluation.effects import join_effects
from fewrows.evaluation.findings import score_predictions
from fewrows.evaluation.fold_notes import plan_notes
from fewrows.evaluation.fold_work import FoldFindings, FoldWork
from fewrows.evaluation.folds import FoldPlan, plan_folds
from fewrows.evaluation.given_splits import plan_from
from fewrows.evaluation.importance import affordable_columns, join_importance
from fewrows.evaluation.learning_curve import curve_tasks, join_trials
from fewrows.evaluation.permutation import permutation_tasks, permutation_test
from fewrows.evaluation.result import FoldEquations, Result
from fewrows.evaluation.routing import parts_without_groups
from fewrows.evaluation.rows import Rows
from fewrows.evaluation.scoring import Scores, instability, stack_summaries
from fewrows.evaluation.signal import signal_test
from fewrows.evaluation.training import Trainer
from fewrows.evaluation.workers import Progress, run_tasks
from fewrows.table.columns.encoding import fit_encoding
from fewrows.table.columns.model import TypedTable
from fewrows.table.frames import Table, column_names

PROBE_ROWS = 100


class Contender(NamedTuple):
    """An estimator to compare with, and its own columns of the same rows."""

    estimator: Any
    X: Table


@dataclass(frozen=True, kw_only=True)
class Procedure:
    """How to cross-validate; see `fewrows.evaluate`."""

    n_splits: int | None = None
    n_repeats: int
    cv: Any = None
    random_state: Any
    n_jobs: int | None
    importance: bool = True
    n_permutations: int
    learning_curve: bool
    progress: Progress | None

    def __post_init__(self) -> None:
        if self.n_splits is not None:
            check_count("n_splits", self.n_splits, least=2)
        check_count("n_repeats", self.n_repeats)
        check_count("n_permutations", self.n_permutations, least=0)
        check_flag("importance", self.importance)
        check_flag("learning_curve", self.learning_curve)

    def run(
        self,
        estimator: Any,
        rows: Rows,
        table: TypedTable,
        rivals: Mapping[str, Contender],
        equation: str | None,
    ) -> Result:
        """Repeat every fit in each fold. ``equation`` is as in `FoldWork`."""
        state = self.random_state
        seed = int(state) if isinstance(state, Integral) else draw_seeds(state, 1)[0]
        fold_seed, fit_seed, shuffle_seed, curve_seed, probe_seed = draw_seeds(seed, 5)
        plan = self._plan(rows, fold_seed)
        trainer = Trainer(estimator, rows.X, plan, fit_seed)
        work = FoldWork(
            trainer,
            {name: Trainer(*rival, plan, fit_seed) for name, rival in rivals.items()},
            equation,
            table,
            np.random.default_rng(probe_seed).permutation(len(plan.y))[:PROBE_ROWS],
            self.importance,
        )
        batches = [
            work.tasks(),
            permutation_tasks(trainer, self.n_permutations, shuffle_seed),
            curve_tasks(trainer, curve_seed) if self.learning_curve else [],
        ]
        found, shuffled, trials = run_tasks(batches, self.n_jobs, self.progress)

        plan = replace(plan, instability=instability([f.of_probe_rows for f in found], plan))
        result = _join_folds(found, work, rows, plan)
        encoded = fit_encoding(*table)(table.values)
        null = result.baselines[plan.outcome.baseline_names[0]].summary.estimate
        # Of each category's indicators, one is the reference.
        n_terms = encoded.shape[1] - sum(table.categories) if len(table.schema.used) else 0
        notes = [*plan_notes(plan, self.n_splits, self.n_repeats), *_notes(work, found)]
        if any(trial.predictions is None for trial in trials):
            notes.append(
                "The learning curve leaves out sizes at which the model could not be fitted."
            )
        return replace(
            result,
            sample_size=plan.outcome.sample_size(plan.y, n_terms, result.summary.estimate, null),
            signal_test=signal_test(result.held_out, plan, encoded, shuffle_seed),
            permutation_test=permutation_test(result.held_out, shuffled, plan)
            if shuffled
            else None,
            learning_curve=join_trials(trials, result.held_out, plan.within_centres)
            if trials
            else None,
            has_own_splits=self.cv is not None,
            notes=tuple(notes),
            random_state=seed,
        )

    def _plan(self, rows: Rows, seed: int) -> FoldPlan:
        if self.cv is not None:
            return plan_from(self.cv, rows)
        return plan_folds(rows.outcome, rows.y, rows.groups, self.n_splits, self.n_repeats, seed)


def _join_folds(found: list[FoldFindings], work: FoldWork, rows: Rows, plan: FoldPlan) -> Result:
    outcome = rows.outcome
    result = score_predictions(
        clone(work.trainer.estimator),
        rows,
        plan,
        plan.gather([fold.predictions for fold in found]),
        baselines=_gather_by_name([fold.baselines for fold in found], plan),
        members=_gather_by_name([fold.members for fold in found], plan),
        instabilities={
            name: instability([fold.rivals_of_probe_rows[name] for fold in found], plan)
            for name in work.rivals
        },
    )
    importance, effects, names = None, {}, column_names(rows.X)
    if losses := [fold.shuffle_losses for fold in found if fold.shuffle_losses is not None]:
        importance = join_importance(losses, plan.within_centres)
        by_fold, ranked = [fold.effects for fold in found], importance.index.tolist()
        effects = join_effects(by_fold, work.table, work.probe_rows, ranked)
        importance.index = pd.Index([names[j] for j in ranked], name="column", tupleize_cols=False)
    probed = np.array([fold.of_probe_rows for fold in found])[..., list(outcome.explained.values())]
    return replace(
        result,
        importance=importance,
        effects={names[j]: effect for j, effect in effects.items()},
        instability=probed[:, np.arange(probed.shape[1]), probed.mean(axis=0).argmax(axis=1)],
        equations=_join_equations(found, work, plan),
    )


def _gather_by_name(by_fold: Sequence[dict[str, Floats]], plan: FoldPlan) -> dict[str, Floats]:
    shared = [name for name in by_fold[0] if all(name in fold for fold in by_fold)]
    return {name: plan.gather([fold[name] for fold in by_fold]) for name in shared}


def _join_equations(found: list[FoldFindings], work: FoldWork, plan: FoldPlan) -> FoldEquations:
    equations = [fold.equation for fold in found]
    stages = zip(*(equation.by_size for equation in equations), strict=True)
    by_size = {
        size: Scores.of(plan.gather(by_fold), plan.within_centres)
        for size, by_fold in enumerate(stages, 1)
    }
    return FoldEquations(
        clone((work.trainer if work.equation is None else work.rivals[work.equation]).estimator),
        work.equation,
        [equation.columns for equation in equations],
        stack_summaries(by_size, "n_columns") if by_size else None,
    )


def _notes(work: FoldWork, found: list[FoldFindings]) -> Iterator[str]:
    estimator, X, plan = work.trainer.estimator, work.trainer.X, work.trainer.plan
    yield from dict.fromkeys(fold.shortfall for fold in found if fold.shortfall)
    if plan.groups is not None and (names := parts_without_groups(estimator)):
        yield (
            f"Groups cannot be passed to the inner splits of {', '.join(names)}. The scores are "
            "still those of new groups, but the model may be less well tuned than it could be."
        )
    if work.importance and (count := affordable_columns(X.shape)) < X.shape[1]:
        yield (
            f"Of {X.shape[1]:,} columns, each fold measured the importance of the {count:,} most "
            "related to the target in its training rows. A column that matters only together with "
            "others can be missed."
        )
