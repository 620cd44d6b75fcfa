"""Everything that is done with one fold of the main cross-validation."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from fewrows.core.arrays import Floats, Ints
from fewrows.evaluation.effects import N_MEASURED, measure_effects
from fewrows.evaluation.importance import ShuffleLosses, columns_to_shuffle, measure_importance
from fewrows.evaluation.training import Trainer, quietly
from fewrows.evaluation.workers import Task
from fewrows.table.columns.model import TypedTable
from fewrows.table.frames import take_rows


@dataclass(frozen=True, eq=False)
class FoldEquation:
    columns: list[Any]
    by_size: list[Floats]
    """The held-out predictions of the equation with 1, 2, ... columns."""


@dataclass(eq=False)
class FoldFindings:
    """What was found with the held-out rows. No fitted model leaves the worker."""

    predictions: Floats
    baselines: dict[str, Floats]
    members: dict[str, Floats]
    equation: FoldEquation
    of_probe_rows: Floats
    rivals_of_probe_rows: dict[str, Floats]
    shortfall: str | None = None
    shuffle_losses: ShuffleLosses | None = None
    effects: dict[int, Floats] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class FoldWork:
    """What every fold is to fit and measure."""

    trainer: Trainer
    rivals: dict[str, Trainer]
    equation: str | None
    """The rival whose equation is shown, or None for the estimator's own."""
    table: TypedTable
    probe_rows: Ints
    """Rows that every fold's model predicts, to measure the effects and the models' spread."""
    importance: bool

    def tasks(self) -> list[Task]:
        """Return a task for each fold. Columns are measured in the first repeat only."""
        plan = self.trainer.plan
        return [
            partial(self._run, train, test, self.importance and index < plan.n_folds)
            for index, (train, test) in enumerate(plan.splits())
        ]

    def _run(self, train: Ints, test: Ints, measure_columns: bool) -> FoldFindings:
        with quietly():
            model, shortfall = self.trainer.fit_with_note(train)
            found = self._predict(model, train, test)
            found.shortfall = shortfall
            if measure_columns:
                X, plan = self.trainer.X, self.trainer.plan
                columns = columns_to_shuffle(X, plan, train, self.table.categories)
                losses = measure_importance(model, X, plan, test, columns, self.trainer.seed)
                leading = columns[
                    np.argsort(-losses.values.sum(axis=0), kind="stable")[:N_MEASURED]
                ]
                found.shuffle_losses = losses
                found.effects = measure_effects(
                    model, X, self.table, plan.outcome, self.probe_rows, leading
                )
        return found

    def _predict(self, model: Any, train: Ints, test: Ints) -> FoldFindings:
        X, outcome = self.trainer.X, self.trainer.plan.outcome
        rivals = {name: rival.fit(train) for name, rival in self.rivals.items()}
        baselines = {
            name: outcome.predict(rival, take_rows(self.rivals[name].X, test))
            for name, rival in rivals.items()
        }
        held_out = take_rows(X, test)
        equation = model if self.equation is None else rivals[self.equation]
        stages = [] if equation.max_columns is None else equation._stages()
        return FoldFindings(
            predictions=outcome.predict(model, held_out),
            baselines=baselines,
            members=outcome.predict_members(model, held_out),
            equation=FoldEquation(
                list(equation.columns_),
                [outcome.predict(stage, held_out) for stage in stages],
            ),
            of_probe_rows=outcome.estimate(model, take_rows(X, self.probe_rows)),
            rivals_of_probe_rows={
                name: outcome.estimate(rival, take_rows(self.rivals[name].X, self.probe_rows))
                for name, rival in rivals.items()
            },
        )
