"""DeepBoost's objectives, written from their formulas and sharing no code with the solver."""

from itertools import product

import cvxpy as cp
import numpy as np

from fewrows import DeepBoostClassifier

ONE_MODEL = {"n_bags": 1, "subsample": 1.0, "max_features": None, "learning_rate": 1.0}


def one_model(**options):
    return DeepBoostClassifier(**ONE_MODEL | options)


def grid_table(n_classes=2, n_rows=40, n_columns=2, n_values=4, seed=0):
    """Few distinct values, so that every stump can be listed, and noisy labels."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, n_values, (n_rows, n_columns)).astype(float)
    signal = X[:, 0] - X[:, 1] + rng.normal(size=n_rows)
    return X, signal.argsort().argsort() * n_classes // n_rows


def every_stump(X, n_classes):
    """Return h of shape (hypotheses, rows, classes), and each one's number of splits."""
    classes = range(n_classes)
    votes = [np.full(len(X), c) for c in classes] + [
        np.where(column > cut, right, left)
        for column in X.T
        for cut in np.unique(column)[:-1]
        for left, right in product(classes, classes)
        if left != right
    ]
    return np.eye(n_classes)[votes], (np.arange(len(votes)) >= n_classes).astype(int)


def hypotheses_of(model, X):
    """As ``every_stump``, for the hypotheses that a fitted model holds."""
    family = model.model_.hypotheses
    h = [family.scores(X, np.array([j]), np.ones(1)) for j in range(len(family))]
    return np.array(h), family.sizes()


def complexity(base, size, m, d):
    if base == "trees":
        return np.sqrt((4 * size + 2) * np.log2(d + 2) * np.log(m + 1) / m)
    if base == "monomials":
        count = 2 * sum(np.all(np.diff(f) >= 0) for f in product(range(d), repeat=size))
    else:
        count = 2 * m * d if size < 2 else 2 * m * m * d * (d - 1)
    return np.sqrt(2 * np.log(count) / m)


def penalties(model, sizes, m, d):
    r = np.array([complexity(model.base, size, m, d) for size in sizes])
    is_free = (sizes == 0) & getattr(model, "fit_intercept", False)
    return np.where(is_free, 0.0, model.complexity_penalty * r + model.l1_penalty)


def objective(model, X, y, weights, h, sizes, alpha):
    """Return F(alpha) as a CVXPY expression."""
    n_classes = h.shape[2]
    # Each row's lead over each other class, per unit weight: (rivals, rows, hypotheses).
    rows = np.arange(len(y))
    leads = np.array(
        [(h[:, rows, y] - h[:, rows, (y + k) % n_classes]).T for k in range(1, n_classes)]
    )
    if model.multiclass == "maxsum":
        leads = leads.min(axis=0, keepdims=True)
    offset = model.margin_offset or model.loss != "logistic"
    shortfalls = [float(offset) - lead @ alpha for lead in leads]
    if model.multiclass == "compsum":
        losses = cp.log_sum_exp(cp.vstack([np.zeros(len(y)), *shortfalls]), axis=0) / np.log(2)
    else:
        phi = {
            "exponential": cp.exp,
            "hinge": cp.pos,
            "logistic": lambda v: cp.logistic(v) / np.log(2),
        }[model.loss]
        losses = sum(map(phi, shortfalls))
    prices = penalties(model, sizes, weights.sum(), X.shape[1])
    return weights / weights.sum() @ losses + prices @ cp.abs(alpha)


def least_objective(model, X, y, weights, h, sizes, *, signed):
    alpha = cp.Variable(len(h), nonneg=not signed)
    return cp.Problem(cp.Minimize(objective(model, X, y, weights, h, sizes, alpha))).solve(
        "CLARABEL"
    )


def stored_objective(model, X, y, weights):
    """Return F at the fitted weights, from the stored model alone."""
    alpha = cp.Constant(model.model_.alphas)
    return objective(model, X, y, weights, *hypotheses_of(model, X), alpha).value
