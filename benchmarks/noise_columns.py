"""What 100 columns of noise cost AutoClassifier, with its screen and without."""

from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold

from benchmarks.common import data_parser, load_table, print_table, set_aside, table_names
from fewrows import AutoClassifier

N_NOISE_COLUMNS = 100


def held_out_loss(X: pd.DataFrame, y: np.ndarray, screens: bool = True) -> float:
    losses = []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        # Groups turn the screen off, and groups of one row leave the rest of the procedure alone.
        model = AutoClassifier().fit(X.iloc[train], y[train], None if screens else train)
        losses.append(log_loss(y[test], model.predict_proba(X.iloc[test]), labels=model.classes_))
    return float(np.mean(losses))


def log_ratios(data: Path, name: str) -> np.ndarray:
    X, y = load_table(data, name)
    noise = np.random.default_rng(0).normal(size=(len(y), N_NOISE_COLUMNS))
    noisy = X.join(pd.DataFrame(noise).add_prefix("noise"))
    losses = [held_out_loss(noisy, y), held_out_loss(noisy, y, screens=False)]
    return np.log(np.divide(losses, held_out_loss(X, y)))


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    names = table_names(options.data)
    ratios = np.array(Parallel(options.jobs)(delayed(log_ratios)(options.data, n) for n in names))
    unseen = np.isin(names, set_aside(names))
    rows = [
        [part, *(f"{ratio:.2f}" for ratio in np.exp(ratios[chosen].mean(axis=0)))]
        for part, chosen in (("development", ~unseen), ("set aside", unseen))
    ]
    print_table(["tables", "log-loss ratio, with the screen", "without"], rows)


if __name__ == "__main__":
    main()
