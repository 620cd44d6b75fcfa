"""DeepBoostRegressor alone, against CatBoost's stored scores on the same folds."""

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline

from benchmarks.common import data_parser, load_table, print_table, set_aside, table_names
from benchmarks.peers import plain_encoder
from fewrows import DeepBoostRegressor


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    peers = pd.read_csv(data / "regression_peers.csv").set_index(["peer", "dataset"])["rmse"]
    model = make_pipeline(plain_encoder(), DeepBoostRegressor(n_folds=10))
    names, ratios = table_names(data, "regression"), pd.Series(dtype=float)
    for name in names:
        frame, labels = load_table(data, name, "regression")
        y = labels.astype(float)
        errors = y - cross_val_predict(model, frame, y, cv=KFold(5, shuffle=True, random_state=0))
        ratios[name] = np.sqrt(np.mean(errors**2)) / peers["catboost", name]
    parts = {"development": ratios.drop(set_aside(names)), "set aside": ratios[set_aside(names)]}
    print_table(
        ["RMSE over CatBoost's", "geometric mean", "median", "best", "worst"],
        (
            [
                f"{len(part)} {label}",
                f"{np.exp(np.log(part).mean()):.2f}",
                f"{part.median():.2f}",
                *(f"{part[name]:.2f} ({name})" for name in (part.idxmin(), part.idxmax())),
            ]
            for label, part in parts.items()
        ),
    )


if __name__ == "__main__":
    main()
