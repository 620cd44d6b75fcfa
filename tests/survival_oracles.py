"""Survival statistics from other libraries, or by enumeration, for ours to be compared with."""

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg


def kaplan_meier(time, event):
    """Return SciPy's survival curve, as a function of times."""
    data = stats.CensoredData.right_censored(np.asarray(time), ~np.asarray(event, bool))
    return stats.ecdf(data).sf.evaluate


def cox_regression(X, time, event):
    return PHReg(np.asarray(time), np.asarray(X), np.asarray(event), ties="efron").fit()


def concordance(time, event, risk):
    """Return Harrell's C over every pair in which one row is known to have had its event first."""
    time, event, risk = np.asarray(time), np.asarray(event, bool), np.asarray(risk)
    credit = []
    for i in np.flatnonzero(event):
        outlived = (time > time[i]) | ((time == time[i]) & ~event)
        credit.append((1 + np.sign(risk[i] - risk[outlived])) / 2)
    return np.concatenate(credit).mean()


def fine_gray_loss(time, codes, scores):
    """Return minus the log partial likelihood, one risk set at a time, for times with no ties."""
    time, codes = np.asarray(time), np.asarray(codes)
    uncensored, total = kaplan_meier(time, codes == 0)(time), 0.0
    for i in np.flatnonzero(codes == 1):
        staying = (codes == 2) * uncensored[i] / np.maximum(uncensored, 1e-12)
        total += np.log(np.where(time >= time[i], 1.0, staying) @ np.exp(scores)) - scores[i]
    return total


def competing_rows(rng, n):
    """Return X, y and the true incidence by a time, as in Fine and Gray's (1999) simulation.

    The log subdistribution hazard ratios are 0.7, -0.5 and 0. Column c drives the other event.
    """
    X = rng.normal(size=(n, 3))
    ratios, draws = np.exp(X @ [0.7, -0.5, 0.0]), rng.random(n)

    def incidence(time):
        return 1 - (1 - 0.35 * (1 - np.exp(-time))) ** ratios

    ours, time = draws < incidence(np.inf), rng.exponential(np.exp(-0.5 * X[:, 2]))
    time[ours] = -np.log(1 - (1 - (1 - draws[ours]) ** (1 / ratios[ours])) / 0.35)
    end = rng.uniform(0, 4, n)
    y = {"time": np.minimum(time, end), "event": (time <= end) * (2 - ours)}
    return pd.DataFrame(X, columns=["a", "b", "c"]), pd.DataFrame(y), incidence
