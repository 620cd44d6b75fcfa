"""Does the signal test keep its level and its power, and do the 95% intervals hold the truth?

Each draw cross-validates a model on a simulated table, fits it on all of that table, and scores it
on fresh rows. The fits are kept in --store, so a stopped run resumes, and a change to a test or an
interval is checked without fitting again. Use a new folder after changing the models.
"""

import argparse
import time
from collections.abc import Iterable
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.classical import classical_p_value
from benchmarks.common import print_table
from benchmarks.coverage_cells import CELLS, Cell
from benchmarks.coverage_draws import stored_draw
from benchmarks.coverage_reading import PUBLISHED, Line, Reading
from fewrows.outcomes import intervals

# For each constant: the values to try, and the family and metrics that it bears on most.
_CONSTANTS = {
    "UNSEEN_LOSS": ((0.5, 1.0, 1.5, 2.0), "scores", ["r2", "brier", "log_loss"]),
    "PESSIMISM": ((0.0, 0.25, 0.5, 0.75), "scores", ["r2", "interval_coverage"]),
    "SKEW_VARIANCE": ((0.0, 5.0, 10.0, 15.0), "scores", ["rmse"]),
    "MOST_UNSTABLE": ((1.0, 0.9, 0.75, 0.5), "calibration", ["slope"]),
}
_LEAST_DRAWS = 20  # Of an interval in a cell, for its coverage to be worth a look.


def frame_of(lines: Iterable[tuple[Cell, int, Line]]) -> pd.DataFrame:
    frame = pd.DataFrame(
        {"cell": cell.key, "has_signal": cell.signal > 0, "seed": seed, **line._asdict()}
        for cell, seed, line in lines
    )
    return frame.assign(
        held=frame.truth.between(frame.low - 1e-12, frame.high + 1e-12),
        width=frame.high - frame.low,
        squared_error=(frame.estimate - frame.truth) ** 2,
    )


def described(lines: pd.DataFrame) -> list[str]:
    """Return the coverage, that of the worst cell and of the worst entry, and the relative width.

    An entry is one metric in one cell. The width that it needs is 3.92 root mean squared errors.
    """
    entries = lines.groupby(["cell", "metric"]).agg(
        n=("held", "size"),
        **{k: (k, "mean") for k in ("held", "width", "squared_error", "has_signal")},
    )
    widths = (entries.width / (3.92 * np.sqrt(entries.squared_error)))[entries.has_signal > 0]
    cells = lines.groupby("cell").agg(held=("held", "mean"), n=("seed", "nunique"))
    by_draw = lines.groupby(["cell", "seed"]).held.mean()  # A draw's metrics fail together.
    cells, entries = (table.held[table.n >= _LEAST_DRAWS] for table in (cells, entries))
    return [
        f"{lines.held.mean():.1%} ± {by_draw.sem():.1%}",
        f"{cells.min():.0%}" if len(cells) else "",
        f"{(entries < 0.9).sum()} of {len(entries)}, least {entries.min():.0%}"
        if len(entries)
        else "",
        f"{widths.mean():.2f}",
    ]


def print_intervals(lines: pd.DataFrame, by: list[str]) -> None:
    header = [*by, "coverage", "worst cell", "entries under 90%", "width / needed"]
    print_table(header, ([*key, *described(part)] for key, part in lines.groupby(by, sort=False)))


def print_tests(readings: list[tuple[Cell, int, Reading]]) -> None:
    found = pd.DataFrame(
        {"cell": cell.key, **reading.p_values(), "classical": _classical(cell, reading)}
        for cell, _, reading in readings
    ).set_index("cell")
    claims = (found <= 0.05).where(found.notna()).astype(float).groupby("cell", sort=False).mean()
    noise = claims.index.str.contains("none")
    claims.loc["all without a signal"] = claims[noise].mean()
    claims["ratio"] = (claims.study / claims.classical).where(claims.classical >= 0.7)
    shown = claims.map(lambda share: "" if np.isnan(share) else f"{share:.3f}")
    print_table(["cell", *shown.columns], shown.itertuples())


def _classical(cell: Cell, reading: Reading) -> float:
    """The usual tests do not hold for more columns than rows, or for groups without a number."""
    X, y, groups = reading.draw["table"]
    if cell.n_columns >= cell.n_rows or (groups is not None and cell.outcome != "number"):
        return np.nan
    return classical_p_value(cell.outcome, X, y, groups)


def derive_constants(readings: list[tuple[Cell, int, Reading]]) -> None:
    """Print what each constant does while the others stay as they are."""
    for name, (values, family, metrics) in _CONSTANTS.items():
        concerned = [entry for entry in readings if entry[2].truth.index.isin(metrics).any()]
        rows = []
        for value in values:
            with patch.object(intervals, name, value):
                found = ((*at, line) for *at, r in concerned for line in r.some(family, metrics))
                rows.append([value, *described(frame_of(found))])
        print_table([name, "coverage", "worst cell", "entries under 90%", "width / needed"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", type=Path, required=True, help="folder for the fits")
    parser.add_argument("--model", choices=["equation", "blend"], default="equation")
    parser.add_argument("--cells", default="", help="only those with this in their name")
    parser.add_argument("--draws", type=int, default=100, help="tables per cell")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--derive", action="store_true", help="try other values of the constants")
    parser.add_argument("--lines", type=Path, help="also write every interval to this CSV file")
    options = parser.parse_args()

    readings = [
        (cell, seed, Reading(cell, stored_draw(options.store, options.model, cell, seed)))
        for seed in range(options.first_seed, options.first_seed + options.draws)
        for cell in CELLS
        if options.cells in cell.key
    ]
    if options.derive:
        derive_constants(readings)
        return
    print_tests(readings)
    lines = frame_of(
        (cell, seed, line)
        for cell, seed, reading in readings
        for line in (*reading.main_lines(), *reading.further_lines())
    )
    if options.lines:
        lines.to_csv(options.lines, index=False)
    print_intervals(lines, ["family"])
    print_intervals(lines[lines.family != PUBLISHED].assign(all="all"), ["all"])
    print_intervals(lines[lines.family == "scores"], ["metric"])
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
