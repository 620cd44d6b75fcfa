"""How long a user waits for each command, beside an earlier release in the same run.

`--release` is a checkout to compare with, such as one made by `git worktree add DIR 7744a06`.
Both run in this environment, in turns, with every core and a compiler's cache of their own.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.common import data_parser, print_table

_METER = Path(__file__).with_name("meter.py")


def run(checkout: Path, scratch: Path, arguments: list[str]) -> list[float]:
    """Return the elapsed and the CPU seconds of one command, run in ``scratch``."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.endswith("_NUM_THREADS") and name != "PYTHONDONTWRITEBYTECODE"
    }
    environment |= {"PYTHONPATH": str(checkout / "src"), "NUMBA_CACHE_DIR": str(scratch / "cache")}
    command = [sys.executable, "-P", str(_METER), sys.executable, *arguments]
    measured = subprocess.check_output(command, cwd=scratch, env=environment, text=True)
    return [float(seconds) for seconds in measured.split()[:2]]


def compare(checkouts: list[Path], tables: Path, repeats: int) -> Iterator[list[str]]:
    heart, german = str(tables / "heart.csv"), str(tables / "german.csv")
    commands = [
        ("`fit heart.csv`, first run", ["fit", heart, "--target", "target"], 1),
        ("`fit heart.csv`", ["fit", heart, "--target", "target"], repeats),
        ("`predict`, heart.csv", ["predict", "fewrows-run/model.fewrows", heart], 3 * repeats),
        ("`fit german.csv`", ["fit", german, "--target", "target"], repeats),
    ]
    with tempfile.TemporaryDirectory() as before, tempfile.TemporaryDirectory() as now:
        places = list(zip(checkouts, (Path(before), Path(now)), strict=True))
        for checkout, scratch in places:  # pip does this when it installs.
            run(checkout, scratch, ["-m", "compileall", "-q", str(checkout / "src")])
        for title, arguments, n_runs in commands:
            words = ["-m", "fewrows", *arguments]
            times = [[run(*place, words) for place in places] for _ in range(n_runs)]
            (then, then_cpu), (elapsed, cpu) = np.median(times, axis=0)
            seconds = (f"{figure:.1f}" for figure in (then, elapsed, then_cpu, cpu))
            yield [title, f"{elapsed / then:.2f}", *seconds]


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--release", type=Path, required=True, help="the checkout to compare with")
    parser.add_argument("--repeats", type=int, default=1, help="runs to take the median of")
    given = parser.parse_args()
    checkouts = [given.release.resolve(), Path(__file__).resolve().parents[1]]
    header = ["Command", "Ratio", "Release, s", "Now, s", "Release, CPU s", "Now, CPU s"]
    print_table(header, compare(checkouts, given.data.resolve() / "tables", given.repeats))


if __name__ == "__main__":
    main()
