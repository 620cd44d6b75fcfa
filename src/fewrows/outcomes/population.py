"""From a case-control sample to the population in which a model will be used."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from fewrows.outcomes.risks import Risks


@dataclass(frozen=True)
class Population:
    """The share of cases in the population, and in the sample."""

    prevalence: float
    sample_share: float

    @property
    def shift(self) -> float:
        """What Bayes's rule adds to every log-odds of being a case."""
        return float(logit(self.prevalence) - logit(self.sample_share))

    def weighted(self, risks: Risks) -> Risks:
        """Return the population's risks, with weights by which the rows stand for it."""
        of_case = self.prevalence / self.sample_share
        of_control = (1 - self.prevalence) / (1 - self.sample_share)
        weights = np.where(risks.happened, of_case, of_control)
        return risks._replace(risk=shifted(risks.risk, self.shift), weights=weights)


def shifted(probability: Any, shift: float) -> Any:
    """Add ``shift`` to the log-odds."""
    return expit(logit(np.clip(probability, 0.0, 1.0)) + shift)
