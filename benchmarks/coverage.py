"""How often do the 95% intervals hold the delivered model's true score?

Each draw evaluates a model on a simulated table, fits it on all of that table, and scores it on
fresh rows. Draws are kept in --store, so a stopped run resumes, and a change to the intervals is
checked without fitting again. Use a new folder after changing the model.
"""

import argparse
import pickle
import sys
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.common import print_table
from benchmarks.coverage_cells import CELLS, Cell
from fewrows.core.files import replacing
from fewrows.evaluation.folds import FoldPlan, plan_folds
from fewrows.evaluation.scoring import Scores
from fewrows.evaluation.training import Trainer, quietly
from fewrows.outcomes.choice import outcome_of
from fewrows.study.kinds import KINDS

FRESH_ROWS = 5_000


def run_draw(kind: str, cell: Cell, seed: int, path: Path) -> None:
    """Store one table's held-out predictions, and the true scores of its delivered model.

    Both have a first axis that runs over the model and then its members, if it has any.
    """
    rng = np.random.default_rng([seed, zlib.crc32(cell.key.encode())])
    X, y, groups = cell.draw_table(rng)
    X_fresh, y_fresh = cell.draw_fresh(FRESH_ROWS, rng)
    estimator = KINDS[cell.outcome].estimator(kind)
    outcome = outcome_of(estimator, y, horizon=cell.horizon)
    plan = plan_folds(outcome, outcome.encode(y), groups, n_splits=5, n_repeats=3, seed=seed)

    def predict(train: np.ndarray, X_new: np.ndarray) -> list[np.ndarray]:
        model = Trainer(estimator, X, plan, seed).fit(train)
        return [outcome.predict(model, X_new), *outcome.predict_members(model, X_new).values()]

    with threadpool_limits(1), quietly():
        by_fold = [predict(train, X[test]) for train, test in plan.splits()]
        fresh = predict(np.arange(len(y)), X_fresh)
        truth = [cell.true_scores(y_fresh, predictions) for predictions in fresh]
    held_out = [plan.gather(predictions) for predictions in zip(*by_fold, strict=True)]
    fresh_plan = FoldPlan(outcome, outcome.encode(y_fresh), None, np.zeros((1, len(X_fresh)), int))
    slope = Scores.of(fresh[0][None], fresh_plan, outcome.calibration).by_name["slope"].estimate
    with replacing(path) as draft:
        draft.write_bytes(pickle.dumps((plan, held_out, truth, slope)))


def read_draw(path: Path) -> pd.DataFrame:
    """Return the intervals that the stored predictions give, with a column for the truth.

    Rival 0 is the model's own summary, and -1 its calibration slope. The others are its paired
    differences from each member.
    """
    plan, held_out, truths, slope = pickle.loads(path.read_bytes())
    (ours, *members), (truth, *theirs) = (
        [Scores.of(p, plan) for p in held_out],
        map(pd.Series, truths),
    )
    calibration = Scores.of(held_out[0], plan, {"slope": plan.outcome.calibration["slope"]})
    frames = [calibration.summary().assign(truth=slope), ours.summary().assign(truth=truth)]
    frames += [ours.minus(m).assign(truth=truth - t) for m, t in zip(members, theirs, strict=True)]
    return pd.concat(dict(enumerate(frames, start=-1))).dropna()


def print_results(title: str, draws: pd.DataFrame, cells: list[Cell]) -> None:
    """Print coverage and widths from a frame indexed by cell, seed, rival and metric."""
    too_high = draws["truth"] < draws["low"] - 1e-12
    too_low = draws["truth"] > draws["high"] + 1e-12
    held = ~(too_high | too_low)
    # A draw's metrics fail together, so the draw is the unit of the simulation error.
    by_draw = held.groupby(["cell", "seed"]).mean()
    n_draws = len(by_draw) // len(cells)
    print(
        f"## {title}\n\nOverall coverage {by_draw.mean():.1%} ± {by_draw.sem():.1%} (one standard "
        f"error); the truth lay below the interval in {too_high.mean():.1%} and above it in "
        f"{too_low.mean():.1%}. With {n_draws} draws a cell, one entry's standard error is about "
        f"{np.sqrt(0.95 * 0.05 / n_draws):.1%}.\n"
    )
    _print_by_cell(held, "mean", "{:.1%}".format, cells)
    print("Median width:\n")
    _print_by_cell(draws["high"] - draws["low"], "median", "{:.3f}".format, cells)


def print_slopes(draws: pd.DataFrame, cells: list[Cell]) -> None:
    held = draws["truth"].between(draws["low"], draws["high"]).groupby("cell").mean()
    medians = draws.groupby("cell").median()
    print("## The calibration slope\n")
    print_table(
        ["cell", "rows", "median estimate", "median true slope", "coverage"],
        [
            [
                c.name,
                c.n_rows,
                *(f"{medians.loc[c.key, k]:.2f}" for k in ("estimate", "truth")),
                f"{held[c.key]:.0%}",
            ]
            for c in cells
        ],
    )


def _print_by_cell(
    values: pd.Series, how: str, show: Callable[[float], str], cells: list[Cell]
) -> None:
    table = values.groupby(["cell", "metric"]).agg(how).unstack()[values.index.unique("metric")]
    table["all"] = table.mean(axis=1)
    rows = [[cell.name, cell.n_rows, *map(show, table.loc[cell.key])] for cell in cells]
    print_table(["cell", "rows", *table.columns], [*rows, ["all", "", *map(show, table.mean())]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", type=Path, required=True, help="folder for the raw draws")
    parser.add_argument("--outcome", choices=CELLS, default="classes")
    parser.add_argument("--cells", default="", help="only those with this in their name")
    parser.add_argument("--draws", type=int, default=200, help="tables per cell")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--model", default="auto", help="as for fewrows fit")
    options = parser.parse_args()

    folder = options.store / options.outcome / options.model
    folder.mkdir(parents=True, exist_ok=True)
    cells = [cell for cell in CELLS[options.outcome] if options.cells in cell.name]
    seeds = range(options.first_seed, options.first_seed + options.draws)
    paths = {(cell, seed): folder / f"{cell.key}-{seed}.pickle" for seed in seeds for cell in cells}
    missing = [(*draw, path) for draw, path in paths.items() if not path.exists()]
    calls = (delayed(run_draw)(options.model, *draw) for draw in missing)
    for done, _ in enumerate(Parallel(options.jobs, return_as="generator")(calls), start=1):
        if done % (10 * len(cells)) == 0:
            print(f"{done} of {len(missing)} draws", file=sys.stderr)
    frames = {(cell.key, seed): read_draw(path) for (cell, seed), path in paths.items()}
    draws = pd.concat(frames, names=["cell", "seed", "rival", "metric"])
    rival = draws.index.get_level_values("rival")
    print_results("The summary", draws[rival == 0], cells)
    if (rival > 0).any():
        print_results("Paired differences from the members", draws[rival > 0], cells)
    print_slopes(draws[rival < 0], cells)


if __name__ == "__main__":
    main()
