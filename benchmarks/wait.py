"""How long a user waits for each command, with every core and a compiler's cache of its own.

`--release` is another checkout, which is then timed too, in turns and in the same environment.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import data_parser, print_table

_METER = Path(__file__).with_name("meter.py")


def run(checkout: Path, scratch: Path, arguments: list[str]) -> list[float]:
    """Run a command in ``scratch``. Return its elapsed and CPU seconds, and its peak megabytes."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.endswith("_NUM_THREADS") and name != "PYTHONDONTWRITEBYTECODE"
    }
    environment |= {"PYTHONPATH": str(checkout / "src"), "NUMBA_CACHE_DIR": str(scratch / "cache")}
    command = [sys.executable, "-P", str(_METER), sys.executable, *arguments]
    measured = subprocess.check_output(command, cwd=scratch, env=environment, text=True)
    return [float(figure) for figure in measured.split()]


def compare(checkouts: list[Path], tables: Path, repeats: int) -> Iterator[list[str]]:
    heart, german = str(tables / "heart.csv"), str(tables / "german.csv")
    commands = [
        ("`fit heart.csv`, first run", ["fit", heart, "--target", "target"], 1),
        ("`fit heart.csv`", ["fit", heart, "--target", "target"], repeats),
        ("`predict`, heart.csv", ["predict", "fewrows-run/model.fewrows", heart], 3 * repeats),
        ("`fit german.csv`", ["fit", german, "--target", "target"], repeats),
    ]
    with TemporaryDirectory() as now, TemporaryDirectory() as before:
        places = list(zip(checkouts, (Path(now), Path(before)), strict=False))
        for checkout, scratch in places:  # pip does this when it installs.
            run(checkout, scratch, ["-m", "compileall", "-q", str(checkout / "src")])
        for title, arguments, n_runs in commands:
            words = ["-m", "fewrows", *arguments]
            times = [[run(*place, words) for place in places] for _ in range(n_runs)]
            yield [title, *(f"{figure:.1f}" for figure in np.median(times, axis=0).flat)]


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--release", type=Path, help="a checkout to compare with")
    parser.add_argument("--repeats", type=int, default=1, help="runs to take the median of")
    given = parser.parse_args()
    checkouts = [Path(__file__).resolve().parents[1]]
    header = ["Command", "Elapsed s", "CPU s", "Peak MB"]
    if given.release:
        checkouts.append(given.release.resolve())
        header += [f"Release: {name}" for name in header[1:]]
    print_table(header, compare(checkouts, given.data.resolve() / "tables", given.repeats))


if __name__ == "__main__":
    main()
