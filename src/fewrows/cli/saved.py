"""A model file as ``predict`` and ``validate`` apply it."""

from pathlib import Path
from typing import Any

import numpy as np

from fewrows.cli.options import Request
from fewrows.core.arrays import Ints
from fewrows.core.description import describe_model
from fewrows.core.errors import InputError
from fewrows.modelfile.archive import Origin, read_model_file
from fewrows.table.columns.parsing import ParsedRows
from fewrows.table.columns.schema import Schema
from fewrows.table.files.options import ReadOptions
from fewrows.table.labels import find_label
from fewrows.table.new_rows import numeric_schema


class SavedModel:
    """A model saved from Python has an empty origin, and may take only numbers."""

    def __init__(self, path: Path) -> None:
        file = read_model_file(path)
        self.model, self.origin = file.model, file.origin or Origin("")
        self.classes = getattr(self.model, "classes_", None)
        answer = "predict" if self.classes is None else "predict_proba"
        if hasattr(self.model, "tasks_") or not hasattr(self.model, answer):
            raise InputError(
                f"This file holds a {type(self.model).__name__}, which the command line cannot "
                "apply. Open it in Python with fewrows.load."
            )
        self._reads_tables = describe_model(self.model).reads_tables

    @property
    def schema(self) -> Schema:
        if self._reads_tables:
            return self.model.encoder_.model_.schema
        names = getattr(self.model, "feature_names_in_", None)
        return numeric_schema(names, self.model.n_features_in_)

    def read_options(self, request: Request) -> ReadOptions:
        """Return the request's, with the codes for a missing value that were declared at fit."""
        return request.settings(
            ReadOptions, missing=(*self.origin.missing, *(request.missing or ()))
        )

    def label(self, spelled: str | None) -> Any:
        """Return the model's own label for the user's spelling of it."""
        if spelled is None or self.classes is None:
            return spelled
        return self.classes.tolist()[find_label(spelled, self.classes, "--positive")]

    def input_from(self, rows: Any, lines: Ints) -> Any:
        """Return parsed rows, or a frame of them, in the form that the model takes."""
        if self._reads_tables:
            return rows
        frame = rows.frame() if isinstance(rows, ParsedRows) else rows
        incomplete = np.isnan(frame.to_numpy()).any(axis=1)
        if incomplete.any() and not self.model.__sklearn_tags__().input_tags.allow_nan:
            raise InputError(
                f"Row {lines[incomplete][0]} has a cell that is not a number, which a "
                f"{type(self.model).__name__} cannot take. Fill it in, or use fewrows fit."
            )
        return frame if hasattr(self.model, "feature_names_in_") else frame.to_numpy()
