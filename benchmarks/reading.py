"""CPU time of reading a clean numeric CSV file, over that of pandas.read_csv.

python -m benchmarks.reading [--scale 1]
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.common import cpu_seconds, print_table
from fewrows import TableEncoder, read_table
from fewrows.table.columns.schema import Schema
from fewrows.table.files.options import ReadOptions
from fewrows.table.inspection import inspect_table
from fewrows.table.new_rows import open_new_rows
from fewrows.table.training import Roles, read_training_table

SHAPES = [(100_000, 20), (200, 20_000)]
DIGITS = {"4 decimals": "%.4f", "17 digits": "%.17g"}


def write_table(path: Path, n_rows: int, n_columns: int, digits: str) -> None:
    """Write normal numbers and a column of labels."""
    rng = np.random.default_rng(0)
    with path.open("w", encoding="utf-8") as file:
        print(*(f"x{j}" for j in range(n_columns)), "outcome", sep=",", file=file)
        form = ",".join([digits] * n_columns)
        for row in rng.normal(size=(n_rows, n_columns)):
            print(form % tuple(row), "yes" if row[0] > 0 else "no", sep=",", file=file)


def stream(path: Path, schema: Schema) -> None:
    """Do what `fewrows predict` does before the model sees the rows."""
    with open_new_rows(path, schema, ReadOptions()) as rows:
        for _ in rows:
            pass


def measure(path: Path) -> list[str]:
    train = partial(read_training_table, path, Roles(target="outcome"), ReadOptions())
    schema = TableEncoder().fit(train().features).model_.schema
    readers: list[Callable[[], object]] = [
        partial(read_table, path),
        train,
        partial(inspect_table, path, ReadOptions()),
        partial(stream, path, schema),
    ]
    theirs = cpu_seconds(partial(pd.read_csv, path), repeats=3)
    return [f"{theirs:.2f}", *(f"{cpu_seconds(reader) / theirs:.1f}" for reader in readers)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="shrinks the longer side")
    scale = parser.parse_args().scale
    rows = []
    with TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for shape in SHAPES:
            n_rows, n_columns = (int(n * scale) if n == max(shape) else n for n in shape)
            for name, digits in DIGITS.items():
                write_table(path, n_rows, n_columns, digits)
                rows.append([f"{n_rows:,} x {n_columns:,}", name, *measure(path)])
    print_table(["table", "numbers", "pandas s", "read_table", "fit", "inspect", "predict"], rows)


if __name__ == "__main__":
    main()
