"""The simulated populations from which the coverage benchmark draws its tables."""

from dataclasses import dataclass

import numpy as np

N_COLUMNS = 10
N_INFORMATIVE = 4
ROWS_PER_GROUP = 4


@dataclass(frozen=True)
class Cell:
    """A population and a table size.

    Columns are normal. In the first four, class means lie ``separation`` apart, and the fourth
    spreads wider in each later class if there is any signal, so the best boundary is curved.
    Rows of a group share their class and 70% of their variance.
    """

    name: str
    n_rows: int
    shares: tuple[float, ...]
    separation: float
    grouped: bool = False

    @property
    def key(self) -> str:
        return f"{self.name.replace(' ', '-')}-{self.n_rows}"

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

    def _columns(self, noise: np.ndarray, y: np.ndarray) -> np.ndarray:
        X = noise.copy()
        if self.separation:
            X[:, N_INFORMATIVE - 1] *= 1 + 0.5 * y
        # The corners of an equilateral triangle of side 1, laid over the informative columns.
        corners = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])
        plane = np.array([[1, 1, 1, 1], [1, -1, 1, -1]]) / 2
        X[:, :N_INFORMATIVE] += self.separation * corners[y] @ plane
        return X


CELLS = [
    Cell(name, n_rows, shares, separation, grouped)
    for name, shares, separation, grouped in [
        ("no signal", (0.7, 0.3), 0.0, False),
        ("moderate signal", (0.7, 0.3), 1.4, False),
        ("strong signal", (0.7, 0.3), 3.5, False),
        ("three classes", (0.5, 0.3, 0.2), 2.0, False),
        ("rare class", (0.92, 0.08), 2.0, False),
        ("groups", (0.6, 0.4), 1.8, True),
    ]
    for n_rows in (60, 200)
]
