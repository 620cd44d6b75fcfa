"""What the rest of the package may ask of a kind of target."""

from collections.abc import Mapping
from typing import Any, Protocol

from numpy.typing import NDArray

from fewrows.numerics.arrays import Floats, Ints, Labels
from fewrows.outcomes.metric import Metric

Targets = NDArray[Any]
"""The outcome of each row, encoded as numbers, with the rows along the first axis."""


class Outcome(Protocol):
    """A kind of target, with what was chosen about it. It holds nothing of any one row.

    A model's *estimates* of some rows are an array (rows, k): the probabilities, the number or the
    risk. Its *predictions* are those columns followed by all else that is scored or written out.
    """

    @property
    def metrics(self) -> Mapping[str, Metric]:
        """The rows of a summary."""

    @property
    def ranking(self) -> str:
        """The metric that shows any signal, and is the permutation test's statistic."""

    @property
    def baseline_names(self) -> tuple[str, str]:
        """The names of the guess and of the equation."""

    def encode(self, y: Any) -> Targets:
        """Read the user's y, or raise InputError."""

    def decode(self, y: Targets) -> Any:
        """Return what an estimator's ``fit`` takes."""

    def strata(self, y: Targets) -> Ints:
        """Number the sets of rows to spread over folds. One that lies in one unit is not scored."""

    def name_strata(self, strata: Ints) -> str:
        """Complete "there are only 3 rows of ..."."""

    def rankable(self, y: Targets) -> Ints | Floats:
        """Return each target as one code or one number, for a rank test of the columns."""

    def estimate(self, model: Any, X: Any) -> Floats:
        """Return a fitted model's estimates."""

    def predict(self, model: Any, X: Any) -> Floats:
        """Return a fitted model's predictions."""

    def predict_members(self, model: Any, X: Any) -> dict[str, Floats]:
        """Return the predictions of each member of a blend, and none for another model."""

    def guess(self, y: Targets, train: Ints) -> Floats:
        """Return the one row of predictions that needs no column."""

    def shortfall(self, model: Any) -> str | None:
        """Return a note if the model gives too little to `predict` from, and needs `complete`."""

    def raw_scores(self, model: Any, X: Any) -> Floats:
        """Return what such a model does give."""

    def complete(self, model: Any, held_out_scores: Floats, y: Targets) -> Any:
        """Return a stand-in for such a model, which learns the rest from held-out raw scores."""

    def row_loss(self, y: Targets, estimates: Floats) -> Floats:
        """Return a loss (..., rows) of estimates (..., rows, k), for a column's importance."""

    def observed_columns(self, y: Targets) -> dict[str, Labels]:
        """Return the targets as the columns of a table of predictions."""

    def predicted_columns(self, predictions: Floats) -> dict[str, Labels]:
        """Return the predictions as the columns of that table."""
