"""What the equations share: encoding the table, choosing its columns and fitting each stage."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from fewrows.blend.targets import units_of_copies
from fewrows.core.arrays import Floats, Ints
from fewrows.core.description import Description
from fewrows.core.errors import InputError
from fewrows.core.parameters import check_count, check_flag
from fewrows.core.records import Record
from fewrows.core.validation import draw_seeds, encode_groups
from fewrows.core.weights import check_sample_weight
from fewrows.core.wording import quoted, some, warn
from fewrows.equation.published import publish
from fewrows.evaluation.folds import are_centres
from fewrows.linear.encoded_rows import EncodedRows
from fewrows.linear.likelihoods import Likelihood, Squared
from fewrows.linear.model import LinearModel
from fewrows.linear.selection import TEACHER_SHARE
from fewrows.linear.tuning import RidgeFit
from fewrows.numerics.disclosure import MIN_ROWS
from fewrows.numerics.prediction_intervals import PredictionIntervals
from fewrows.table.columns.model import pick_columns, read_training_cells
from fewrows.table.columns.schema import WHY_LEFT_OUT, Schema
from fewrows.table.columns.sharing import shareable, shareable_model, warn_of_losses
from fewrows.table.encoder import TableEncoder, note_input_features
from fewrows.table.frames import Table, as_table, column_labels, take_rows
from fewrows.table.origin import origin_of


def remarks_on_update(model: Any, is_recalibrated: bool) -> list[str]:
    """Say what was done to a model after its fit."""
    if prevalence := origin_of(model).prevalence:
        return [f"Its log-odds were then shifted to a prevalence of {100 * prevalence:g}%."]
    recalibrated = "Its intercept and slope were then recalibrated on a new cohort."
    return [recalibrated] if is_recalibrated else []


def kept_among(columns: Iterable[Any], keep: Any) -> list[str]:
    """Return the columns that ``keep`` names, and that were therefore not chosen."""
    named = set(map(str, np.atleast_1d(keep)))
    return [name for name in map(str, columns) if name in named]


class Stage(Record):
    """The equation of the columns chosen so far."""

    linear: LinearModel
    intervals: PredictionIntervals | None


class BaseEquation(BaseEstimator):
    """Ridge regression on a raw table. An outcome adds its likelihood and its teacher."""

    encoder_: TableEncoder
    chosen_: Ints
    taught_: bool
    logged_: bool
    recalibrated_: bool
    stages_: tuple[Stage, ...]

    def __init__(
        self,
        *,
        curves: bool = False,
        max_columns: int | None = None,
        keep: Any = (),
        categorical: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.curves = curves
        self.max_columns = max_columns
        self.keep = keep
        self.categorical = categorical
        self.random_state = random_state

    @property
    def columns_(self) -> list[str]:
        check_is_fitted(self)
        return [self.encoder_.model_.schema.names[column] for column in self.chosen_]

    @property
    def equation_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return publish(self).frame()

    @property
    def model_(self) -> LinearModel:
        return self.stages_[-1].linear

    def _fit(
        self,
        X: Any,
        y: Any,
        likelihood: Likelihood,
        groups: ArrayLike | None,
        sample_weight: ArrayLike | None,
    ) -> Self:
        """Fit to the likelihood of ``y``, which is in the form that the teacher takes."""
        table = as_table(X)
        check_consistent_length(table, likelihood.strata)
        weights, units = check_sample_weight(sample_weight, len(y)), encode_groups(groups, len(y))
        used = weights > 0
        encoder, encoded = self._fit_encoder(
            table if used.all() else take_rows(table, used.nonzero()[0])
        )
        rows = EncodedRows(
            encoded,
            encoder.source_columns_,
            likelihood.take(used),
            weights[used],
            units_of_copies(encoded, np.asarray(y)[used]) if units is None else units[used],
            draw_seeds(self.random_state, 1)[0],
            likelihood.take(used) if check_flag("curves", self.curves) else None,
        )
        schema = encoder.model_.schema
        self._fit_stages(_across_centres(rows, y[used]), y[used], self._kept(table, schema), schema)
        self.encoder_, self.recalibrated_ = _narrowed(encoder, self.chosen_), False
        chosen = np.isin(rows.sources, self.encoder_.source_columns_)
        self.encoder_.model_ = self.encoder_.model_.with_domain(encoded[:, chosen], rows.groups)
        note_input_features(self, table)
        return self

    def _fit_encoder(self, table: Table) -> tuple[TableEncoder, Floats]:
        """Return an encoder that holds only what may be shared, and the encoded rows."""
        given = read_training_cells(table, self.categorical)
        keep = pick_columns(self.keep, column_labels(table), given.schema.names, "keep")
        shared = shareable(given, keep)
        warn_of_losses(given.schema, shared.schema)
        encoder = TableEncoder(self.categorical).set_output(transform="default")
        encoder.model_ = shareable_model(shared)
        note_input_features(encoder, table)
        return encoder, encoder.model_.encoding(shared.values)

    def _kept(self, table: Table, schema: Schema) -> list[int]:
        """Return the usable columns among ``keep``, after checking it against ``max_columns``."""
        picked = pick_columns(self.keep, column_labels(table), schema.names, "keep")
        keep = list(dict.fromkeys(picked))
        most = np.inf if self.max_columns is None else check_count("max_columns", self.max_columns)
        if len(keep) > most:
            raise InputError(
                f"keep names {len(keep)} columns, but max_columns is {self.max_columns}, which "
                "counts them too. Keep fewer, or allow more."
            )
        reasons = {column: WHY_LEFT_OUT.get(schema.kinds[column]) for column in keep}
        warn(
            f"Column {quoted(schema.names[column])} cannot be kept: {reason}."
            for column, reason in reasons.items()
            if reason
        )
        return [column for column in keep if not reasons[column]]

    def _fit_stages(self, rows: EncodedRows, y: Any, keep: list[int], schema: Schema) -> None:
        """Set the columns in order of entry, and the equation of each number of them."""
        count = min(self.max_columns or 0, len(schema.used))
        self.taught_, pupil = bool(len(keep) < count), rows
        if self.taught_:
            advice = self._teacher_predictions(rows, y)
            pupil = replace(rows, likelihood=rows.likelihood.taught(advice, TEACHER_SHARE))
        chosen = pupil.choose(keep, count) if count else schema.used
        subsets = [chosen[: size + 1] for size in range(count)] or [rows.sources.tolist()]
        fits = [pupil.fit(columns) for columns in subsets]
        intervals = self._fit_intervals(rows, y, keep, subsets, fits)
        self.chosen_ = np.array(chosen, np.int64)
        self.logged_ = bool(pupil.is_logged[np.isin(rows.sources, chosen)].any())
        models = (
            _for_unseen_cells(fit.model, rows, columns, schema)
            for fit, columns in zip(fits, subsets, strict=True)
        )
        self.stages_ = tuple(map(Stage, models, intervals))

    def _fit_intervals(
        self,
        rows: EncodedRows,
        y: Any,
        keep: list[int],
        subsets: list[list[int]],
        fits: list[RidgeFit],
    ) -> Sequence[PredictionIntervals | None]:
        """Return each stage's prediction intervals, for an outcome that has them."""
        return [None] * len(fits)

    def _teacher_predictions(self, rows: EncodedRows, y: Any) -> Floats:
        """Return the blend's held-out predictions of the rows."""
        raise NotImplementedError

    def _stages(self) -> list[Self]:
        """Return the fitted equation of 1, 2, ... ``max_columns`` columns, or else just this one.

        The last is repeated if usable columns ran out, so that every fold gives as many.
        """
        check_is_fitted(self)
        if self.max_columns is None:
            return [self]
        stages = []
        for size in range(1, min(self.max_columns, self.n_features_in_) + 1):
            stage = copy(self)
            stage.chosen_, stage.stages_ = self.chosen_[:size], self.stages_[:size]
            stage.encoder_ = _narrowed(self.encoder_, stage.chosen_)
            stages.append(stage)
        return stages

    def _ranked_labels(self) -> list[Any]:
        """Return the labels in the order in which the link gives their probabilities."""
        return []

    def _encoded(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.encoder_.model_.transform(X, owner=type(self).__name__)

    def _predictions(self, X: Any) -> Floats:
        encoded = self._encoded(X)
        return self.model_(encoded)

    def _described_as(self, regression: str) -> Description:
        kept = kept_among(getattr(self, "columns_", ()), self.keep) if self.max_columns else []
        remarks = [f"It was required to include {', '.join(kept)}."] if kept else []
        if getattr(self, "taught_", self.max_columns):
            remarks.append(
                f"Forward selection chose its {'other ' if kept else ''}predictors, up to "
                f"{self.max_columns} in all. The selection and the coefficients were fitted to a "
                f"target that was {TEACHER_SHARE:.0%} the held-out prediction of a blend of "
                f"flexible learners and {1 - TEACHER_SHARE:.0%} the observed outcome, after "
                "projection predictive inference (Piironen, Paasiniemi and Vehtari, 2020)."
            )
        if self.curves:
            remarks.append(self._about_curves())
        remarks += remarks_on_update(self, getattr(self, "recalibrated_", False))
        return Description(
            name="equation",
            title=f"{regression[0].upper()}{regression[1:]} regression",
            summary=f"{regression} regression with a ridge penalty chosen by cross-validation",
            explanation="Adds up one effect for each column, so it can be worked out by hand.",
            reads_tables=True,
            remarks=tuple(remarks),
        )

    def _about_curves(self) -> str:
        rule = (
            "A continuous predictor could enter as its logarithm or as a restricted cubic spline "
            "if that clearly raised the cross-validated likelihood"
        )
        if not hasattr(self, "stages_"):
            return f"{rule}."
        table, curves = self.encoder_.model_, self.model_.curves
        curved = np.unique(table.encoding.source[curves.columns]) if curves else ()
        names = some([table.schema.names[column] for column in curved], shown=10)
        if self.logged_:
            return (
                "Most continuous predictors were positive and skewed, so these entered as their "
                f"logarithms, which cross-validation clearly favoured: {names}."
            )
        return f"{rule}, which was so for {names}." if names else f"{rule}; that was so for none."

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
        return tags


def _across_centres(rows: EncodedRows, y: Any) -> EncodedRows:
    """Let tuning split a few centres, whose differing risks can otherwise shrink every slope away.

    A number's stay whole, since its prediction intervals must hold in a new centre.
    """
    is_risk = not isinstance(rows.likelihood, Squared)
    if is_risk and rows.groups is not None and are_centres(rows.likelihood.strata, rows.groups):
        return replace(rows, groups=units_of_copies(rows.X, y, quiet=True))
    return rows


def _for_unseen_cells(
    model: LinearModel, rows: EncodedRows, columns: list[int], schema: Schema
) -> LinearModel:
    """Settle what the training rows leave open.

    A column that was never negative is held at 0. A cell with none of its category's indicators,
    such as a new level, gets the levels' training shares, unless enough training rows were like it.
    """
    X, sources = rows.terms(columns), rows.sources[np.isin(rows.sources, columns)]
    coefficients, intercepts = model.coefficients.copy(), model.intercepts.copy()
    for column in np.intersect1d(columns, schema.columns_of("category")):
        levels = np.flatnonzero(sources == column)
        if np.count_nonzero(X[:, levels].sum(axis=1) == 0) < MIN_ROWS:
            average = np.average(coefficients[:, levels], axis=1, weights=model.means[levels])
            coefficients[:, levels] -= average[:, None]
            intercepts += average
    lowest = model.limits.lowest
    limits = replace(
        model.limits, lowest=np.where(X.min(axis=0) < 0, lowest, np.maximum(lowest, 0))
    )
    return replace(model, limits=limits, coefficients=coefficients, intercepts=intercepts)


def _narrowed(encoder: TableEncoder, columns: Ints) -> TableEncoder:
    """Return an encoder that needs, and remembers, only these of its columns."""
    narrow = copy(encoder)
    narrow.model_ = encoder.model_.narrowed(columns)
    return narrow
