"""What the rest of the package may ask of a kind of target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from fewrows.core.arrays import Bools, Floats, Ints, Labels
from fewrows.core.errors import InputError
from fewrows.core.wording import option
from fewrows.outcomes.metric import Metric
from fewrows.outcomes.risks import Risks
from fewrows.outcomes.sample_size import SampleSize

Targets = NDArray[Any]
"""The outcome of each row, encoded as numbers, with the rows along the first axis."""


@dataclass(frozen=True, kw_only=True)
class OutcomeSettings:
    """What the user asks of an outcome. Each kind refuses what does not apply to it."""

    positive: Any = None
    threshold: float | None = None
    horizons: Sequence[float] = ()

    def refuse_all_but(self, kind: str, *allowed: str) -> None:
        asked = {name for name, value in vars(self).items() if np.size(value) and value is not None}
        for name in sorted(asked - set(allowed)):
            raise InputError(f"{option(name.removesuffix('s'))} does not apply to {kind}.")


class Outcome(Protocol):
    """A kind of target, with what was chosen about it.

    A model's *estimates* of some rows are an array (rows, k): the probabilities, the number or the
    risk. Its *predictions* are those columns followed by all else that is scored or written out.
    """

    @staticmethod
    def suits(model: Any, y: Any = None) -> bool:
        """Whether an estimator, fitted or not, predicts this kind."""

    @classmethod
    def of(cls, model: Any, y: Any, settings: OutcomeSettings) -> Self:
        """Settle the outcome from the targets ``y`` or, if that is None, from a fitted model."""

    @property
    def name(self) -> str:
        """The key of its template in the report, and of its estimators."""

    @property
    def metrics(self) -> Mapping[str, Metric]:
        """The rows of a summary."""

    @property
    def calibration(self) -> Mapping[str, Metric]:
        """The slope, intercept and observed_to_expected."""

    @property
    def ranking(self) -> str:
        """The metric that grades a model, and is the permutation test's statistic."""

    @property
    def loss(self) -> str:
        """The one metric by which two models are judged."""

    @property
    def baseline_names(self) -> tuple[str, str]:
        """The names of the null model and of the equation."""

    @property
    def explained(self) -> Mapping[str, int]:
        """The columns of the estimates that an explanation is about, by what each stands for."""

    @property
    def n_strata(self) -> int:
        """How many numbers `strata` can give."""

    def encode(self, y: Any) -> Targets:
        """Read the user's y, or raise InputError."""

    def decode(self, y: Targets) -> Any:
        """Return what an estimator's ``fit`` takes."""

    def strata(self, y: Targets) -> Ints:
        """Number the sets of rows to spread over folds. One that lies in one unit is not scored."""

    def name_strata(self, strata: Ints) -> str:
        """Complete "there are only 3 rows of ..."."""

    def named_sets(self, y: Targets) -> dict[str, Bools]:
        """Part the rows by their outcome, for the columns of a table of characteristics."""

    def rankable(self, y: Targets) -> Ints | Floats:
        """Return each target as one code or one number, for a rank test of the columns."""

    def contrasts(self, y: Targets) -> Floats:
        """Return the targets as the numbers (rows, k) in which the signal test looks for trends."""

    def predicted_contrasts(self, predictions: Floats) -> Floats:
        """Return numbers (rows, k) that rise with the `contrasts` that the predictions expect."""

    def estimate(self, model: Any, X: Any) -> Floats:
        """Return a fitted model's estimates."""

    def predict(self, model: Any, X: Any) -> Floats:
        """Return a fitted model's predictions."""

    def predict_members(self, model: Any, X: Any) -> dict[str, Floats]:
        """Return the predictions of each member of a blend, with NaN for what it does not give."""

    def null_prediction(self, y: Targets, train: Ints) -> Floats:
        """Return the one row of predictions that needs no column."""

    def shortfall(self, model: Any) -> str | None:
        """Return a note if the model gives too little to `predict` from, and needs `complete`."""

    def raw_scores(self, model: Any, X: Any) -> Floats:
        """Return what such a model does give."""

    def complete(self, model: Any, held_out_scores: Floats, y: Targets) -> Any:
        """Return a stand-in for such a model, which learns the rest from held-out raw scores."""

    def row_loss(self, y: Targets, estimates: Floats) -> Floats:
        """Return a loss (..., rows) of estimates (..., rows, k), for a column's importance."""

    def risks(self, y: Targets, predictions: Floats) -> list[Risks]:
        """Return the yes-or-no questions that the predictions answer, the main one first."""

    def sample_size(
        self, y: Targets, n_terms: int, ours: Mapping[str, float], null: Mapping[str, float]
    ) -> SampleSize:
        """Return the rows needed for ``n_terms`` encoded columns, given these scores."""

    def observed_columns(self, y: Targets) -> dict[str, Labels]:
        """Return the targets as the columns of a table of predictions."""

    def predicted_columns(self, predictions: Floats) -> dict[str, Labels]:
        """Return the predictions as the columns of that table."""

    def settings(self) -> dict[str, Any]:
        """Return the keywords of ``evaluate`` that choose this outcome again."""

    def facts(self, y: Targets) -> dict[str, Any]:
        """Describe the targets in plain data, for the top level of evaluation.json."""
