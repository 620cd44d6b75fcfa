"""The two ε-insensitive risks beside the SVM, the least-squares SVM and the closed form.

Each draw takes a stratified training sample and a validation sample of the same size, and flips a
share of the labels in both. Every method has the same RBF kernel and three strengths of penalty,
keeps the one that is most accurate on the validation sample, and is scored on the true labels of
all the other rows. ± is the standard error, across tables, of the difference from the SVM.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.common import data_parser, load_table, print_table
from benchmarks.peers import plain_encoder
from benchmarks.vmatrix_effect import TABLES
from fewrows import EpsilonVSVC, VMatrixClassifier

SIZES = (25, 50, 100)
FLIPPED_SHARES = (0.0, 0.2)
N_DRAWS = 8
FACTORS = (1.0, 0.2, 5.0)  # Of each method's usual cost; the first wins a tie.

Maker = Callable[[float, dict[str, Any]], Any]
METHODS: dict[str, Maker] = {
    "SVM": lambda factor, kernel: SVC(C=2 * factor, gamma=kernel["gamma"]),
    "Least-squares SVM": lambda factor, kernel: VMatrixClassifier(
        alpha=0.5 / factor, v_shrinkage=1, **kernel
    ),
    "Closed form": lambda factor, kernel: VMatrixClassifier(alpha=0.1 / factor, **kernel),
    "Weighted risk": lambda factor, kernel: EpsilonVSVC("weighted", C=factor, **kernel),
    "Fredholm risk": lambda factor, kernel: EpsilonVSVC("fredholm", C=30 * factor, **kernel),
}


def accuracies(frame: Any, y: np.ndarray, size: int, share: float, seed: int) -> list[float]:
    drawn, test = train_test_split(
        np.arange(len(y)), train_size=2 * size, stratify=y, random_state=seed
    )
    train, validation = train_test_split(drawn, test_size=size, stratify=y[drawn], random_state=0)
    noisy = y ^ (np.random.default_rng(seed).random(len(y)) < share)
    X = plain_encoder().fit(frame.iloc[train]).transform(frame)
    kernel = {"gamma": 0.5 / X[train].var(axis=0).sum(), "standardize": False}
    scores = []
    for make in METHODS.values():
        models = [make(factor, kernel).fit(X[train], noisy[train]) for factor in FACTORS]
        best = max(models, key=lambda m: np.mean(m.predict(X[validation]) == noisy[validation]))
        scores.append(best.score(X[test], y[test]))
    return scores


def by_size_and_noise(data: Path) -> Iterator[list[object]]:
    tables = [(frame, y == y[0]) for frame, y in (load_table(data, name) for name in TABLES)]
    for share in FLIPPED_SHARES:
        for size in SIZES:
            draws = [[accuracies(*t, size, share, seed) for seed in range(N_DRAWS)] for t in tables]
            svm, *others = 100 * np.mean(draws, axis=1).T
            changes = (
                f"{np.mean(other - svm):+.1f} ± {np.std(other - svm, ddof=1) / len(svm) ** 0.5:.1f}"
                for other in others
            )
            yield [f"{share:.0%}", size, f"{svm.mean():.1f}", *changes]


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    with threadpool_limits(1):
        print_table(["Labels flipped", "Training rows", *METHODS], by_size_and_noise(data))


if __name__ == "__main__":
    main()
