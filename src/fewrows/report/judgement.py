"""What a study concluded from its scores. `study/verdict.py` decides it, and the pages word it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fewrows.evaluation.result import Result, Rival
from fewrows.table.cells.codebook import Codebook

Standing = Literal["ahead", "behind", "alike", "unknown"]
Strength = Literal["none", "weak", "moderate", "strong"]


class Strengths(NamedTuple):
    """The grade of a ranking score, and of each end of its interval."""

    estimate: Strength
    low: Strength
    high: Strength


@dataclass(frozen=True, eq=False, kw_only=True)
class Judgement:
    """Of a few centres, it speaks of the scores within them."""

    has_signal: bool
    """Whether the signal test rejects chance."""
    strength: Strengths
    """Of the model that was evaluated."""
    choice: Literal["model", "equation"] | None
    """Which to use, or None if neither is of use. An evaluated equation is the "model"."""
    strength_of_choice: Strengths
    is_provisional: bool
    """Whether the choice may well be two grades weaker than it scored, so needs validating."""
    strength_of_equation: Strengths
    standings: Mapping[Rival, Mapping[str, Standing]]
    """How the model stands to each baseline and member, metric by metric."""
    matters: Mapping[Rival, bool]
    """For each rival that lacks some columns, whether their test rejects chance."""
    faults: Mapping[str, int]
    """By measure of calibration, -1 or 1 if it is clearly below or above its ideal, else 0.

    They are the equation's, if that leads.
    """
    needs_recalibrating: bool
    """Whether it has merit in a new cohort, but at the wrong level or spread."""
    miscalibrated_centres: Mapping[str, float]
    """The ratio of observed to expected, in each centre where it is clearly not 1."""
    subgroups: Mapping[tuple[str, str], Standing | None]
    """By column and level, "behind" if the ranking score is clearly below that of all rows, else
    "ahead" if it is clearly above chance. None if there is no score."""
    more_rows_help: bool
    """Whether the learning curve still rises."""
    columns: tuple[str, ...]
    """Those of the delivered equation, if it chose them."""

    @property
    def leads_with_equation(self) -> bool:
        """Whether the pages speak first of the equation that stands beside the model."""
        return self.choice == "equation" and not self.needs_recalibrating

    @property
    def is_useful(self) -> bool:
        """Whether the model that was evaluated has found any of a real signal."""
        return self.has_signal and (self.strength.estimate != "none" or self.needs_recalibrating)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Judged(Result):
    """A result with what was concluded from it."""

    judgement: Judgement
    codebook: Codebook = field(default_factory=Codebook)
    unit: str = ""
    """The outcome's, if the file or the user gave one."""


def with_unit(title: str, result: Result) -> str:
    """Return the title of an axis that is in the outcome's unit."""
    return f"{title} ({result.unit})" if isinstance(result, Judged) and result.unit else title
