"""How often do the 95% intervals hold the delivered model's true score?

Each draw evaluates a model on a simulated table, fits it on all of that table, and scores it on
fresh rows. Draws are kept in --store, so a stopped run resumes, and a change to the intervals is
checked without fitting again. Use a new folder after changing the model.
"""

import argparse
import sys
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn import metrics
from threadpoolctl import threadpool_limits

import fewrows
from benchmarks.common import print_table
from benchmarks.coverage_cells import CELLS, Cell
from fewrows.evaluation.folds import FoldPlan, plan_folds
from fewrows.evaluation.scoring import Scores
from fewrows.evaluation.training import Trainer
from fewrows.files import replacing
from fewrows.outcomes.classes import Classes, most_probable

METRICS = Classes.metrics
FRESH_ROWS = 5_000


def run_draw(model: str, cell: Cell, seed: int, path: Path) -> None:
    """Store one table's held-out predictions, and the true scores of its delivered model.

    Both have a first axis that runs over the model and then its members, if it has any.
    """
    rng = np.random.default_rng([seed, zlib.crc32(cell.key.encode())])
    X, y, groups = cell.draw_table(rng)
    X_fresh, y_fresh = cell.draw_fresh(FRESH_ROWS, rng)
    outcome = Classes.of(y)
    plan = plan_folds(outcome, y, groups, n_splits=5, n_repeats=3, seed=seed)
    trainer = Trainer(getattr(fewrows, model)(), X, plan, seed)

    def answer(train: np.ndarray, X_new: np.ndarray) -> list[np.ndarray]:
        fitted = trainer.fit(train)
        return [outcome.predict(fitted, X_new), *outcome.predict_members(fitted, X_new).values()]

    with threadpool_limits(1):
        by_fold = [answer(train, X[test]) for train, test in plan.splits()]
        truth = [true_scores(y_fresh, new[:, :-1]) for new in answer(np.arange(len(y)), X_fresh)]
    proba = [plan.gather(answers)[..., :-1] for answers in zip(*by_fold, strict=True)]
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, y=y, units=plan.units, folds=plan.folds, proba=proba, truth=truth)


def true_scores(y: np.ndarray, proba: np.ndarray) -> list[float]:
    """Return ``METRICS`` by scikit-learn's definitions, which owe nothing to the code on trial."""
    one_hot, predicted = np.eye(proba.shape[1])[y], proba.argmax(axis=1)
    return [
        metrics.accuracy_score(y, predicted),
        metrics.balanced_accuracy_score(y, predicted),
        metrics.roc_auc_score(one_hot, proba),
        metrics.log_loss(y, proba),
        ((proba - one_hot) ** 2).sum(axis=1).mean(),
    ]


def read_draw(path: Path) -> pd.DataFrame:
    """Return the intervals that the stored predictions give, with a column for the truth.

    Rival 0 is the model's own summary; the others are its paired differences from each member.
    """
    with np.load(path) as stored:
        plan = FoldPlan(Classes.of(stored["y"]), stored["y"], stored["units"], stored["folds"])
        ours, *members = (Scores.of(most_probable(p), plan) for p in stored["proba"])
        truth = stored["truth"]
    frames = [ours.summary().assign(truth=truth[0])] + [
        ours.minus(theirs).assign(truth=truth[0] - their_truth)
        for theirs, their_truth in zip(members, truth[1:], strict=True)
    ]
    return pd.concat(dict(enumerate(frames)))


def print_results(title: str, draws: pd.DataFrame) -> None:
    """Print coverage and widths from a frame indexed by cell, seed, rival and metric."""
    too_high = draws["truth"] < draws["low"] - 1e-12
    too_low = draws["truth"] > draws["high"] + 1e-12
    held = ~(too_high | too_low)
    # A draw's metrics fail together, so the draw is the unit of the simulation error.
    by_draw = held.groupby(["cell", "seed"]).mean()
    n_draws = len(by_draw) // len(CELLS)
    print(
        f"## {title}\n\nOverall coverage {by_draw.mean():.1%} ± {by_draw.sem():.1%} (one standard "
        f"error); the truth lay below the interval in {too_high.mean():.1%} and above it in "
        f"{too_low.mean():.1%}. With {n_draws} draws a cell, one entry's standard error is about "
        f"{np.sqrt(0.95 * 0.05 / n_draws):.1%}.\n"
    )
    _print_by_cell(held, "{:.1%}".format)
    print("Mean width:\n")
    _print_by_cell(draws["high"] - draws["low"], "{:.3f}".format)


def _print_by_cell(values: pd.Series, show: Callable[[float], str]) -> None:
    table = values.groupby(["cell", "metric"]).mean().unstack()[list(METRICS)]
    table["all"] = table.mean(axis=1)
    rows = [[cell.name, cell.n_rows, *map(show, table.loc[cell.key])] for cell in CELLS]
    print_table(["cell", "rows", *table.columns], [*rows, ["all", "", *map(show, table.mean())]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", type=Path, required=True, help="folder for the raw draws")
    parser.add_argument("--draws", type=int, default=200, help="tables per cell")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--model", default="AutoClassifier", help="a classifier in fewrows")
    options = parser.parse_args()

    folder = options.store / options.model
    folder.mkdir(parents=True, exist_ok=True)
    seeds = range(options.first_seed, options.first_seed + options.draws)
    paths = {(cell, seed): folder / f"{cell.key}-{seed}.npz" for seed in seeds for cell in CELLS}
    missing = [(*draw, path) for draw, path in paths.items() if not path.exists()]
    calls = (delayed(run_draw)(options.model, *draw) for draw in missing)
    for done, _ in enumerate(Parallel(options.jobs, return_as="generator")(calls), start=1):
        if done % (10 * len(CELLS)) == 0:
            print(f"{done} of {len(missing)} draws", file=sys.stderr)
    frames = {(cell.key, seed): read_draw(path) for (cell, seed), path in paths.items()}
    draws = pd.concat(frames, names=["cell", "seed", "rival", "metric"])
    paired = draws.index.get_level_values("rival") > 0
    print_results("The summary", draws[~paired])
    if paired.any():
        print_results("Paired differences from the members", draws[paired])


if __name__ == "__main__":
    main()
