"""The whole evaluation: check the request, hand out the fits, and put the findings together."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import get_tags

from fewrows.errors import InputError
from fewrows.evaluation.fold import fold_tasks
from fewrows.evaluation.folds import FoldPlan, plan_folds, plan_notes
from fewrows.evaluation.importance import affordable_columns, join_importance
from fewrows.evaluation.learning_curve import curve_tasks, join_trials
from fewrows.evaluation.permutation import permutation_tasks, permutation_test
from fewrows.evaluation.result import Result, Rival
from fewrows.evaluation.routing import parts_without_groups
from fewrows.evaluation.scoring import Scores
from fewrows.evaluation.training import Trainer
from fewrows.evaluation.workers import Progress, run_tasks
from fewrows.numerics.arrays import Floats
from fewrows.numerics.parameters import check_count, check_flag
from fewrows.numerics.validation import draw_seeds
from fewrows.outcomes.protocol import Outcome
from fewrows.table.frames import Table, column_names


def cross_validate(
    estimator: Any,
    X: Table,
    outcome: Outcome,
    y: ArrayLike,
    groups: ArrayLike | None,
    *,
    n_splits: int,
    n_repeats: int,
    random_state: Any,
    n_jobs: int | None,
    importance: bool,
    n_permutations: int,
    learning_curve: bool,
    progress: Progress | None,
) -> Result:
    """Repeat all of ``estimator``'s fit inside cross-validation; see ``fewrows.evaluate``."""
    _check_request(estimator, n_splits, n_repeats, n_permutations)
    check_flag("importance", importance)
    check_flag("learning_curve", learning_curve)
    targets = outcome.encode(y)
    if len(targets) != X.shape[0]:
        raise InputError(
            f"y has {len(targets)} values; expected one for each of {X.shape[0]} rows."
        )
    seed = (
        int(random_state) if isinstance(random_state, Integral) else draw_seeds(random_state, 1)[0]
    )
    fold_seed, fit_seed, shuffle_seed, curve_seed = draw_seeds(seed, 4)
    plan = plan_folds(outcome, targets, groups, n_splits, n_repeats, fold_seed)
    trainer = Trainer(estimator, X, plan, fit_seed)

    batches = [
        fold_tasks(trainer, importance),
        permutation_tasks(trainer, n_permutations, shuffle_seed),
        curve_tasks(trainer, curve_seed) if learning_curve else [],
    ]
    found, shuffled, trials = run_tasks(batches, n_jobs, progress)

    held_out = plan.gather([fold.predictions for fold in found])
    scores = Scores.of(held_out, plan)
    losses = [fold.shuffle_losses for fold in found if fold.shuffle_losses is not None]
    notes = [*plan_notes(plan, n_splits, n_repeats), *_notes(trainer, importance)]
    if any(trial.predictions is None for trial in trials):
        notes.append("The learning curve leaves out sizes at which the model could not be fitted.")
    return Result(
        estimator=clone(estimator),
        summary=scores.summary(),
        baselines=_rivals([fold.baselines for fold in found], scores, plan),
        members=_rivals([fold.members for fold in found], scores, plan),
        importance=join_importance(losses, column_names(X), plan) if losses else None,
        permutation_test=permutation_test(held_out, shuffled, plan) if shuffled else None,
        learning_curve=join_trials(trials, scores, plan) if trials else None,
        notes=tuple(notes),
        outcome=outcome,
        y=plan.y,
        assessed=plan.assessed,
        folds=plan.folds,
        held_out=held_out,
        n_groups=None if plan.groups is None else int(plan.groups.max()) + 1,
        random_state=seed,
    )


def _check_request(estimator: Any, n_splits: int, n_repeats: int, n_permutations: int) -> None:
    if get_tags(estimator).input_tags.pairwise:
        raise InputError(
            "A precomputed kernel cannot be evaluated, because the baselines need the columns. "
            "Pass the table, and the kernel as a function."
        )
    check_count("n_splits", n_splits, least=2)
    check_count("n_repeats", n_repeats)
    check_count("n_permutations", n_permutations, least=0)


def _rivals(by_fold: list[dict[str, Floats]], ours: Scores, plan: FoldPlan) -> dict[str, Rival]:
    rivals = {}
    for name in by_fold[0]:
        if all(name in fold for fold in by_fold):
            against = ours.against_guess if name == plan.outcome.baseline_names[0] else ours.against
            rivals[name] = against(Scores.of(plan.gather([fold[name] for fold in by_fold]), plan))
    return rivals


def _notes(trainer: Trainer, importance: bool) -> Iterator[str]:
    estimator, n_columns = trainer.estimator, trainer.X.shape[1]
    if shortfall := trainer.plan.outcome.shortfall(estimator):
        yield shortfall
    if trainer.plan.groups is not None and (names := parts_without_groups(estimator)):
        yield (
            f"Groups cannot be passed to the inner splits of {', '.join(names)}. The scores are "
            "still those of new groups, but the model may be less well tuned than it could be."
        )
    if importance and (count := affordable_columns(trainer.X.shape)) < n_columns:
        yield (
            f"Of {n_columns:,} columns, each fold measured the importance of the {count:,} most "
            "related to the label in its training rows. A column that matters only together with "
            "others can be missed."
        )
