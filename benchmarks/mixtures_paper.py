"""Tables 1 and 3 of Zhang, Yu, Ji and Wang (2017): test errors beside the published ones."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.common import data_parser, load_table, print_table
from fewrows import MixtureOfExpertsClassifier, MixtureOfExpertsClassifierCV

N_SPLITS = 10
KERNELS = {"ring": "rbf", "ionosphere": "rbf", "musk1": "poly", "lsvt": "poly", "sonar": "rbf"}
PUBLISHED = {  # error %, in the order of KERNELS
    "TMOE, linear": (None, 12.3, 10.9, 11.2, 21.2),
    "TMOE, kernel": (40.6, 6.0, 10.7, 23.3, 19.8),
    "RMOE": (15.9, 12.2, 14.8, 17.5, 23.5),
    "No penalty, one fit": (None,) * 5,
    "No penalty, six fits": (None,) * 5,
    "L1 logistic": (50.9, 12.2, 20.0, 19.2, 27.2),
    "SVM": (42.1, 6.1, 12.1, 23.2, 23.0),
    "AdaBoost": (13.2, 10.3, 18.5, 18.1, 20.9),
    "Bagged SVM": (30.6, 7.0, 13.1, 15.7, 15.7),
}


def make_ring_and_plane(seed: int, n_per_class: int = 100) -> tuple[np.ndarray, ...]:
    """A Gaussian blob inside a noisy ring, in a random plane of 50 columns, and 50 of noise.

    The paper draws the ring's angle, in turns, from a normal; wrapped, that is all but uniform.
    """
    rng = np.random.default_rng(seed)
    blob = rng.normal(scale=2.0, size=(n_per_class, 2))
    angle = rng.uniform(0.0, 2 * np.pi, n_per_class)
    ring = 6.0 * np.column_stack([np.cos(angle), np.sin(angle)]) + rng.normal(size=blob.shape)
    plane = np.linalg.qr(rng.normal(size=(50, 2)))[0]
    X = np.hstack([np.vstack([blob, ring]) @ plane.T, rng.normal(size=(2 * n_per_class, 50))])
    return X, np.repeat([1, 0], n_per_class), np.vstack([plane, np.zeros_like(plane)])


def make_ring(seed: int, n_per_class: int = 100) -> tuple[np.ndarray, ...]:
    return make_ring_and_plane(seed, n_per_class)[:2]


def halves(data: Path, name: str) -> Iterator[list[np.ndarray]]:
    """Yield random 50/50 splits, z-scored by the training half; the ring is drawn anew for each."""
    table = None if name == "ring" else load_table(data, name)
    for seed in range(N_SPLITS):
        X, y = table or make_ring(seed)
        X_train, X_test, *labels = train_test_split(X, y, test_size=0.5, random_state=seed)
        scaler = StandardScaler().fit(X_train)
        yield [scaler.transform(X_train), scaler.transform(X_test), *labels]


def fit_unpenalised(X: np.ndarray, y: np.ndarray, n_starts: int) -> MixtureOfExpertsClassifier:
    """The classic mixture, with the paper's ten experts."""
    return MixtureOfExpertsClassifier(10, penalty=None, n_starts=n_starts).fit(X, y)


def fit_svm(X: np.ndarray, y: np.ndarray, kernel: str) -> SVC:
    grid: dict[str, Any] = {"C": [0.1, 1, 10, 100]}
    if kernel == "rbf":
        grid["gamma"] = np.array([0.1, 0.3, 1, 3]) / X.shape[1]
    else:
        grid |= {"degree": [2, 3], "coef0": [1.0]}
    return GridSearchCV(SVC(kernel=kernel), grid, cv=3).fit(X, y).best_estimator_


def fit_bagged_svm(X: np.ndarray, y: np.ndarray, kernel: str) -> BaggingClassifier:
    return BaggingClassifier(fit_svm(X, y, kernel), 25, random_state=0).fit(X, y)


def fit_l1_logistic(X: np.ndarray, y: np.ndarray, _: str) -> GridSearchCV:
    model = LogisticRegression(l1_ratio=1.0, solver="liblinear", random_state=0)
    # Before scikit-learn 1.8, l1_ratio alone does not choose the penalty.
    if model.get_params().get("penalty") == "l2":
        model.set_params(penalty="l1", l1_ratio=None)
    return GridSearchCV(model, {"C": np.geomspace(0.01, 100, 9)}, cv=3).fit(X, y)


def fit_adaboost(X: np.ndarray, y: np.ndarray, _: str) -> GridSearchCV:
    model = AdaBoostClassifier(DecisionTreeClassifier(), n_estimators=100, random_state=0)
    return GridSearchCV(model, {"estimator__max_depth": [1, 3]}, cv=3).fit(X, y)


METHODS: dict[str, Callable[[np.ndarray, np.ndarray, str], Any]] = {
    "TMOE, linear": lambda X, y, _: MixtureOfExpertsClassifierCV().fit(X, y),
    "TMOE, kernel": lambda X, y, kernel: MixtureOfExpertsClassifierCV(kernel=kernel).fit(X, y),
    "RMOE": lambda X, y, _: MixtureOfExpertsClassifierCV(8, penalty="l1").fit(X, y),
    "No penalty, one fit": lambda X, y, _: fit_unpenalised(X, y, n_starts=1),
    "No penalty, six fits": lambda X, y, _: fit_unpenalised(X, y, n_starts=6),
    "L1 logistic": fit_l1_logistic,
    "SVM": fit_svm,
    "AdaBoost": fit_adaboost,
    "Bagged SVM": fit_bagged_svm,
}


def table_row(data: Path, method: str) -> list[str]:
    cells = [method]
    for (name, kernel), published in zip(KERNELS.items(), PUBLISHED[method], strict=True):
        errors = [
            100 * (1 - METHODS[method](X, y, kernel).score(X_test, y_test))
            for X, X_test, y, y_test in halves(data, name)
        ]
        beside = f" ({published})" if published else ""
        cells.append(f"{np.mean(errors):.1f} ± {np.std(errors, ddof=1):.1f}{beside}")
    return cells


if __name__ == "__main__":
    parser = data_parser(__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    options = parser.parse_args()
    print_table(
        ["Error % ± s.d. (published)", *KERNELS],
        (table_row(options.data, method) for method in options.methods),
    )
