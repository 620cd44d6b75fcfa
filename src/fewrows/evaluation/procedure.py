"""The whole evaluation: check the request, hand out the fits, and put the findings together."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import is_regressor
from sklearn.utils import get_tags

from fewrows.errors import InputError
from fewrows.evaluation.design import Design, design_notes, make_design
from fewrows.evaluation.fitting import Answers, Problem
from fewrows.evaluation.fold import CLASS_SHARES, fold_tasks
from fewrows.evaluation.frames import checked_table, column_names
from fewrows.evaluation.importance import affordable_columns, join_rises
from fewrows.evaluation.intervals import against_guessing, compare, summarise
from fewrows.evaluation.learning_curve import curve_tasks, join_trials
from fewrows.evaluation.metrics import Score, score_answers
from fewrows.evaluation.permutation import permutation_tasks, permutation_test
from fewrows.evaluation.result import Result, Rival
from fewrows.evaluation.routing import parts_without_groups
from fewrows.evaluation.workers import Progress, run_tasks
from fewrows.numerics.arrays import Labels
from fewrows.numerics.parameters import check_count, check_flag
from fewrows.numerics.validation import draw_seeds


def assess(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    n_splits: int = 5,
    n_repeats: int = 3,
    random_state: Any = 0,
    n_jobs: int | None = None,
    *,
    positive: Any = None,
    importance: bool = True,
    n_permutations: int = 0,
    learning_curve: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Repeat all of ``estimator``'s fit inside cross-validation; see ``fewrows.evaluate``."""
    _check_request(estimator, n_splits, n_repeats, n_permutations)
    check_flag("importance", importance)
    check_flag("learning_curve", learning_curve)
    X = checked_table(X)
    seed = (
        int(random_state) if isinstance(random_state, Integral) else draw_seeds(random_state, 1)[0]
    )
    fold_seed, fit_seed, shuffle_seed, curve_seed = draw_seeds(seed, 4)
    design = make_design(y, groups, X.shape[0], n_splits, n_repeats, fold_seed)
    positive = _positive_class(positive, design.classes)
    problem = Problem(estimator, X, design, fit_seed)

    batches = [
        fold_tasks(problem, importance),
        permutation_tasks(problem, n_permutations, shuffle_seed),
        curve_tasks(problem, curve_seed) if learning_curve else [],
    ]
    outcomes, shuffled, trials = run_tasks(batches, n_jobs, progress)

    answers = Answers.gather([outcome.answers for outcome in outcomes], design)
    scores = score_answers(answers, design)
    rises = [outcome.rises for outcome in outcomes if outcome.rises is not None]
    notes = [*design_notes(design, n_splits, n_repeats), *_notes(problem, importance)]
    if any(trial.answers is None for trial in trials):
        notes.append("The learning curve leaves out sizes at which the model could not be fitted.")
    return Result(
        summary=summarise(scores, design),
        baselines=_rivals([outcome.baselines for outcome in outcomes], scores, design),
        members=_rivals([outcome.members for outcome in outcomes], scores, design),
        importance=join_rises(rises, column_names(X), design) if rises else None,
        permutation_test=permutation_test(answers, shuffled, design) if shuffled else None,
        learning_curve=join_trials(trials, scores, design) if trials else None,
        notes=tuple(notes),
        classes=design.classes,
        positive=positive,
        y=design.y,
        assessed=design.assessed,
        folds=design.folds,
        proba=answers.proba,
        predicted=answers.predicted,
        n_groups=None if design.groups is None else int(design.groups.max()) + 1,
        random_state=seed,
    )


def _check_request(estimator: Any, n_splits: int, n_repeats: int, n_permutations: int) -> None:
    if isinstance(estimator, type) or not hasattr(estimator, "predict") or is_regressor(estimator):
        raise InputError(f"Expected a classifier, such as AutoClassifier(); got {estimator!r}.")
    if get_tags(estimator).input_tags.pairwise:
        raise InputError(
            "A precomputed kernel cannot be evaluated, because the baselines need the columns. "
            "Pass the table, and the kernel as a function."
        )
    check_count("n_splits", n_splits, least=2)
    check_count("n_repeats", n_repeats)
    check_count("n_permutations", n_permutations, least=0)


def _positive_class(positive: Any, classes: Labels) -> Any:
    labels = classes.tolist()
    if positive is None:
        return labels[1] if len(labels) == 2 else None
    if positive not in labels:
        listed = ", ".join(map(repr, labels))
        raise InputError(f"The positive class {positive!r} is none of the labels: {listed}.")
    return labels[labels.index(positive)]


def _rivals(
    by_fold: list[dict[str, Answers]], ours: dict[str, Score], design: Design
) -> dict[str, Rival]:
    rivals = {}
    for name in by_fold[0]:
        if all(name in fold for fold in by_fold):
            theirs = score_answers(Answers.gather([fold[name] for fold in by_fold], design), design)
            if name == CLASS_SHARES:
                rivals[name] = against_guessing(ours, theirs, design)
            else:
                rivals[name] = Rival(summarise(theirs, design), compare(ours, theirs, design))
    return rivals


def _notes(problem: Problem, importance: bool) -> Iterator[str]:
    estimator, n_columns = problem.estimator, problem.X.shape[1]
    if not hasattr(estimator, "predict_proba"):
        yield (
            "The model gives no probabilities, so they were calibrated from its scores within "
            "each training fold. Accuracy and balanced accuracy use its own predictions."
        )
    if problem.design.groups is not None and (names := parts_without_groups(estimator)):
        yield (
            f"Groups cannot be passed to the inner splits of {', '.join(names)}. The scores are "
            "still those of new groups, but the model may be less well tuned than it could be."
        )
    if importance and (count := affordable_columns(problem.X.shape)) < n_columns:
        yield (
            f"Of {n_columns:,} columns, each fold measured the importance of the {count:,} most "
            "related to the label in its training rows. A column that matters only together with "
            "others can be missed."
        )
