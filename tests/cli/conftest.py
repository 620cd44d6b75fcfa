import io
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from fewrows.cli.app import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def table(self):
        return pd.read_csv(io.StringIO(self.out), dtype=str, keep_default_na=False)


@pytest.fixture
def fewrows(capsys, tmp_path, monkeypatch):
    """Run a command line in this process, in a folder that holds study.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # No worker starts unless --jobs asks.

    def run(line):
        with pytest.raises(SystemExit) as exit_:
            main(line.split())
        return Outcome(exit_.value.code, *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def study(tmp_path):
    rng = np.random.default_rng(0)
    temperature = rng.normal(37.5, 1, 40).round(1)
    table = pd.DataFrame(
        {
            "sample": [f"{number:03}" for number in range(40)],
            "temperature": temperature,
            "grade": rng.choice(["None", "mild", "severe"], 40),
            "clinic": rng.choice(list("ABCDEFGH"), 40),
            "result": np.where(temperature + rng.normal(0, 0.3, 40) > 37.5, "+", "-1"),
        }
    )
    table.to_csv(tmp_path / "study.csv", index=False)
    return table
