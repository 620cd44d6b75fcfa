"""A finished study, as a value."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from fewrows.core.errors import InputError
from fewrows.study.folder import Files, write_folder
from fewrows.study.observer import from_python
from fewrows.study.options import BasePlan
from fewrows.study.plan import PredictionPlan, ValidationPlan
from fewrows.study.prediction import Predictor
from fewrows.table.columns.schema import Schema
from fewrows.table.files.opening import Source

NOT_EVALUATED = "The model was not evaluated, so nothing is known of its accuracy."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study:
    """What `run_study` found, or `open_study` read. A notebook shows its verdict and main plots.

    Attributes
    ----------
    verdict : str
        Whether there is a signal, how good the model is, and how sure that is.
    model : estimator or None
        Fitted on all the rows. Of a validation, the model that was scored or, with
        ``recalibrate=True``, its update. None if the study was opened from a folder without one.
    equation : estimator or None
        The equation to publish, fitted on all the rows.
    evaluation : Evaluation or None
        The held-out scores; None with ``evaluate=False``. From a folder it has the tables that
        the files hold, and draws no plots.
    associations : DataFrame or None
        The adjusted odds ratios, hazard ratios or differences, one line for each term.
    """

    model: Any
    equation: Any
    evaluation: Any
    associations: pd.DataFrame | None = None
    plan: BasePlan | None
    """None in a folder from a release that saved none."""
    headline: str = ""
    """What was done, in a sentence."""
    paragraphs: tuple[str, ...]
    """The verdict, by topic."""
    files: Files
    verb: str
    """The command that makes a study of this kind."""
    inputs: tuple[Path, ...] = ()
    schema: Schema | None = None
    """How a table is read for a model from another package."""
    as_html: Callable[[], str] | None = None

    @property
    def verdict(self) -> str:
        return " ".join(self.paragraphs)

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write the files of ``fewrows fit`` or ``fewrows validate``, all of them or none.

        An earlier run of the same kind is replaced. One of another kind is refused.
        """
        with from_python(BasePlan) as observer:
            observer.notes(write_folder(Path(folder), self.verb, self.files, self.inputs))

    def predict(self, table: Source, **options: Any) -> pd.DataFrame:
        """Return the columns of ``fewrows predict`` for a file or a frame of new rows.

        The keywords are that command's options, such as ``explain=True``.
        """
        with from_python(PredictionPlan) as observer:
            blocks = self._predictor.predict(table, PredictionPlan(**options), observer)
            predictions = pd.concat(map(pd.DataFrame, blocks), ignore_index=True)
        has_index = isinstance(table, pd.DataFrame) and not options.get("transpose")
        return predictions.set_axis(table.index) if has_index else predictions  # type: ignore[union-attr]

    def validate(self, table: Source, **options: Any) -> "Study":
        """Score the model on a new cohort, with no refit.

        The keywords are the options of ``fewrows validate``, such as ``recalibrate=True``.
        """
        from fewrows.study.run_validation import carry_out_validation  # Avoids an import cycle.

        with from_python(ValidationPlan) as observer:
            return carry_out_validation(ValidationPlan(**options), self._predictor, table, observer)

    @property
    def _predictor(self) -> Predictor:
        if self.model is None:
            raise InputError("This study has no model file, so it has no model to apply.")
        return Predictor(self.model, self.schema)

    def __repr__(self) -> str:
        return "\n".join(filter(None, [self.headline, *self.paragraphs]))

    def _repr_html_(self) -> str | None:
        return self.as_html() if self.as_html else None
