"""How regression members learn from censored times, and how their risk scores become one."""

from collections.abc import Mapping

import numpy as np
import scipy

from fewrows.core.arrays import Floats
from fewrows.core.records import Record, require
from fewrows.core.training import TrainingRows
from fewrows.linear.cox import Cox
from fewrows.linear.model import HazardLink
from fewrows.numerics.survival import FollowUp, log_rank_scores, on_leaving, survival_curve

# The prior's standard deviations: of the weights' sum, and of each weight.
_TOTAL_SPREAD, _SPREAD = 0.15, 0.12
_STRETCH = 1.5  # A bounded score levels off at high risks, so its slope understates the hazard.


class TimeBlend(Record):
    """The log hazard ratio is Σ_m weights[m] · z_m over the members m."""

    weights: dict[str, float]
    link: HazardLink
    member_links: dict[str, HazardLink]
    """The baseline of each member on its own."""

    def check(self) -> None:
        require(np.isfinite(list(self.weights.values())).all(), "weights must be finite")
        require(self.weights.keys() == self.member_links.keys(), "each member needs a baseline")

    def __call__(self, answers: Mapping[str, Floats]) -> Floats:
        return np.sum([self.weights[name] * z for name, z in answers.items()], axis=0)


def hazard_targets(follow_up: FollowUp, weights: Floats) -> Floats:
    """Return a number for each row whose mean, given the row, is about its log hazard ratio.

    It is Peto and Peto's score: S(t) + S(t-) - 1 for an event at t, and S(t) - 1 for a row censored
    then. Unlike the log-rank score it is bounded, and it looks most at the earlier events. To first
    order its mean rises with the log hazard ratio by its covariance with the log-rank score, which
    it is divided by.
    """
    survival = survival_curve(follow_up, weights)
    at_the_end = on_leaving(survival, follow_up, weights)
    scores = at_the_end + follow_up.event * survival.just_before(follow_up.time) - 1
    slope = np.average(scores * log_rank_scores(follow_up, weights), weights=weights)
    return _STRETCH * scores / (slope or 1.0)


def fit_time_blend(
    held_out: Mapping[str, Floats], shares: Floats, rows: TrainingRows[Floats], follow_up: FollowUp
) -> TimeBlend:
    """Weigh the members by Cox's model of their held-out scores, and take the baseline from it."""
    used, rows = rows.weights > 0, rows.with_weight()
    answers, cox = np.array([z[used] for z in held_out.values()]), Cox(follow_up.take(used))
    weights = stack_hazards(answers, cox, shares / shares.sum(), rows.effective_weights)
    link, *own = (
        cox.link(z[None], np.empty(0), rows.weights) for z in (weights @ answers, *answers)
    )
    return TimeBlend(
        dict(zip(held_out, weights.tolist(), strict=True)),
        link,
        dict(zip(held_out, own, strict=True)),
    )


def stack_hazards(answers: Floats, cox: Cox, prior: Floats, row_weights: Floats) -> Floats:
    """Return the most probable weights of ``answers`` (members, rows), given a normal prior.

    Each keeps a hundredth of its prior weight, so that the blend always ranks the rows.
    """
    loss, n_members = cox.loss(row_weights[None]), len(prior)
    together = _TOTAL_SPREAD**2 * np.outer(prior, prior)
    precision = np.linalg.inv(together + _SPREAD**2 * (np.eye(n_members) - 1 / n_members))

    def objective(weights: Floats) -> tuple[float, Floats]:
        found = loss((weights @ answers)[None, None], np.empty((1, 0)))
        pull = precision @ (weights - prior)
        return found.value[0] + (weights - prior) @ pull / 2, answers @ found.slope[0, 0] + pull

    bounds = [(weight / 100, None) for weight in prior]
    return scipy.optimize.minimize(objective, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
