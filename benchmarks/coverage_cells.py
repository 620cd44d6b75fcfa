"""The simulated populations from which the coverage benchmark draws its tables."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import log_ndtr
from sklearn import metrics

from tests.survival_oracles import concordance

N_COLUMNS = 10
N_INFORMATIVE = 4
ROWS_PER_GROUP = 4


@dataclass(frozen=True)
class Cell:
    """A population and a table size. Rows of a group share 70% of their variance."""

    name: str
    n_rows: int
    grouped: bool

    outcome: ClassVar[str]
    horizon: ClassVar[float | None] = None

    @property
    def key(self) -> str:
        return f"{self.name.replace(' ', '-')}-{self.n_rows}"

    def draw_table(self, rng: np.random.Generator) -> tuple[np.ndarray, Any, np.ndarray | None]:
        """Return X, y and groups."""
        groups = np.arange(self.n_rows) // (ROWS_PER_GROUP if self.grouped else 1)
        shared, own = rng.normal(size=(2, self.n_rows, N_COLUMNS + 1))
        normal = np.sqrt(0.7) * shared[groups] + np.sqrt(0.3) * own
        return *self.rows_from(normal, rng), groups if self.grouped else None

    def draw_fresh(self, n_rows: int, rng: np.random.Generator) -> tuple[np.ndarray, Any]:
        """Return rows of new groups."""
        return self.rows_from(rng.normal(size=(n_rows, N_COLUMNS + 1)), rng)

    def rows_from(self, normal: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, Any]:
        """Return X and y from normal columns, of which the last is the outcome's own noise."""
        raise NotImplementedError

    def true_scores(self, y: Any, predictions: np.ndarray) -> dict[str, float]:
        """Return the metrics by definitions that owe nothing to the code on trial."""
        raise NotImplementedError


@dataclass(frozen=True)
class NumberCell(Cell):
    """A curved signal in four columns, with ``signal`` times the spread of normal noise.

    Heavy tails are Student's t on 4 degrees of freedom. A skewed target is e to the power of half
    the standardised one.
    """

    signal: float
    shape: str = "normal"

    outcome = "number"

    def rows_from(self, normal: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, Any]:
        X, noise = normal[:, :-1], normal[:, -1]
        if self.shape == "heavy":
            noise = noise / np.sqrt(rng.chisquare(4, len(X)) / 2)
        y = self.signal * _curve(X) + noise
        return X, np.exp(y / np.hypot(self.signal, 1) / 2) if self.shape == "skewed" else y

    def true_scores(self, y: Any, predictions: np.ndarray) -> dict[str, float]:
        return {
            "rmse": metrics.root_mean_squared_error(y, predictions[:, 0]),
            "mae": metrics.mean_absolute_error(y, predictions[:, 0]),
            "r2": metrics.r2_score(y, predictions[:, 0]),
        }


@dataclass(frozen=True)
class ClassCell(Cell):
    """Columns are normal, and rows of a group share their class.

    In the first four, class means lie ``separation`` apart, and the fourth spreads wider in each
    later class if there is any signal, so the best boundary is curved.
    """

    shares: tuple[float, ...]
    separation: float

    outcome = "classes"

    def draw_table(
        self, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Return X, y and groups. Class counts are random, but never under two units."""
        size = ROWS_PER_GROUP if self.grouped else 1
        while True:
            labels = rng.choice(len(self.shares), self.n_rows // size, p=self.shares)
            if np.bincount(labels, minlength=len(self.shares)).min() >= 2:
                break
        groups = np.repeat(np.arange(len(labels)), size)
        shared, own = rng.normal(size=(2, self.n_rows, N_COLUMNS))
        noise = np.sqrt(0.7) * shared[groups] + np.sqrt(0.3) * own
        return (
            self._columns(noise, labels[groups]),
            labels[groups],
            groups if self.grouped else None,
        )

    def draw_fresh(self, n_rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return rows of new groups, in the population's exact class shares."""
        y = np.repeat(
            np.arange(len(self.shares)), np.rint(n_rows * np.array(self.shares)).astype(int)
        )
        return self._columns(rng.normal(size=(len(y), N_COLUMNS)), y), y

    def true_scores(self, y: Any, predictions: np.ndarray) -> dict[str, float]:
        proba = predictions[:, :-1]
        one_hot, predicted = np.eye(proba.shape[1])[y], proba.argmax(axis=1)
        return {
            "accuracy": metrics.accuracy_score(y, predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
            "roc_auc": metrics.roc_auc_score(one_hot, proba),
            "log_loss": metrics.log_loss(y, proba),
            "brier": ((proba - one_hot) ** 2).sum(axis=1).mean(),
        }

    def _columns(self, noise: np.ndarray, y: np.ndarray) -> np.ndarray:
        X = noise.copy()
        if self.separation:
            X[:, N_INFORMATIVE - 1] *= 1 + 0.5 * y
        # The corners of an equilateral triangle of side 1, laid over the informative columns.
        corners = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])
        plane = np.array([[1, 1, 1, 1], [1, -1, 1, -1]]) / 2
        X[:, :N_INFORMATIVE] += self.separation * corners[y] @ plane
        return X


@dataclass(frozen=True)
class TimeCell(Cell):
    """Exponential times, whose log hazard is a curved signal of spread ``signal``.

    The average row has an even chance of the event by the horizon. Follow-up ends at a time that
    is uniform up to ``longest``.
    """

    signal: float
    longest: float

    outcome = "time"
    horizon = 0.7

    def draw_table(self, rng: np.random.Generator) -> tuple[np.ndarray, Any, np.ndarray | None]:
        """Return X, y and groups, with two units or more on each side of the horizon."""
        while True:
            X, y, groups = super().draw_table(rng)
            units = np.arange(len(y)) if groups is None else groups
            is_later = y["time"] > self.horizon
            if min(len(set(units[side])) for side in (is_later, y["event"] & ~is_later)) >= 2:
                return X, y[["time", "event"]], groups

    def rows_from(self, normal: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, Any]:
        X = normal[:, :-1]
        uncensored = -log_ndtr(normal[:, -1]) / np.exp(self.signal * _curve(X))
        end = rng.uniform(0, self.longest, len(X))
        seen = {"time": np.minimum(uncensored, end), "event": uncensored <= end}
        return X, pd.DataFrame(seen | {"uncensored": uncensored})

    def true_scores(self, y: Any, predictions: np.ndarray) -> dict[str, float]:
        """The horizon's are of the uncensored times. Harrell's concordance is of those seen."""
        happened, (risk, score) = y["uncensored"] <= self.horizon, predictions.T
        return {
            "concordance": concordance(y["time"], y["event"], score),
            "brier": metrics.brier_score_loss(happened, risk),
            "roc_auc": metrics.roc_auc_score(happened, risk),
        }


def _curve(X: np.ndarray) -> np.ndarray:
    return (X[:, :3].sum(axis=1) + (X[:, 3] ** 2 - 1) / np.sqrt(2)) / 2


SIZES = (60, 200)
CELLS: dict[str, list[Cell]] = {
    "classes": [
        ClassCell(name, n_rows, name == "groups", shares, separation)
        for name, shares, separation in [
            ("no signal", (0.7, 0.3), 0.0),
            ("moderate signal", (0.7, 0.3), 1.4),
            ("strong signal", (0.7, 0.3), 3.5),
            ("three classes", (0.5, 0.3, 0.2), 2.0),
            ("rare class", (0.92, 0.08), 2.0),
            ("groups", (0.6, 0.4), 1.8),
        ]
        for n_rows in SIZES
    ],
    "number": [
        NumberCell(name, n_rows, name == "groups", signal, shape)
        for name, signal, shape in [
            ("no signal", 0.0, "normal"),
            ("strong signal", 3.0, "normal"),
            ("heavy tails", 1.0, "heavy"),
            ("skewed", 1.5, "skewed"),
            ("groups", 1.2, "normal"),
        ]
        for n_rows in SIZES
    ],
    "time": [
        TimeCell(name, n_rows, name == "groups", signal, longest)
        for name, signal, longest in [
            ("no signal", 0.0, 2.5),
            ("light censoring", 1.0, 10.0),
            ("heavy censoring", 1.0, 1.0),
            ("strong signal", 2.5, 2.5),
            ("groups", 1.2, 2.5),
        ]
        for n_rows in SIZES
    ],
}
