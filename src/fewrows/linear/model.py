"""A fitted linear model, and the links that turn its scores into predictions."""

from typing import Annotated

import numpy as np
from scipy.special import expit, softmax

from fewrows.core.arrays import Bools, Floats, Ints
from fewrows.core.records import Record, require
from fewrows.core.wording import warn
from fewrows.numerics.limits import Limits
from fewrows.numerics.prediction_intervals import OutcomeRange


class CumulativeLink(Record):
    """P(class k or above) = 1 / (1 + exp(cuts[k - 1] - score)). Two classes have one cut, at 0."""

    cuts: Annotated[Floats, "cuts"]

    def check(self) -> None:
        require((np.diff(self.cuts) >= 0).all(), "cuts must not fall")

    def __call__(self, scores: Floats) -> Floats:
        # σ(a) - σ(b) = σ(a) σ(-b) (1 - exp(b - a)), which keeps small probabilities exact.
        edges = np.r_[-np.inf, self.cuts, np.inf]
        return expit(scores - edges[:-1]) * expit(edges[1:] - scores) * -np.expm1(-np.diff(edges))


class SoftmaxLink(Record):
    """Each class's probability is in proportion to exp(its score)."""

    def __call__(self, scores: Floats) -> Floats:
        return softmax(scores, axis=1)


class IdentityLink(Record):
    """The prediction is the score, held within what the outcome can be."""

    possible: OutcomeRange

    def __call__(self, scores: Floats) -> Floats:
        return self.possible(scores[:, 0])


class HazardLink(Record):
    """The prediction is the score, and S(t) = exp(-H(t) exp(score)).

    The baseline H is linear between ``times``, and level after the last of them.
    """

    times: Annotated[Floats, "knots"]
    cumulative_hazard: Annotated[Floats, "knots"]
    horizon: float
    """The time by which risk is given if no other is asked for."""
    has_competing: bool = False
    """If so, H is Fine and Gray's, and 1 - S is the cumulative incidence."""

    def check(self) -> None:
        require(len(self.times) > 0 and (np.diff(self.times) > 0).all(), "times must rise")
        rises = np.diff(self.cumulative_hazard, prepend=0.0)
        require((np.isfinite(rises) & (rises >= 0)).all(), "the hazard must not be negative")

    def __call__(self, scores: Floats) -> Floats:
        return scores[:, 0]

    def survival(self, risk_scores: Floats, times: Floats) -> Floats:
        """Return S of shape (rows, times), with a warning if nothing is known so late."""
        if (latest := times.max(initial=0.0)) > self.times[-1]:
            note = (
                f"The time {latest:.10g} is past the follow-up of the training rows, which ends by "
                f"{self.times[-1]:.10g}. Survival is held level from there, so it is too high."
            )
            warn([note])
        with np.errstate(divide="ignore", over="ignore"):
            log_baseline = np.log(np.interp(times, self.times, self.cumulative_hazard))
            return np.exp(-np.exp(risk_scores[:, None] + log_baseline))


OutcomeLink = CumulativeLink | SoftmaxLink | IdentityLink | HazardLink


class CurveTerms(Record):
    """Each term is ln(x - knot) or else max(x - knot, 0)³, of the value x in its column."""

    columns: Annotated[Ints, "terms"]
    knots: Annotated[Floats, "terms"]
    is_log: Annotated[Bools, "terms"]

    def __call__(self, X: Floats) -> Floats:
        return self.of_values(X[:, self.columns])

    def of_values(self, values: Floats) -> Floats:
        beyond = np.maximum(values - self.knots, 0.0)
        return np.log(beyond, out=beyond * beyond * beyond, where=self.is_log)


class LinearModel(Record):
    """link(intercepts + coefficients @ features), in the units of the input.

    The features are the columns, held within their limits, and then the terms of any curves.
    """

    limits: Limits
    means: Annotated[Floats, "features"]
    """The average training row, from which a column's contribution is measured."""
    coefficients: Annotated[Floats, "outputs features"]
    intercepts: Annotated[Floats, "outputs"]
    link: OutcomeLink
    penalty: float
    curves: CurveTerms | None = None

    def check(self) -> None:
        lowest, curves = self.limits.lowest, self.curves
        n_terms = len(curves.columns) if curves else 0
        require(len(lowest) + n_terms == len(self.means), "each column needs limits")
        if curves:
            require(np.isin(curves.columns, range(len(lowest))).all(), "a curve needs a column")
            require(np.isfinite(curves.knots).all(), "knots must be finite")
            is_defined = ~curves.is_log | (lowest[curves.columns] > curves.knots)
            require(is_defined.all(), "a logarithm needs positive values")

    def __call__(self, X: Floats) -> Floats:
        return self.link(self.scores(X))

    def scores(self, X: Floats) -> Floats:
        """Return the linear predictors, of shape (rows, outputs)."""
        X = self.limits(X)
        features = np.hstack([X, self.curves(X)]) if self.curves else X
        return features @ self.coefficients.T + self.intercepts
