"""The names and number formats that the page, the notebook and the terminal share."""

from collections.abc import Iterable

import numpy as np

from fewrows.numerics.description import describe_model
from fewrows.outcomes import class_metrics

METRICS = class_metrics.METRICS
LOSSES = [name for name, metric in METRICS.items() if metric.lower_is_better]
BASELINES = {"class_shares": "Guessing", "logistic": "Logistic regression"}


def rival_titles(estimator: object) -> dict[str, str]:
    """Return the title of each baseline and of each of the estimator's members, by name."""
    return BASELINES | {member.name: member.title for member in describe_model(estimator).members}


def percent(share: float, digits: int = 0) -> str:
    """Format a share, so that only none reads as 0% and only all as 100%."""
    if np.isnan(share):
        return "–"
    step = 10.0 ** -(digits + 2)
    if 1e-9 < share < step / 2:
        return f"<{step:.{digits}%}"
    if 1e-9 < 1 - share < step / 2:
        return f">{1 - step:.{digits}%}"
    return f"{share:z.{digits}%}"


def score(value: float, metric: str) -> str:
    """Format a metric's value: the accuracies in percent, the others with three decimals."""
    return percent(value, 1) if metric.endswith("accuracy") else f"{value:z.3f}".replace("-", "−")


def difference(value: float, metric: str) -> str:
    """Format a difference in a metric, with its sign even where it rounds to zero."""
    text = format(round(value, 12) + 0.0, "+.1%" if metric.endswith("accuracy") else "+.3f")
    return text.replace("-", "−")


def listed(items: Iterable[str]) -> str:
    """Return "a", "a and b" or "a, b and c"."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last
