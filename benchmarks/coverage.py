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
from fewrows.evaluation.design import Design, make_design
from fewrows.evaluation.fitting import Answers, Problem
from fewrows.evaluation.intervals import summarise
from fewrows.evaluation.metrics import METRICS, score_answers
from fewrows.files import replacing

FRESH_ROWS = 5_000


def run_draw(model: str, cell: Cell, seed: int, path: Path) -> None:
    """Store one table's held-out predictions, and the true scores of its delivered model."""
    rng = np.random.default_rng([seed, zlib.crc32(cell.key.encode())])
    X, y, groups = cell.draw_table(rng)
    design = make_design(y, groups, len(y), n_splits=5, n_repeats=3, seed=seed)
    problem = Problem(getattr(fewrows, model)(), X, design, seed)
    with threadpool_limits(1):
        answers = Answers.gather([problem.hold_out(*split) for split in design.splits()], design)
        X_fresh, y_fresh = cell.draw_fresh(FRESH_ROWS, rng)
        truth = true_scores(y_fresh, problem.fit(np.arange(len(y))).proba(X_fresh))
    arrays = {"y": y, "folds": design.folds, "truth": truth, **vars(answers)}
    if groups is not None:
        arrays["groups"] = design.groups
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)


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
    """Return the summary that the stored predictions give, with a column for the truth."""
    with np.load(path) as stored:
        y = stored["y"]
        design = Design(np.unique(y), y, stored.get("groups"), stored["folds"])
        scores = score_answers(Answers(stored["proba"], stored["predicted"]), design)
        return summarise(scores, design).assign(truth=stored["truth"])


def print_results(draws: pd.DataFrame) -> None:
    """Print the tables from a frame indexed by cell, seed and metric."""
    held = draws["truth"].between(draws["low"] - 1e-12, draws["high"] + 1e-12)
    # A draw's metrics fail together, so the draw is the unit of the simulation error.
    by_draw = held.groupby(["cell", "seed"]).mean()
    n_draws = len(by_draw) // len(CELLS)
    print(f"Overall coverage: {by_draw.mean():.1%} ± {by_draw.sem():.1%} (one standard error).")
    print(f"{n_draws} draws a cell: ± {np.sqrt(0.95 * 0.05 / n_draws):.1%} for a single entry.")
    below = (~held & (draws["truth"] < draws["low"])).mean()
    print(
        f"The truth was below the interval in {below:.1%}, above in {1 - held.mean() - below:.1%}."
    )
    print("\nCoverage:\n")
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
    draws = {(cell.key, seed): read_draw(path) for (cell, seed), path in paths.items()}
    print_results(pd.concat(draws, names=["cell", "seed", "metric"]))


if __name__ == "__main__":
    main()
