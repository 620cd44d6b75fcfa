"""How long the open app keeps a user waiting: for a table, and for its study."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import print_table
from tests.app.running import chromium, running_app

_SECONDS_TO_WARM_UP = 60  # Enough to compile.
_LONGEST_TASK = """window.longest = 0;
new PerformanceObserver((tasks) => {
  for (const task of tasks.getEntries()) longest = Math.max(longest, task.duration);
}).observe({type: "longtask", buffered: true});"""


def write_table(path: Path, n_rows: int, n_columns: int, seed: int) -> Path:
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n_rows, n_columns - 1)).round(3)).add_prefix("x")
    is_ill = table.x0 + table.x1 * table.x2 + rng.normal(size=n_rows) > 0
    table.assign(outcome=np.where(is_ill, "ill", "well")).to_csv(path, index=False)
    return path


def waits(page: Any, address: str, table: Path, *, run: bool) -> list[float]:
    """Return the seconds to show the table, to answer a click and to run, and any freeze."""
    page.goto(address)
    times = [time.perf_counter()]
    page.locator(".drop.large [type=file]").set_input_files(table)
    page.locator(".sheet").wait_for()
    times.append(time.perf_counter())
    page.locator("[name=target][value=outcome]").check()
    page.locator(".finding").wait_for()
    times.append(time.perf_counter())
    frozen = page.evaluate("longest") / 1000
    time.sleep(3)  # A user reads the next questions.
    started = time.perf_counter()
    if run:
        page.locator("#run").click()
        page.locator(".verdict").wait_for()
    study = time.perf_counter() - started if run else np.nan
    time.sleep(5 * run)  # The manuscript is written after the verdict is shown.
    return [*np.diff(times), study, frozen]


def measure(folder: Path) -> Iterator[list[str]]:
    with running_app(folder / "studies") as (_, address), chromium() as browser:
        page = browser.new_page()
        page.add_init_script(_LONGEST_TASK)
        time.sleep(_SECONDS_TO_WARM_UP)
        for shape, n_runs in (((300, 15), 5), ((200, 20_000), 1)):
            tables = (write_table(folder / "table.csv", *shape, seed) for seed in range(n_runs))
            medians = np.median([waits(page, address, t, run=n_runs > 1) for t in tables], axis=0)
            yield ["{} x {:,}".format(*shape), *(f"{seconds:.2f}" for seconds in medians)]


def main() -> None:
    header = ["Table", "Shown, s", "Outcome chosen, s", "Study, s", "Longest freeze, s"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, measure(Path(folder)))


if __name__ == "__main__":
    main()
