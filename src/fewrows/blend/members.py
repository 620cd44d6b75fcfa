"""A learner's place in a blend, and fitting a table of them side by side."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

from fewrows.blend.repeats import stand_ins
from fewrows.blend.screening import Screen, cross_screen
from fewrows.blend.specialists import odds_of_winning, share_unexplained
from fewrows.core.arrays import Floats, Ints
from fewrows.core.errors import InputError
from fewrows.core.parameters import check_option
from fewrows.core.training import TrainingRows
from fewrows.core.validation import draw_seeds

_MANY_ROWS = 300


@dataclass(frozen=True)
class Member:
    """One row of an outcome's table of members."""

    build: Callable[..., Any]
    """Makes the unfitted learner from ``random_state``."""
    share: float
    """Its weight before any row is seen, relative to the others'."""
    chooses_columns: bool = False
    """Whether it copes with columns of noise, and so is spared the screen."""
    target: Any = None
    """What it is fitted to, if not the target that the others share."""
    for_many_rows: Callable[[int], dict[str, Any]] | None = None
    """Gives, for a number of columns, the settings that pay from `_MANY_ROWS` rows."""
    suits: Callable[[Floats, float], bool] | None = None
    """Set for a specialist, which takes part only where this is true.

    It is asked about the columns, and the share of the null model's loss that the general members
    leave. A specialist gets the columns unclipped and unscreened, since it transforms them first.
    """
    must_win: bool = False
    """Whether its share is multiplied by the odds that it beats the best general member."""

    def learner_for(self, rows: TrainingRows[Any], seed: int) -> Any:
        if self.for_many_rows is None or rows.effective_weights.sum() < _MANY_ROWS:
            return self.build(random_state=seed)
        return self.build(random_state=seed, **self.for_many_rows(rows.X.shape[1]))


def choose_members(table: Mapping[str, Member], wanted: str | Sequence[str]) -> dict[str, Member]:
    """Return the named rows of the table, in its order."""
    names = [wanted] if isinstance(wanted, str) or not np.iterable(wanted) else list(wanted)
    if not names:
        raise ValueError(f"members is empty; choose from {', '.join(map(repr, table))}.")
    for name in names:
        check_option("each of members", name, table)
    return {name: member for name, member in table.items() if name in names}


class FittedMembers(NamedTuple):
    learners: dict[str, Any]
    shares: Floats
    hidden: Ints
    """The columns that the screen hid."""


def fit_members(
    table: Mapping[str, Member],
    names: Sequence[str],
    rows: TrainingRows[Any],
    unclipped: Floats,
    random_state: Any,
    n_jobs: int | None,
) -> FittedMembers:
    """Fit the general members, and then the specialists that suit the table.

    A learner's seed does not depend on which others take part.
    """
    general = [name for name, member in table.items() if member.suits is None]
    *seeds, screen_seed = draw_seeds(random_state, len(general) + 1)
    jobs = {n: (table[n], seed) for n, seed in zip(general, seeds, strict=True) if n in names}
    # Screen only ungrouped rows, and only if one member (the trees) still sees every column.
    may_screen = rows.groups is None and len({table[name].chooses_columns for name in jobs}) > 1
    screen = cross_screen(rows, screen_seed) if may_screen else None
    learners = _fit_side_by_side(jobs, rows, screen, n_jobs)

    held_out = {name: held_out_of(learner) for name, learner in learners.items()}
    found = unclipped[rows.weights > 0], share_unexplained(held_out, rows)
    jobs = {n: (table[n], seeds[0]) for n in names if (suits := table[n].suits) and suits(*found)}
    learners |= _fit_side_by_side(jobs, replace(rows, X=unclipped), None, n_jobs)
    if not learners:
        raise InputError(f"The table does not suit {' or '.join(names)}; add other members.")

    shares = {name: table[name].share for name in learners}
    for name in (name for name in learners if table[name].must_win):
        shares[name] *= odds_of_winning(held_out_of(learners[name]), held_out, rows)
    kept = {name: learner for name, learner in learners.items() if shares[name]}
    hidden = np.empty(0, np.int64) if screen is None else screen.hidden
    return FittedMembers(kept, np.array([shares[name] for name in kept]), hidden)


def _fit_side_by_side(
    jobs: Mapping[str, tuple[Member, int]],
    rows: TrainingRows[Any],
    screen: Screen | None,
    n_jobs: int | None,
) -> dict[str, Any]:
    """Fit each member with its seed."""
    with _thread_pools().limit(limits=1):
        fitted = Parallel(n_jobs, prefer="threads")(
            delayed(_fit_member)(member, seed, rows, screen) for member, seed in jobs.values()
        )
    if rows.groups is not None and not rows.weights.all():
        # A duplicate was in the training data, so give it its original's held-out prediction.
        sources = stand_ins(rows)
        for learner in fitted:
            _set_held_out(learner, held_out_of(learner)[sources])
    return dict(zip(jobs, fitted, strict=True))


def held_out_of(learner: Any) -> Floats:
    """Return a fitted learner's predictions of its training rows, by fits that left them out."""
    return getattr(learner, f"{_held_out_name(learner)}_")


def answer_of(learner: Any, X: Floats) -> Floats:
    """Return the same for new rows: probabilities, or numbers."""
    return getattr(learner, "predict_proba", learner.predict)(X)


def _fit_member(member: Member, seed: int, rows: TrainingRows[Any], screen: Screen | None) -> Any:
    def fit(X: Floats, weights: Floats = rows.weights) -> Any:
        y = rows.y if member.target is None else member.target
        return member.learner_for(rows, seed).fit(X, y, groups=rows.groups, sample_weight=weights)

    if screen is None or member.chooses_columns:
        return fit(rows.X)
    # A column that is constant in training is ignored, and the learner still takes whole rows.
    learner = fit(np.where(np.isin(np.arange(rows.X.shape[1]), screen.hidden), 0.0, rows.X))
    # The screen has read every label, so the learner's own held-out predictions are too good.
    held_out = held_out_of(learner).copy()
    for test, hidden in screen.folds:
        if not np.array_equal(hidden, screen.hidden):  # Else the same fit serves this fold.
            X = np.delete(rows.X, hidden, axis=1)
            held_out[test] = answer_of(fit(X, rows.weights * ~test), X[test])
    _set_held_out(learner, held_out)
    return learner


def _set_held_out(learner: Any, held_out: Floats) -> None:
    """A learner keeps these in an attribute, or in the field of that name in its record."""
    name = _held_out_name(learner)
    if f"{name}_" in vars(learner):
        setattr(learner, f"{name}_", held_out)
    else:
        shape = getattr(learner.model_, name).shape
        learner.model_ = replace(learner.model_, **{name: held_out.reshape(shape)})


def _held_out_name(learner: Any) -> str:
    return "cv_proba" if hasattr(learner, "predict_proba") else "cv_predictions"


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding the loaded libraries takes as long as a small fit, so it is done once."""
    return ThreadpoolController()
