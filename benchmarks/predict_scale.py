"""Time and peak memory of `fewrows predict` on a long file.

python -m benchmarks.predict_scale [--rows 1000000]
"""

import argparse
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.common import in_fresh_process, print_table
from benchmarks.meter import peak_megabytes
from fewrows import AutoClassifier, save
from fewrows.cli.app import main as fewrows

TRAINING_ROWS, NUMBERS, CATEGORIES, BLOCK = 500, 16, 4, 50_000


def table(n_rows: int, rng: np.random.Generator) -> pd.DataFrame:
    frame = pd.DataFrame(rng.normal(size=(n_rows, NUMBERS)).round(4)).add_prefix("x")
    for index in range(CATEGORIES):
        frame[f"c{index}"] = rng.choice(["north", "south", "east", "west"], n_rows)
    return frame


def predict(model: Path, rows: Path, out: Path) -> tuple[float, float]:
    start = time.process_time()
    with suppress(SystemExit):
        fewrows(["predict", str(model), str(rows), "--out", str(out)])
    return time.process_time() - start, peak_megabytes()


def measure(n_rows: int, folder: Path) -> list[str]:
    model, rows, out = folder / "model.fewrows", folder / "rows.csv", folder / "out.csv"
    rng = np.random.default_rng(0)
    X = table(TRAINING_ROWS, rng)
    signal = X["x0"] * X["x1"] + X["x2"] + (X["c0"] == "north")
    save(AutoClassifier().fit(X, signal + rng.normal(size=len(X)) > 0), model)
    for start in range(0, n_rows, BLOCK):
        block = table(min(BLOCK, n_rows - start), rng)
        block.to_csv(rows, mode="a", header=start == 0, index=False)
    seconds, megabytes = in_fresh_process(predict, model, rows, out)
    with out.open() as written:
        n_written = sum(1 for _ in written) - 1
    size = rows.stat().st_size / 1e6
    return [f"{n_rows:,}", f"{size:.0f}", f"{n_written:,}", f"{seconds:.1f}", f"{megabytes:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    n_rows = parser.parse_args().rows
    print(f"{NUMBERS} numbers and {CATEGORIES} categories; a blend of {TRAINING_ROWS} rows.\n")
    with TemporaryDirectory() as folder:
        header = ["rows in", "file MB", "rows out", "CPU s", "peak MB"]
        print_table(header, [measure(n_rows, Path(folder))])


if __name__ == "__main__":
    main()
