"""Survival statistics from other libraries, or by enumeration, for ours to be compared with."""

import numpy as np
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
