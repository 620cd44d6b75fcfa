"""How often the table of associations is right, on simulated tables whose truth is known.

    python benchmarks/associations.py [--draws 500] [--rows 300] [--designs ...]

Four correlated normal columns have the slopes 0.7, -0.5, 0 and 0, and a yes-or-no column has 0.6.
"missing" empties 30% of the first and of the last column, more often where the second is high.
"groups" has 30 groups, each with one value of the yes-or-no column and one of the null fourth.
"few events" has two classes, and so many more null columns that a term has about 2.5 events.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from fewrows.equation.associations.added import added_test
from fewrows.equation.associations.table import find_associations
from fewrows.outcomes.classes import Classes
from fewrows.outcomes.numbers import Numbers
from fewrows.outcomes.times import Times

SLOPES = pd.Series({"a": 0.7, "b": -0.5, "c": 0.0, "d": 0.0, "e": 0.6})
DESIGNS = ("complete", "missing", "groups", "few events")
OUTCOMES = {
    "number": Numbers(),
    "two classes": Classes(np.arange(2), positive=1),
    "ordered": Classes(np.arange(3), order=np.arange(3)),
    "time": Times((1.0,)),
    "competing": Times((1.0,)),
}


def draw_outcome(kind: str, score: np.ndarray, uniform: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Invert the outcome's distribution, so that dependent ``uniform`` draws keep the slopes."""
    if kind in ("time", "competing"):
        share = 1.0 if kind == "time" else 0.45
        reached = (1 - uniform ** np.exp(-score)) / share
        time = -np.log(np.where(reached < 1, 1 - reached, np.modf(1e4 * uniform)[0]).clip(1e-12))
        return np.column_stack([np.minimum(time, end), (time < end) * (1 + (reached >= 1))])
    noisy = score + np.log(uniform / (1 - uniform))
    return noisy if kind == "number" else np.digitize(noisy, [0.5] if "two" in kind else [-0.5, 1])


def one_study(kind: str, design: str, n: int, seed: int) -> dict[str, float]:
    rng, groups = np.random.default_rng(seed), None
    X = pd.DataFrame(0.7 * (rng.normal(size=(n, 4)) + rng.normal(size=(n, 1))), columns=[*"abcd"])
    X["e"], noise = 1.0 * (X["c"] + rng.normal(size=n) > 0), rng.normal(size=n)
    if design == "groups":
        groups = np.arange(n) % 30
        X["d"], X["e"] = rng.normal(size=30)[groups], groups % 2
        noise = 0.5 * rng.normal(size=30)[groups] + 0.75**0.5 * noise
    y = draw_outcome(kind, (X @ SLOPES).to_numpy(), ndtr(noise), rng.uniform(0, 3, n))
    if design == "missing":
        for name in "ae":
            X[name] = X[name].mask(rng.random(n) < expit(X["b"] - 1.02))
    if design == "few events":
        X = X.join(pd.DataFrame(rng.normal(size=(n, int(n / 6) - 5))).add_prefix("null"))
    table = find_associations(OUTCOMES[kind], y, X, groups, seed=seed)
    terms = pd.DataFrame(table.as_plain_data()["terms"]).set_index("column").loc[SLOPES.index]
    ends = terms[["estimate", "low", "high"]]
    ends = (ends if kind == "number" else np.log(ends)).div(terms["per"].fillna(1), axis=0)
    covers = (ends["low"] < SLOPES) & (ends["high"] > SLOPES)
    checks = [(c.result.straightness, c.result.proportionality) for c in table.columns]
    null, real = (added_test(OUTCOMES[kind], y, X, [name], groups).p_value for name in "de")
    return {
        "covers": covers.mean(),
        "covers a": covers["a"],
        "covers e": covers["e"],
        "bias of a": ends["estimate"]["a"] - SLOPES["a"],
        "finds e": ends["low"]["e"] > 0,
        "checks' alarms": np.mean([p < 0.05 for both in checks for p in both if p is not None]),
        "added d": null < 0.05,
        "added e": real < 0.05,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=500)
    parser.add_argument("--rows", type=int, default=300)
    parser.add_argument("--designs", nargs="+", default=DESIGNS, choices=DESIGNS)
    options = parser.parse_args()
    found = {
        (design, kind): pd.DataFrame(
            one_study(kind, design, options.rows, seed) for seed in range(options.draws)
        ).mean()
        for design in options.designs
        for kind in OUTCOMES
        if design != "few events" or kind == "two classes"
    }
    print(pd.DataFrame(found).T.to_string(float_format="{:.3f}".format))
