"""What the blends share: encoding the table, fitting the members and asking them."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from fewrows.blend.members import Member, answer_of, choose_members, fit_members, held_out_of
from fewrows.blend.repeats import Repeats, fit_repeats
from fewrows.blend.targets import weights_as_groups_notes
from fewrows.core.arrays import Floats, Ints
from fewrows.core.description import Description, describe_model
from fewrows.core.training import TrainingRows
from fewrows.core.validation import encode_groups
from fewrows.core.weights import check_sample_weight
from fewrows.core.wording import warn
from fewrows.numerics.limits import Limits, fit_limits
from fewrows.table.encoder import TableEncoder, note_input_features
from fewrows.table.frames import as_table, take_rows


class BaseAuto(BaseEstimator):
    """A blend on a raw table. An outcome adds its table of members and its stacking rule.

    A ``fit`` checks its target, calls `_read` and `_fit_members`, and stacks what they return.
    """

    _members: ClassVar[Mapping[str, Member]]
    _blend_summary: ClassVar[str]

    members: Sequence[str]
    encoder_: TableEncoder
    limits_: Limits | None
    noise_columns_: Ints

    @property
    def member_weights_(self) -> dict[str, float]:
        return dict(self.model_.weights)

    def _read(
        self,
        X: Any,
        y: Any,
        groups: ArrayLike | None,
        sample_weight: ArrayLike | None,
        n_classes: int = 0,
    ) -> tuple[TrainingRows[Any], Floats]:
        """Learn how to encode the table, and return its rows, and their columns before clipping.

        ``y`` holds codes or numbers.
        """
        table = as_table(X)
        check_consistent_length(table, y)
        units, weights = encode_groups(groups, len(y)), check_sample_weight(sample_weight, len(y))
        warn(weights_as_groups_notes(groups, y))
        encoder, used = TableEncoder(self.categorical), np.flatnonzero(weights)
        encoder.set_output(transform="default")
        if weights.all():
            encoded = encoder.fit_transform(table)
        else:
            encoded = encoder.fit(take_rows(table, used)).transform(table)
        own_units = None if units is None else units[used]
        encoder.model_ = encoder.model_.with_domain(encoded[used], own_units)
        if self._describe().holds_rows:
            encoder.model_ = encoder.model_.with_fingerprints(encoded[used], own_units)
        self.encoder_, self.limits_ = encoder, fit_limits(encoded[used])
        note_input_features(self, table)
        return TrainingRows(self.limits_(encoded), y, weights, units, n_classes), encoded

    def _fit_members(
        self, rows: TrainingRows[Any], unclipped: Floats, table: Mapping[str, Member]
    ) -> tuple[dict[str, Floats], Floats]:
        """Set ``members_``, and return their held-out predictions and their prior shares."""
        self.members_, shares, self.noise_columns_ = fit_members(
            table, list(self._chosen(table)), rows, unclipped, self.random_state, self.n_jobs
        )
        return self._members_held_out(), shares

    def _chosen(self, table: Mapping[str, Member]) -> dict[str, Member]:
        return choose_members(table, self.members)

    def _members_held_out(self) -> dict[str, Floats]:
        return {name: held_out_of(member) for name, member in self.members_.items()}

    def _held_out(self) -> Floats:
        """Return the blend's predictions of the training rows, from fits that left each out."""
        return self.model_(self._members_held_out())

    def _repeats(self, given: TrainingRows[Any], fitted: TrainingRows[Any]) -> Repeats | None:
        """Recall copied rows, unless the members were chosen so that the file holds no row."""
        if given.groups is not None or fitted.groups is None or not self._describe().holds_rows:
            return None
        return fit_repeats(given, self._held_out())

    def _encoded(self, X: Any) -> Floats:
        check_is_fitted(self, "model_")
        return self.encoder_.model_.transform(X, owner=type(self).__name__)

    def _answers(self, encoded: Floats, *, everyone: bool = False) -> dict[str, Floats]:
        """Return the answers of the members that have weight, or of every one."""
        clipped = self._limited(encoded)
        return {
            name: answer_of(self.members_[name], encoded if self._members[name].suits else clipped)
            for name, weight in self.member_weights_.items()
            if weight or everyone
        }

    def _blended(self, encoded: Floats, repeats: Repeats | None) -> Floats:
        blend = self.model_(self._answers(encoded))
        return blend if repeats is None else repeats(self._limited(encoded), blend)

    def _limited(self, encoded: Floats) -> Floats:
        return encoded if self.limits_ is None else self.limits_(encoded)

    def _describe(self) -> Description:
        learners = vars(self).get("members_") or {
            name: member.build()
            for name, member in self._chosen(self._members).items()
            if member.suits is None
        }
        members = tuple(map(describe_model, learners.values()))
        remarks = tuple(remark for member in members for remark in member.remarks)
        n_hidden = len(getattr(self, "noise_columns_", ()))
        screen = (
            f"A rank test ({'Kruskal-Wallis' if is_classifier(self) else 'Spearman'}) screened the "
            f"numeric predictors; in the final model, {n_hidden:,} were withheld from every "
            "general-purpose learner but the boosted trees."
        )
        return Description(
            name="auto",
            title="Blend",
            summary=self._blend_summary,
            holds_rows=any(member.holds_rows for member in members),
            reads_tables=True,
            members=members,
            remarks=(*remarks, screen) if n_hidden else remarks,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
