"""Ridge logistic regression with its penalty tuned by cross-validation: the baseline to beat."""

import numpy as np
from scipy.optimize import minimize

from fewrows.numerics.arrays import Floats, Ints
from fewrows.numerics.folds import assign_folds, count_by_class
from fewrows.numerics.scaling import fit_scaling

PENALTIES = np.logspace(5, -4, 19)
_N_FOLDS = 5
_PATIENCE = 2
_OFFSET_PENALTY = 1e-6  # Keeps the intercept of a class finite in a fold that lacks the class.


def tuned_logistic_proba(
    X: Floats, y: Ints, groups: Ints | None, X_new: Floats, seed: int
) -> Floats:
    """Return probabilities for ``X_new``; ``y`` holds every class from 0 up.

    Walks down ``PENALTIES`` until the held-out log-loss stops falling. The model of each inner
    fold and the model of all rows are fitted side by side, each starting from its last solution.
    """
    Z, Z_new = _principal_axes(X, X_new)
    folds = assign_folds(y, _N_FOLDS, groups, seed)
    held_out = folds == np.arange(folds.max() + 2)[:, None]  # The last model holds out nothing.
    targets = (y == np.arange(y.max() + 1)[:, None]).astype(np.float64)
    scored = held_out & (count_by_class(y, folds)[y] > 1)

    weights = np.zeros((len(held_out), len(targets), Z.shape[1]))
    losses, models = [], []
    for penalty in PENALTIES:
        weights = fit_softmax(Z, targets, ~held_out, penalty, weights)
        losses.append(-(_log_proba(weights, Z) * targets).sum(axis=1)[scored].sum())
        models.append(weights[-1:])
        if len(losses) - 1 - np.argmin(losses) >= _PATIENCE and penalty <= 1.0:
            break
    best = np.argmin(losses) if scored.any() else np.abs(np.log(PENALTIES)).argmin()
    return np.exp(_log_proba(models[best], Z_new)[0].T)


def fit_softmax(Z: Floats, targets: Floats, used: Floats, penalty: float, start: Floats) -> Floats:
    """Minimise Σ_i used_mi · cross-entropy_i + penalty · |W_m|² / 2 for each model m.

    ``Z`` (rows, axes) has orthogonal columns, of which the first is the intercept; ``targets`` is
    (classes, rows), ``used`` is (models, rows) and the weights W are (models, classes, axes).
    """
    ridge = np.r_[_OFFSET_PENALTY, np.full(Z.shape[1] - 1, penalty)]
    # With orthogonal columns the Hessian is nearly diagonal, so this scaling makes it near I.
    step = (ridge + np.einsum("ij,ij->j", Z, Z) / (2 * len(targets))) ** -0.5
    used_targets = used[:, None] * targets

    def objective(scaled: Floats) -> tuple[float, Floats]:
        weights = scaled.reshape(start.shape) * step
        log_proba = _log_proba(weights, Z)
        residuals = used[:, None] * np.exp(log_proba) - used_targets
        gradient = (residuals.reshape(-1, len(Z)) @ Z).reshape(start.shape) + ridge * weights
        value = np.vdot(ridge * weights, weights) / 2 - np.vdot(used_targets, log_proba)
        return float(value), (gradient * step).ravel()

    options = {"gtol": 1e-3, "ftol": 1e-6, "maxiter": 200}
    found = minimize(
        objective, (start / step).ravel(), jac=True, method="L-BFGS-B", options=options
    )
    return found.x.reshape(start.shape) * step


def _log_proba(weights: Floats, Z: Floats) -> Floats:
    """Return log-probabilities of shape (models, classes, rows)."""
    scores = (weights.reshape(-1, Z.shape[1]) @ Z.T).reshape(*weights.shape[:2], len(Z))
    scores -= scores.max(axis=1, keepdims=True)
    return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))


def _principal_axes(X: Floats, X_new: Floats) -> tuple[Floats, Floats]:
    """Scale, centre and rotate both tables, and put a column of ones first.

    A rotation leaves a ridge model as it is, and leaves no more columns than rows.
    """
    scaling = fit_scaling(X)
    X, X_new = scaling(X), scaling(X_new)
    center = X.mean(axis=0)
    X, X_new = X - center, X_new - center
    wide = X.shape[1] > len(X)
    squares, vectors = np.linalg.eigh(X @ X.T if wide else X.T @ X)
    kept = squares > 1e-10 * squares.max(initial=0.0)
    axes = X.T @ (vectors[:, kept] / np.sqrt(squares[kept])) if wide else vectors[:, kept]
    return np.insert(X @ axes, 0, 1.0, axis=1), np.insert(X_new @ axes, 0, 1.0, axis=1)
