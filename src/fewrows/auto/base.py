"""What the blends share: encoding the table, fitting the members and asking them."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from fewrows.auto.members import Member, Training, choose_members, fit_members
from fewrows.numerics.arrays import Floats, Ints
from fewrows.numerics.description import Description, describe_model
from fewrows.numerics.validation import encode_groups
from fewrows.table.encoder import TableEncoder, note_input_features
from fewrows.table.frames import as_table


class BaseAuto(BaseEstimator):
    """A blend on a raw table. An outcome adds its table of members and its stacking rule."""

    _members: ClassVar[Mapping[str, Member]]
    _blend_summary: ClassVar[str]

    members: Sequence[str]
    encoder_: TableEncoder
    noise_columns_: Ints

    @property
    def member_weights_(self) -> dict[str, float]:
        return dict(self.model_.weights)

    def _fit_members(self, X: Any, y: Any, groups: ArrayLike | None) -> Training:
        """Set every fitted attribute but ``model_``, and return the rows to stack on."""
        table = as_table(X)
        check_consistent_length(table, y)
        encoder = TableEncoder(self.categorical).set_output(transform="default")
        data = Training(encoder.fit_transform(table), y, encode_groups(groups, len(y)))
        self.members_, self.noise_columns_ = fit_members(
            self._members, self.members, data, self.random_state, self.n_jobs
        )
        self.encoder_ = encoder
        note_input_features(self, table)
        return data

    def _encoded(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.encoder_.model_.transform(X, owner=type(self).__name__)

    def _describe(self) -> Description:
        learners = vars(self).get("members_") or {
            name: member.build()
            for name, member in choose_members(self._members, self.members).items()
        }
        members = tuple(map(describe_model, learners.values()))
        n_hidden = len(getattr(self, "noise_columns_", ()))
        screen = (
            "A rank test (Kruskal-Wallis) screened the numeric predictors; in the final model, "
            f"{n_hidden:,} were used by the boosted trees alone."
        )
        return Description(
            name="auto",
            title="Blend",
            summary=self._blend_summary,
            holds_rows=any(member.holds_rows for member in members),
            reads_tables=True,
            members=members,
            remarks=(screen,) if n_hidden else (),
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
