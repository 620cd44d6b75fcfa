"""The simulated populations from which the coverage benchmark draws its tables."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, logit, ndtr

HORIZON = 0.7
_SHARED = 0.7  # The share of their variance that the rows of a group have in common.
_ROWS_PER_GROUP = 4


@dataclass(frozen=True)
class Cell:
    """A population and a table size.

    Columns are normal. The first three act on the outcome along a line, and the fourth along a
    parabola; together they have a spread of ``signal``, in units of the noise, log-odds or log
    hazard.
    """

    outcome: str
    name: str
    n_rows: int
    signal: float
    n_columns: int = 8

    @property
    def key(self) -> str:
        return f"{self.outcome}-{self.name.replace(', ', '-').replace(' ', '-')}-{self.n_rows}"

    def draw_table(self, rng: np.random.Generator) -> tuple[np.ndarray, Any, np.ndarray | None]:
        """Return X, y and groups, with at least three rows or groups of each outcome."""
        is_grouped = "groups" in self.name
        groups = np.arange(self.n_rows) // (_ROWS_PER_GROUP if is_grouped else 1)
        while True:
            shared, own = rng.normal(size=(2, self.n_rows, self.n_columns + 1))
            X, y = self._rows(np.sqrt(_SHARED) * shared[groups] + np.sqrt(1 - _SHARED) * own, rng)
            if all(len(set(groups[side])) >= 3 for side in self._sides(y)):
                y = y[["time", "event"]] if self.outcome == "time" else y
                return X, y, groups if is_grouped else None

    def draw_fresh(self, rng: np.random.Generator) -> tuple[np.ndarray, Any]:
        """Return enough rows, each of a new group, to stand for the population."""
        return self._rows(rng.normal(size=(max(30 * self.n_rows, 3_000), self.n_columns + 1)), rng)

    def _sides(self, y: Any) -> list[np.ndarray]:
        if self.outcome == "time":
            return [y["time"] > HORIZON, y["event"] & (y["time"] <= HORIZON)]
        n_classes = 3 if "three" in self.name else 4 if self.outcome == "ordered" else 2
        return [] if self.outcome == "number" else [y == label for label in range(n_classes)]

    def _rows(self, normal: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, Any]:
        X, noise = normal[:, :-1], normal[:, -1]
        signal = self.signal * (X[:, :3].sum(axis=1) + (X[:, 3] ** 2 - 1) / np.sqrt(2)) / 2
        if self.outcome == "number":
            if "heavy tails" in self.name:  # Student's t on 4 degrees of freedom
                noise = noise / np.sqrt(rng.chisquare(4, len(X)) / 2)
            y = signal + noise
            return X, np.exp(y / np.hypot(self.signal, 1) / 2) if "skewed" in self.name else y
        if self.outcome == "time":
            time = -log_ndtr(noise) / np.exp(signal)
            end = rng.uniform(0, 1.0 if "censoring" in self.name else 3.0, len(X))
            seen = {"time": np.minimum(time, end), "event": time <= end, "uncensored": time}
            return X, pd.DataFrame(seen)
        latent = signal + logit(ndtr(noise))
        if self.outcome == "ordered":
            return X, np.searchsorted([-1.0, 0.5, 2.0], latent)
        if "three" in self.name:
            other = self.signal * (X[:, 0] - X[:, 1]) / np.sqrt(2) + rng.logistic(size=len(X))
            return X, np.where(latent > 0.7, 2, 1 * (other > 0))
        return X, 1 * (latent > (3.0 if "rare" in self.name else 0.7))


def _cells(outcome: str, *lines: tuple[str, dict[int, float]]) -> list[Cell]:
    return [
        Cell(outcome, name, n_rows, signal, 100 if "wide" in name else 8)
        for name, signals in lines
        for n_rows, signal in signals.items()
    ]


# A modest signal is one that the classical test finds in about four studies of five.
CELLS = [
    *_cells(
        "number",
        ("none", {60: 0.0, 200: 0.0}),
        ("none, skewed, groups", {100: 0.0}),
        ("modest", {60: 0.66, 400: 0.23}),
        ("strong", {60: 3.0, 200: 1.5}),
        ("heavy tails", {60: 1.0, 200: 0.36}),
        ("skewed", {60: 1.5, 200: 0.5}),
        ("groups", {60: 1.2, 200: 0.35}),
        ("wide", {80: 1.5}),
    ),
    *_cells(
        "classes",
        ("none", {60: 0.0, 200: 0.0}),
        ("none, groups", {100: 0.0}),
        ("modest", {60: 1.7, 400: 0.5}),
        ("strong", {60: 5.0, 200: 3.0}),
        ("rare", {200: 1.3}),
        ("three classes", {120: 1.2}),
        ("groups", {60: 2.5, 200: 1.2}),
    ),
    *_cells("ordered", ("none", {100: 0.0}), ("modest", {100: 0.9}), ("strong", {200: 2.5})),
    *_cells(
        "time",
        ("none", {60: 0.0, 200: 0.0}),
        ("none, groups", {100: 0.0}),
        ("modest", {60: 0.85, 400: 0.28}),
        ("strong", {100: 2.5}),
        ("heavy censoring", {200: 0.8}),
        ("groups", {60: 1.2, 200: 0.7}),
    ),
]
