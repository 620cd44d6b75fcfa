"""All that a run found, from which both the page and ``evaluation.json`` are made."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from fewrows.core.description import describe_model
from fewrows.equation.associations.record import Associations
from fewrows.equation.published import PublishedEquation, publish
from fewrows.outcomes.choice import outcome_of
from fewrows.outcomes.protocol import Outcome
from fewrows.report.characteristics import Characteristic, characteristics
from fewrows.report.context import RunContext
from fewrows.report.judgement import Judged
from fewrows.report.overview import Overview, describe
from fewrows.report.templating import OutcomeText, outcome_text
from fewrows.report.views import as_presented, by_name, is_equation, model_name
from fewrows.table.cells.codebook import Codebook
from fewrows.table.columns.model import TypedTable, type_table
from fewrows.table.encoder import typed_as_fitted
from fewrows.table.frames import checked_table
from fewrows.table.origin import Development, origin_of


class Findings:
    """An evaluation on these rows, a model fitted on them, or both, and the fitted equation.

    ``outcome`` is for a run without an evaluation, and is by default the model's own. ``updated``
    is the model that a validation recalibrated.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        evaluation: Judged | None = None,
        model: Any = None,
        equation: Any = None,
        updated: Any = None,
        outcome: Outcome | None = None,
        context: RunContext | None = None,
        associations: Associations | None = None,
    ) -> None:
        self.X, self.y, self.model = checked_table(X), y, model
        self.context, self.associations = context or RunContext(), associations
        self.codebook = Codebook.of(self.X)
        self.unit = self.codebook[self.context.target or ""].unit
        evaluation = evaluation and replace(evaluation, codebook=self.codebook, unit=self.unit)
        self.evaluation = evaluation
        self.estimator = evaluation.estimator if evaluation and model is None else model
        self.outcome = evaluation.outcome if evaluation else outcome or outcome_of(model, y)
        self.targets = evaluation.y if evaluation else self.outcome.encode(y)
        self.shown = evaluation and as_presented(evaluation)
        self.is_equation = is_equation(self.estimator)
        self.model_name = model_name(self.estimator)
        self.is_validation = bool(evaluation and evaluation.is_validation)
        self._equation = self.estimator if self.is_validation and self.is_equation else equation
        self._updated_equation = updated if self.is_equation else None

    @cached_property
    def text(self) -> OutcomeText:
        return self.text_of(self.shown)

    def text_of(self, result: Judged | None, **names: Any) -> OutcomeText:
        return outcome_text(self.outcome, self.targets, result, unit=self.unit, **names)

    @cached_property
    def models(self) -> dict[str, Judged]:
        """The scores of the model and of the equation by name, with the one to use first."""
        return by_name(self.shown) if self.shown else {}

    @property
    def noun(self) -> str:
        """What a paper calls a row. Where one person may have several, that is no participant."""
        result = self.evaluation
        repeats = result.n_groups and not result.within_groups if result else self.context.group
        return "observation" if repeats else "participant"

    @property
    def development(self) -> Development | None:
        return origin_of(self.estimator).development if self.is_validation else None

    @cached_property
    def overview(self) -> Overview:
        is_ours = describe_model(self.estimator).reads_tables
        data = describe(self._table, self.targets, self.outcome.named_sets(self.targets), is_ours)
        if self.is_validation and is_ours:  # The new rows need not even have the other columns.
            return replace(data, columns=[data.columns[j] for j in self._table.schema.used])
        return data

    @cached_property
    def characteristics(self) -> list[Characteristic]:
        importance = self.evaluation.importance if self.evaluation else None
        ranked = [] if importance is None else list(map(str, importance.index))
        return characteristics(self._table, self.outcome.named_sets(self.targets), ranked)

    @cached_property
    def equation(self) -> PublishedEquation | None:
        return self._published(self._equation)

    @cached_property
    def updated_equation(self) -> PublishedEquation | None:
        return self._published(self._updated_equation)

    def _published(self, equation: Any) -> PublishedEquation | None:
        if equation is None:
            return None
        chosen = self.outcome.settings()
        return publish(
            equation,
            positive=chosen.get("positive"),
            horizon=chosen.get("horizon"),
            references=self.context.references,
        )

    @cached_property
    def _table(self) -> TypedTable:
        """The cells, typed as the model types them."""
        if not describe_model(self.estimator).reads_tables:
            return type_table(self.X)[0]
        if not self.is_validation:
            return type_table(self.X, self.estimator.categorical)[0]
        return typed_as_fitted(self.estimator.encoder_, self.X)
