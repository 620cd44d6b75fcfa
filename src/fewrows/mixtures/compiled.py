"""The mixture's likelihood and the L-BFGS loop around it, compiled.

Logits are stored (logits, rows): the K gate rows, then each expert's C outputs. Every inner loop
therefore runs along contiguous rows of data, and is written so that LLVM vectorises it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fewrows.core.arrays import Floats
from fewrows.core.jit import jit

_MAX_EXPONENT = 200.0  # The product of two such exponentials is still far from underflow.
_BLOCK_ROWS = 256  # A block's logits stay in the processor's cache.
_MEMORY = 6
_ARMIJO = 1e-4
_BACKTRACK = 0.4
_MAX_BACKTRACKS = 40
_REFRESH_EVERY = 4
_WINDOW = 10


class SolverRows(NamedTuple):
    """The training data of one fit."""

    features: Floats  # (rows, features), centred
    targets: Floats  # class numbers, or a response in units of its noise
    weights: Floats  # sum to one
    feature_variances: Floats
    variance_prior: float  # κ in κ Σ_k (log v_k + 1 / v_k - 1), for Gaussian experts
    transposed_blocks: Floats


def make_rows(
    features: Floats, targets: Floats, weights: Floats, variance_prior: float
) -> SolverRows:
    """Keep the features in both orders: BLAS's thin products are twice as fast untransposed."""
    Z = np.ascontiguousarray(features)
    blocks = [Z[first : first + _BLOCK_ROWS].T for first in range(0, len(Z), _BLOCK_ROWS)]
    transposed = np.concatenate(blocks, axis=None)
    return SolverRows(Z, targets.copy(), weights, weights @ Z**2, variance_prior, transposed)


@jit
def has_settled(history: Floats, step: int, tol: float) -> bool:
    """Tell whether the last _WINDOW steps lowered the objective by less than a share ``tol``."""
    if step < _WINDOW:
        return False
    return history[step - _WINDOW] - history[step] <= tol * (abs(history[step]) + 0.01)


@jit
def _exp(x: float) -> float:
    """Return exp(x / 1024) ** 1024 by a Taylor polynomial, which vectorises as libm's exp cannot.

    The relative error is under 1e-12 for |x| < 20 and under 1e-5 up to the clipping point.
    """
    x = x if x > -_MAX_EXPONENT else -_MAX_EXPONENT
    r = (x if x < _MAX_EXPONENT else _MAX_EXPONENT) * (1 / 1024)
    power = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    for _ in range(10):
        power *= power
    return power


@jit
def _exponentiate(logits: Floats, top: Floats) -> None:
    """Replace each column by exp(column - its maximum), and leave the maxima in ``top``."""
    for i in range(len(top)):
        top[i] = logits[0, i]
    for k in range(1, len(logits)):
        for i in range(len(top)):
            top[i] = logits[k, i] if logits[k, i] > top[i] else top[i]
    for k in range(len(logits)):
        for i in range(len(top)):
            logits[k, i] = _exp(logits[k, i] - top[i])


@jit
def _softmax(logits: Floats, scratch: Floats) -> None:
    _exponentiate(logits, scratch)
    for i in range(len(scratch)):
        scratch[i] = logits[0, i]
    for k in range(1, len(logits)):
        for i in range(len(scratch)):
            scratch[i] += logits[k, i]
    for i in range(len(scratch)):
        scratch[i] = 1.0 / scratch[i]
    for k in range(len(logits)):
        for i in range(len(scratch)):
            logits[k, i] *= scratch[i]


# Each kind of expert writes its likelihoods h into ``fits`` and -∂ log h over its ``outputs``.


@jit
def _logistic_experts(outputs: Floats, y: Floats, fits: Floats) -> None:
    for k in range(len(fits)):
        for i in range(len(y)):
            sign = 1.0 - 2.0 * y[i]
            odds_against = _exp(sign * outputs[k, i])
            fit = 1.0 / (1.0 + odds_against)
            fits[k, i] = fit
            outputs[k, i] = sign * odds_against * fit


@jit
def _softmax_experts(outputs: Floats, y: Floats, fits: Floats, scratch: Floats) -> None:
    n_classes = len(outputs) // len(fits)
    for k in range(len(fits)):
        proba = outputs[k * n_classes : (k + 1) * n_classes]
        _softmax(proba, scratch)
        for i in range(len(y)):
            fits[k, i] = proba[int(y[i]), i]
            proba[int(y[i]), i] -= 1.0


@jit
def _gaussian_experts(
    outputs: Floats, y: Floats, log_variances: Floats, fits: Floats, log_units: Floats
) -> None:
    """A row's densities can all underflow, so they are given in units of exp(``log_units``)."""
    for k in range(len(fits)):
        precision = _exp(-log_variances[k])
        log_norm = log_variances[k] + math.log(2 * math.pi)
        for i in range(len(y)):
            error = outputs[k, i] - y[i]
            fits[k, i] = -0.5 * (log_norm + precision * error * error)
            outputs[k, i] = precision * error
    _exponentiate(fits, log_units)


@jit
def _infer_responsibilities(gate: Floats, fits: Floats, weights: Floats, total: Floats) -> float:
    """Replace h by α = π h / Σ π h, and return the weighted sum of -log Σ π h."""
    for i in range(len(total)):
        total[i] = 0.0
    for k in range(len(fits)):
        for i in range(len(total)):
            fits[k, i] *= gate[k, i]
            total[i] += fits[k, i]
    # Logarithms are slow, so take one of the product over consecutive rows of equal weight.
    loss, product, weight = 0.0, 1.0, weights[0]
    for i in range(len(total)):
        if weights[i] != weight or product < 1e-100:
            loss -= weight * math.log(product)
            product, weight = 1.0, weights[i]
        product *= total[i]
    for i in range(len(total)):
        total[i] = 1.0 / total[i]
    for k in range(len(fits)):
        for i in range(len(total)):
            fits[k, i] *= total[i]
    return loss - weight * math.log(product)


@jit
def _impose_responsibilities(gate: Floats, fits: Floats, weights: Floats, frozen: Floats) -> float:
    """Replace h by the given α, and return the weighted sum of -Σ α log(π h)."""
    loss = 0.0
    for i in range(len(weights)):
        for k in range(len(fits)):
            if frozen[i, k] > 0.0:
                loss -= weights[i] * frozen[i, k] * math.log(gate[k, i] * fits[k, i])
            fits[k, i] = frozen[i, k]
    return loss


@jit
def _variance_terms(
    slopes: Floats,
    alpha: Floats,
    weights: Floats,
    log_variances: Floats,
    prior: float,
    gradient: Floats,
) -> float:
    """Add to the log-variances' gradient, and return these rows' share of their prior."""
    loss = 0.0
    for k in range(len(log_variances)):
        variance = _exp(log_variances[k])
        for i in range(len(weights)):
            misfit = 1.0 - variance * slopes[k, i] * slopes[k, i]
            gradient[k] += weights[i] * (0.5 * alpha[k, i] * misfit + prior * (1 - 1 / variance))
            loss += weights[i] * prior * (log_variances[k] + 1 / variance - 1)
    return loss


@jit
def likelihood(
    logits: Floats,
    y: Floats,
    weights: Floats,
    frozen: Floats,
    log_variances: Floats,
    variance_prior: float,
    alpha: Floats,
    variance_gradient: Floats,
) -> float:
    """Return the negative log-likelihood and overwrite ``logits`` with its gradient.

    That is weight * (π - α) for the gate and weight * α * -∂ log h for the experts. ``alpha``
    (experts, rows) receives the responsibilities α. If ``frozen`` (rows, experts) has any rows it
    is taken for α, which gives the objective of EM's M-step.
    """
    n_experts = len(alpha)
    gate, outputs = logits[:n_experts], logits[n_experts:]
    scratch = np.empty(len(y))
    loss = 0.0
    _softmax(gate, scratch)
    if len(log_variances):
        _gaussian_experts(outputs, y, log_variances, alpha, scratch)
        loss -= np.dot(weights, scratch)
    elif len(outputs) == n_experts:
        _logistic_experts(outputs, y, alpha)
    else:
        _softmax_experts(outputs, y, alpha, scratch)
    if len(frozen):
        loss += _impose_responsibilities(gate, alpha, weights, frozen)
    else:
        loss += _infer_responsibilities(gate, alpha, weights, scratch)
    loss += _variance_terms(
        outputs, alpha, weights, log_variances, variance_prior, variance_gradient
    )
    for k in range(n_experts):
        for i in range(len(y)):
            gate[k, i] = weights[i] * (gate[k, i] - alpha[k, i])
    for m in range(len(outputs)):
        k = m * n_experts // len(outputs)
        for i in range(len(y)):
            outputs[m, i] *= weights[i] * alpha[k, i]
    return loss


class Factoring(NamedTuple):
    """How a vector θ holds a mixture: F (rank, features), H (logits, rank + 1), log-variances.

    The logits are H [F x; 1], and the penalty is Σ ridge θ² / 2.
    """

    n_experts: int
    n_logits: int
    rank: int
    ridge: Floats
    free: Floats  # 0 where H must stay zero, so that gate and experts keep separate factors


@jit
def _split(theta: Floats, factoring: Factoring, n_features: int) -> tuple[Floats, Floats, Floats]:
    rank, n_logits = factoring.rank, factoring.n_logits
    first = rank * n_features
    second = first + n_logits * (rank + 1)
    return (
        theta[:first].reshape((rank, n_features)),
        theta[first:second].reshape((n_logits, rank + 1)),
        theta[second:],
    )


@jit
def _add(target: Floats, factor: float, source: Floats) -> None:
    for j in range(len(target)):
        target[j] += factor * source[j]


@jit
def factored_objective(
    theta: Floats, rows: SolverRows, frozen: Floats, factoring: Factoring, activity: Floats
) -> tuple[float, Floats]:
    """Return the objective and its gradient. ``activity``, unless empty, gains Σ |∂ logit| / 2."""
    n_rows, n_features = rows.features.shape
    gradient, part = np.zeros(len(theta)), np.zeros(len(theta))
    F, H, log_variances = _split(theta, factoring, n_features)
    F_part, H_part, _ = _split(part, factoring, n_features)
    variance_gradient = _split(gradient, factoring, n_features)[2]
    value = 0.0
    for first in range(0, n_rows, _BLOCK_ROWS):
        last = min(first + _BLOCK_ROWS, n_rows)
        Z = rows.features[first:last]
        hidden = np.ones((len(F) + 1, len(Z)))
        block = rows.transposed_blocks[first * n_features : last * n_features]
        np.dot(F, block.reshape((n_features, len(Z))), hidden[:-1])
        logits = np.empty((len(H), len(Z)))
        np.dot(H, hidden, logits)
        value += likelihood(
            logits,
            rows.targets[first:last],
            rows.weights[first:last],
            frozen[first:last],
            log_variances,
            rows.variance_prior,
            np.empty((factoring.n_experts, len(Z))),
            variance_gradient,
        )
        np.dot(logits, hidden.T, H_part)
        np.dot(H.T, logits, hidden)
        np.dot(hidden[:-1], Z, F_part)
        _add(gradient, 1.0, part)
        for i in range(len(Z) if len(activity) else 0):
            for m in range(len(activity)):
                activity[m] += 0.5 * abs(logits[m, i])
    for j in range(len(theta)):
        part[j] = factoring.ridge[j] * theta[j]
        gradient[j] = (gradient[j] + part[j]) * factoring.free[j]
    return value + 0.5 * np.dot(part, theta), gradient


@jit
def _inverse_curvature(
    theta: Floats, rows: SolverRows, factoring: Factoring, activity: Floats
) -> Floats:
    """Return the inverse of a diagonal Hessian, taking ``activity`` for each logit's curvature."""
    variances = rows.feature_variances
    diagonal = np.ones(len(theta))
    F, H, _ = _split(theta, factoring, len(variances))
    F_diagonal, H_diagonal, _ = _split(diagonal, factoring, len(variances))
    mean_activity = 0.0
    for m in range(len(H)):
        H_diagonal[m, -1] = activity[m] + 1e-3
        mean_activity += activity[m] / len(H)
    for a in range(len(F)):
        factor_variance, factor_curvature = 0.0, 0.0
        for j in range(len(variances)):
            factor_variance += variances[j] * F[a, j] * F[a, j]
        for m in range(len(H)):
            curvature = 0.5 * (activity[m] + mean_activity)
            factor_curvature += curvature * H[m, a] * H[m, a]
            H_diagonal[m, a] = curvature * factor_variance
        for j in range(len(variances)):
            F_diagonal[a, j] = factor_curvature * variances[j]
    for j in range(len(theta)):
        diagonal[j] = 1.0 / (diagonal[j] + factoring.ridge[j] + 1e-8)
    return diagonal


@jit
def _direction(
    gradient: Floats, scaling: Floats, moves: Floats, changes: Floats, dots: Floats, count: int
) -> Floats:
    """Return the L-BFGS direction from the last of ``count`` pairs, which are kept in a ring."""
    direction = np.zeros(len(gradient))
    _add(direction, -1.0, gradient)
    shares = np.empty(_MEMORY)
    oldest = max(0, count - _MEMORY)
    for age in range(count - 1, oldest - 1, -1):
        slot = age % _MEMORY
        shares[slot] = np.dot(moves[slot], direction) / dots[slot]
        _add(direction, -shares[slot], changes[slot])
    secant = 1.0
    if count:
        slot, norm = (count - 1) % _MEMORY, 0.0
        for j in range(len(gradient)):
            norm += scaling[j] * changes[slot, j] * changes[slot, j]
        secant = dots[slot] / norm
    for j in range(len(gradient)):
        direction[j] *= secant * scaling[j]
    for age in range(oldest, count):
        slot = age % _MEMORY
        _add(direction, shares[slot] - np.dot(changes[slot], direction) / dots[slot], moves[slot])
    return direction


@jit
def lbfgs(
    theta: Floats,
    rows: SolverRows,
    frozen: Floats,
    factoring: Factoring,
    tol: float,
    history: Floats,
) -> tuple[int, bool]:
    """Lower the objective in place, for at most ``len(history) - 1`` steps.

    Returns the number of steps, and whether the objective settled.
    """
    moves, changes = np.empty((_MEMORY, len(theta))), np.empty((_MEMORY, len(theta)))
    dots, trial = np.empty(_MEMORY), np.empty(len(theta))
    activity = np.zeros(factoring.n_logits)
    history[0], gradient = factored_objective(theta, rows, frozen, factoring, activity)
    scaling = gradient
    count: Any = np.int64(0)  # Numba would compile _direction again for a literal 0.
    for step in range(1, len(history)):
        if len(activity):
            scaling = _inverse_curvature(theta, rows, factoring, activity)
        direction = _direction(gradient, scaling, moves, changes, dots, count)
        slope, length = np.dot(gradient, direction), 1.0
        for _ in range(_MAX_BACKTRACKS):
            for j in range(len(theta)):
                trial[j] = theta[j] + length * direction[j]
            activity = np.zeros(0 if step % _REFRESH_EVERY else factoring.n_logits)
            value, new_gradient = factored_objective(trial, rows, frozen, factoring, activity)
            if value < history[step - 1] + _ARMIJO * length * min(slope, 0.0):
                break
            length *= _BACKTRACK
        else:
            return step - 1, True  # What is left to gain is below rounding error.
        slot = count % _MEMORY
        for j in range(len(theta)):
            moves[slot, j], changes[slot, j] = trial[j] - theta[j], new_gradient[j] - gradient[j]
            theta[j] = trial[j]
        dots[slot] = np.dot(moves[slot], changes[slot])
        count = count + 1 if dots[slot] > 0.0 else 0
        history[step], gradient = value, new_gradient
        if has_settled(history, step, tol):
            return step, True
    return len(history) - 1, False
