"""Applying a fitted model to a file or a frame of new rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import get_tags

from fewrows.core.arrays import Ints
from fewrows.core.description import describe_model
from fewrows.core.errors import InputError
from fewrows.core.wording import counted, quoted
from fewrows.outcomes.choice import outcome_of
from fewrows.study.explanation import explain
from fewrows.study.observer import Observer
from fewrows.study.plan import PredictionPlan, Reading
from fewrows.table.columns.parsing import ParsedRows
from fewrows.table.columns.schema import Schema
from fewrows.table.files.opening import Source
from fewrows.table.files.options import ReadOptions
from fewrows.table.new_rows import Chunk, numeric_schema, open_new_rows
from fewrows.table.origin import origin_of
from fewrows.table.writing import Block, with_ids


class Predictor:
    """A fitted model, and how a table becomes its input.

    ``schema`` is for another package's model. Ours know their columns, or take plain numbers.
    """

    def __init__(self, model: Any, schema: Schema | None = None) -> None:
        if schema is None and not _can_be_applied(model):
            raise InputError(
                f"This file holds a {type(model).__name__}, which the command line cannot "
                "apply. Open it in Python with fewrows.load."
            )
        self.model, self.origin, self.foreign_schema = model, origin_of(model), schema
        self._reads_tables = describe_model(model).reads_tables
        self._takes_numbers = schema is None and not self._reads_tables
        if self._reads_tables:
            schema = model.encoder_.model_.schema
        names = getattr(model, "feature_names_in_", None)
        self.schema = schema or numeric_schema(names, model.n_features_in_)

    def read_options(self, plan: Reading) -> ReadOptions:
        """Return the plan's, with the missing codes of the model's own study."""
        return plan.settings(ReadOptions, missing=(*self.origin.missing, *plan.missing))

    def input_from(self, rows: Any, lines: Ints) -> Any:
        """Return parsed rows, or a frame of them, in the form that the model takes."""
        if self._reads_tables:
            return rows
        frame = rows.frame() if isinstance(rows, ParsedRows) else rows
        if not self._takes_numbers:
            return frame
        incomplete = np.isnan(frame.to_numpy()).any(axis=1)
        if incomplete.any() and not get_tags(self.model).input_tags.allow_nan:
            raise InputError(
                f"Row {lines[incomplete][0]} has a cell that is not a number, which a "
                f"{type(self.model).__name__} cannot take. Fill it in, or use fewrows fit."
            )
        return frame if self.schema.named else frame.to_numpy()

    def predict(self, table: Source, plan: PredictionPlan, observer: Observer) -> Iterator[Block]:
        """Yield the output of ``fewrows predict``, some rows at a time."""
        # Without a threshold, the positive class is only the one to explain.
        positive = None if plan.threshold is None else plan.positive
        outcome = outcome_of(
            self.model, positive=positive, threshold=plan.threshold, horizons=plan.horizon
        )
        n_rows = n_warned = 0
        id_column = plan.id or self.origin.id_column
        with open_new_rows(table, self.schema, self.read_options(plan), id_column) as rows:
            if plan.id and rows.id_column is None:
                raise InputError(f"The table has no column {quoted(plan.id)}, which --id names.")
            for chunk in rows:
                yield with_ids(self._columns(chunk, outcome, plan), rows.id_column, chunk.ids)
                n_rows += len(chunk.warnings)
                n_warned += sum(map(bool, chunk.warnings))
        notes, chosen = rows.notes, outcome.settings()
        if "threshold" in chosen:
            label, least = quoted(str(chosen["positive"])), chosen["threshold"]
            notes.append(f"Predicted {label} wherever its probability is {least:g} or more.")
        if n_warned:
            notes.append(f"See the warnings column for {n_warned:,} of {counted(n_rows, 'row')}.")
        observer.notes(notes)

    def _columns(self, chunk: Chunk, outcome: Any, plan: PredictionPlan) -> Block:
        X = self.input_from(chunk.features, chunk.lines)
        predicted = outcome.predicted_columns(outcome.predict(self.model, X))
        columns = {name: values.tolist() for name, values in predicted.items()}
        columns["warnings"] = chunk.warnings
        if plan.explain:
            horizon = next(iter(plan.horizon), None)
            parts = explain(self.model, X, positive=plan.positive, horizon=horizon)
            names = ["baseline", *(f"from_{name}" for name in parts.columns[1:])]
            columns |= dict(zip(names, parts.to_numpy().T.tolist(), strict=True))
        return columns


def _can_be_applied(model: Any) -> bool:
    """A table names no tasks, and a class is predicted with its probabilities."""
    needed = "predict_proba" if is_classifier(model) else "predict"
    return hasattr(model, needed) and not hasattr(model, "tasks_")
