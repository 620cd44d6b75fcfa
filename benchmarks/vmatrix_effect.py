"""What V adds to V = I: by sample size, with a known P(y|x), and under covariate shift.

Every figure is a mean over draws that both sides share; ± is the standard error of the difference.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.special import expit
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from benchmarks.common import data_parser, load_table, print_table
from benchmarks.peers import plain_encoder
from fewrows import VMatrixClassifier, VMatrixClassifierCV

Truth = Callable[[np.ndarray], np.ndarray]
Table = tuple[np.ndarray, np.ndarray]

# The two-class development tables that have at least 300 rows.
TABLES = (
    "bands",
    "breastcancer",
    "credit",
    "german",
    "haberman",
    "heart",
    "ionosphere",
    "musk1",
    "vote",
)
DRAWS_BY_SIZE = {20: 20, 50: 20, 100: 20, 200: 8, None: 3}
N_SIMULATIONS = 40
TRUTHS: dict[str, tuple[int, Truth]] = {
    "logistic, 1 column": (1, lambda X: expit(2 * X[:, 0])),
    "sine, 1 column": (1, lambda X: 0.5 + 0.4 * np.sin(2.5 * X[:, 0])),
    "XOR, 2 columns": (2, lambda X: expit(3 * X[:, 0] * X[:, 1])),
    "logistic, 5 columns": (5, lambda X: expit(X.sum(axis=1))),
}


def paired(differences: np.ndarray) -> str:
    error = np.std(differences, ddof=1) / np.sqrt(len(differences))
    return f"{np.mean(differences):+.4f} ± {error:.4f}"


def scores(model: VMatrixClassifierCV, X: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    return log_loss(y, model.predict_proba(X)), model.score(X, y)


def summary(results: np.ndarray) -> list[str]:
    """``results`` has the axes (table, V = I or V, log-loss or accuracy)."""
    plain, change = results[:, 0].mean(axis=0), results[:, 1] - results[:, 0]
    return [f"{plain[0]:.3f}", paired(change[:, 0]), f"{plain[1]:.3f}", paired(change[:, 1])]


def by_sample_size(data: Path) -> Iterator[list[object]]:
    def one_draw(frame: object, y: np.ndarray, size: int | None, seed: int) -> list[object]:
        train, test, y_train, y_test = train_test_split(
            frame, y, train_size=size or 0.8, stratify=y, random_state=seed
        )
        encoder, n = plain_encoder().fit(train), len(y_train)
        X, X_test = encoder.transform(train), encoder.transform(test)
        models = (VMatrixClassifierCV(shrinkage) for shrinkage in (1, n / (n + 500)))
        return [scores(model.fit(X, y_train), X_test, y_test) for model in models]

    tables = [load_table(data, name) for name in TABLES]
    for size, n_draws in DRAWS_BY_SIZE.items():
        results = [[one_draw(*table, size, seed) for seed in range(n_draws)] for table in tables]
        yield [size or "80% of each table", *summary(np.mean(results, axis=1))]


def simulate(truth: Truth, X: np.ndarray, rng: np.random.Generator) -> Table:
    """Draw labels until both classes are present."""
    while np.ptp(y := 1 * (rng.random(len(X)) < truth(X))) == 0:
        pass
    return X, y


def rmse(model: VMatrixClassifier | VMatrixClassifierCV, truth: Truth, X: np.ndarray) -> float:
    return np.sqrt(np.mean((model.predict_proba(X)[:, 1] - truth(X)) ** 2))


def against_first(errors: list[list[float]]) -> list[str]:
    first, *others = np.transpose(errors)
    return [f"{first.mean():.3f}", *(paired(other - first) for other in others)]


def with_known_truth() -> Iterator[list[object]]:
    models = [
        VMatrixClassifierCV(1),
        VMatrixClassifierCV(),
        VMatrixClassifierCV(v_kernel="gaussian", form="product"),
        VMatrixClassifierCV(1, invariants="first_moments"),
    ]
    for name, (n_columns, truth) in TRUTHS.items():
        for n_rows in (30, 100):
            errors = []
            for rng in map(np.random.default_rng, range(N_SIMULATIONS)):
                X, y = simulate(truth, rng.normal(size=(n_rows, n_columns)), rng)
                new = rng.normal(size=(1000, n_columns))
                errors.append([rmse(model.fit(X, y), truth, new) for model in models])
            yield [name, n_rows, *against_first(errors)]


def under_simulated_shift() -> Iterator[list[object]]:
    """Labelled rows come from N(0, 1), and unlabelled and scored rows from N(1, 0.4²)."""

    def truth(X: np.ndarray) -> np.ndarray:
        return expit(2 * X[:, 0] ** 2 - 2)

    for name, make, shrinkage in [
        ("linear kernel", lambda **options: VMatrixClassifier("linear", **options), 0.0),
        ("self-tuning", VMatrixClassifierCV, "auto"),
    ]:
        errors = []
        for rng in map(np.random.default_rng, range(N_SIMULATIONS)):
            X, y = simulate(truth, rng.normal(size=(200, 1)), rng)
            unlabeled, new = rng.normal(1, 0.4, (2, 500, 1))
            models = [
                make(v_shrinkage=1).fit(X, y),
                make(v_shrinkage=shrinkage).fit(X, y, unlabeled),
                make(v_shrinkage=shrinkage, v_kernel="gaussian").fit(X, y, unlabeled),
            ]
            errors.append([rmse(model, truth, new) for model in models])
        yield [name, *against_first(errors)]


def under_biased_sampling(data: Path) -> Iterator[list[object]]:
    """80 labelled rows favour one end of the first principal component; the rest are scored."""
    results = []
    for name in TABLES:
        frame, y = load_table(data, name)
        X = plain_encoder().fit_transform(frame)  # Uses no labels; here every row's X is known.
        component = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)[0][:, 0]
        draws = []
        for seed in range(20):
            rng = np.random.default_rng(seed)
            odds = expit((-1) ** seed * 2 * component / component.std())
            train = rng.choice(len(y), 80, replace=False, p=odds / odds.sum())
            if len(set(y[train])) == 2:
                labelled, rest = (X[train], y[train]), np.delete(np.arange(len(y)), train)
                models = [
                    VMatrixClassifierCV(1).fit(*labelled),
                    VMatrixClassifierCV().fit(*labelled),
                    VMatrixClassifierCV().fit(*labelled, X[rest]),
                ]
                draws.append([scores(model, X[rest], y[rest]) for model in models])
        results.append(np.mean(draws, axis=0))
    yield ["the labelled rows", *summary(np.array(results)[:, [0, 1]])]
    yield ["the scored rows, unlabelled", *summary(np.array(results)[:, [0, 2]])]


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    on_tables = ["Log-loss, V = I", "Change with V", "Accuracy, V = I", "Change with V"]
    changes = ["RMSE, V = I", "Change with step V", "Change with Gaussian V"]
    with threadpool_limits(1):
        print_table(["Training rows", *on_tables], by_sample_size(data))
        print_table(
            ["P(y given x)", "Rows", *changes, "Change with invariants"], with_known_truth()
        )
        print_table(["Model", *changes], under_simulated_shift())
        print_table(["Measure", *on_tables], under_biased_sampling(data))


if __name__ == "__main__":
    main()
