"""Simulated tables of the kinds that the blend has specialists for. Each gives (X, y)."""

import numpy as np
from scipy.special import expit


def spectra(rng: np.random.Generator, n: int, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """Six absorbers at 300 points, under scatter and a baseline. The target is one's percentage."""
    at = np.linspace(-1, 1, 300)
    widths = rng.uniform(*((0.01, 0.03) if kind == "sharp peaks" else (0.04, 0.25)), (6, 5, 1))
    bands = np.exp(-(((at - rng.uniform(-1, 1, (6, 5, 1))) / widths) ** 2))
    amounts = rng.dirichlet(np.full(6, 6.0), n)
    absorbance = amounts @ (rng.uniform(0.2, 1, (6, 5, 1)) * bands).sum(axis=1)
    baseline = 0.05 * rng.normal(size=(n, 4)) @ np.polynomial.legendre.legvander(at, 3).T
    X = rng.lognormal(0, 0.25, (n, 1)) * (absorbance + 0.4) + baseline
    X = 10**-X if kind == "reflectance" else X
    return X + rng.normal(0, 0.001, X.shape), 100 * amounts[:, 0] + rng.normal(0, 0.2, n)


def intensities(rng: np.random.Generator, n: int, n_markers: int) -> tuple[np.ndarray, np.ndarray]:
    """100 correlated log-normal columns with a dilution for each row; some differ by class."""
    logs = 0.3 * rng.normal(size=(n, 5)) @ rng.normal(size=(5, 100)) + rng.normal(0, 0.7, (n, 100))
    y = np.arange(n) % 2
    logs[:, :n_markers] += np.outer(y, rng.normal(0, 2.5 / np.sqrt(n_markers), n_markers))
    return np.exp(logs + rng.normal(0, 0.4, (n, 1)) + rng.normal(8, 2, 100)), y


def law(rng: np.random.Generator, n: int, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """A physical law, with noise of a twentieth of its spread."""
    if kind == "borehole":
        low, high = (
            [0.05, 100, 63e3, 990, 63, 700, 1120, 9855],
            [0.15, 5e4, 116e3, 1110, 116, 820, 1680, 12045],
        )
        radius, reach, upper, top, lower, bottom, length, flow = X = rng.uniform(
            low, high, (n, 8)
        ).T
        ratio = np.log(reach / radius)
        y = (
            upper
            * (top - bottom)
            / (ratio * (1 + upper / lower) + 2 * length * upper / (radius**2 * flow))
        )
    else:
        dose, time, weight, clearance, _ = X = np.exp(rng.uniform(-1.2, 1.2, (5, n)))
        level = dose / weight * (np.exp(-clearance * time / 3) - np.exp(-4 * time))
        y = level**2 / (0.3 + level**2)
    return X.T, y + rng.normal(0, y.std() / 20, n)


def separated(rng: np.random.Generator, n: int, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """Five log-normal columns, and two classes that nearly separate."""
    X = rng.lognormal(size=(n, 5))
    scores = {
        "cut-offs": np.where((X[:, 0] > 0.6) & (X[:, 1] < 2), 5.0, -5.0),
        "a ratio": 10 * np.log(X[:, 0] / X[:, 1]),
        "a sum": 10 * (X[:, 0] + X[:, 1] - X[:, 2] - 1.2),
    }
    return X, (rng.random(n) < expit(scores[kind])).astype(int)
