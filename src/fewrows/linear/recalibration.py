"""A new intercept and slope for the scores of a model that is already fitted."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.core.records import Record
from fewrows.linear.likelihoods import Likelihood, Multinomial
from fewrows.linear.model import LinearModel, OutcomeLink, SoftmaxLink
from fewrows.linear.solver import Solution, principal_design, ridge_solver
from fewrows.numerics.softmax_newton import fit_score_weights

_PENALTY = 1e-3  # Only keeps the slope finite.


class Recalibration(Record):
    """link(intercepts + slope · scores), for scores of shape (rows, outputs)."""

    slope: float
    intercepts: Annotated[Floats, "outputs"]
    link: OutcomeLink

    def __call__(self, scores: Floats) -> Floats:
        return self.link(self.intercepts + self.slope * scores)

    def applied_to(self, model: LinearModel) -> LinearModel:
        """Return the linear model that gives the recalibrated predictions by itself."""
        return replace(
            model,
            coefficients=self.slope * model.coefficients,
            intercepts=self.intercepts + self.slope * model.intercepts,
            link=self.link,
        )


def fit_recalibration(scores: Floats, likelihood: Likelihood) -> Recalibration:
    """Maximise the likelihood. Several classes get an intercept each, and share the slope."""
    if isinstance(likelihood, Multinomial):
        offsets = np.broadcast_to(
            np.eye(scores.shape[1])[:, None], (scores.shape[1], *scores.shape)
        )
        terms = np.concatenate([scores[None], offsets])
        unchanged, ridge = np.eye(len(terms))[0], _PENALTY * np.eye(len(terms))
        found = fit_score_weights(terms, likelihood.targets.T, unchanged, ridge)
        return Recalibration(float(found[0]), found[1:], SoftmaxLink())
    center, weights = scores.mean(), np.ones(len(scores))
    scale = scores.std() if np.ptp(scores) else np.inf
    Z, axes = principal_design((scores - center) / scale)
    solve = ridge_solver(likelihood, Z, weights[None], exact=True)
    solution = solve(_PENALTY, Solution.zero(likelihood, 1, Z.shape[1]))
    slope = float((axes @ solution.weights[0, 0, 1:])[0] / scale)
    link = likelihood.link(solution.scores(Z)[0], solution.log_gaps[0], weights)
    return Recalibration(slope, solution.weights[0, :, 0] - slope * center, link)
