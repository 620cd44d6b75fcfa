"""Tables, clocks and printing for the benchmarks."""

import argparse
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

# Every third table of each full folder. They are named so that part of a folder is split alike.
_SET_ASIDE = {
    "autos", "colic", "diabetes", "glass", "hungarian", "ljubljana", "oilspill", "vehicle",
    "admissions", "dystrophy", "grub_damage", "levees", "mroz", "primary_tumor", "srbct", "urine",
    "betacarotene", "cookie_fat", "diabetes_progression", "graduation", "phd_articles",
    "process_yield", "school_absence", "yacht", "actg320", "melanoma", "rossi", "whas500",
}  # fmt: skip


def data_parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser that asks for the data folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of tables")
    return parser


def table_names(data: Path, folder: str = "tables") -> list[str]:
    return sorted(path.stem for path in (data / folder).glob("*.csv"))


def set_aside(names: list[str]) -> list[str]:
    """Return the tables that no default was chosen on."""
    return [name for name in names if name in _SET_ASIDE]


def load_table(data: Path, name: str, folder: str = "tables") -> tuple[pd.DataFrame, np.ndarray]:
    """Return the raw columns and the labels as text. Only an empty cell is missing."""
    frame = pd.read_csv(
        data / folder / f"{name}.csv",
        dtype={"target": str},
        keep_default_na=False,
        na_values=[""],
    )
    return frame.drop(columns="target"), frame["target"].to_numpy(dtype=str)


def cpu_seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """Return the median CPU time of ``work``."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return float(np.median(times))


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """Return ``function(*arguments)`` from a new interpreter, whose peak memory is its own."""
    # A spawned child would inherit this process's peak; one forked by the server does not.
    with ProcessPoolExecutor(1, mp_context=get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a Markdown table, a row at a time as each is ready."""
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
