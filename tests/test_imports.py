"""What each entry point may load, seen from a fresh interpreter."""

import subprocess
import sys

import fewrows
from tests.estimators import fitted


def packages_loaded_by(*arguments):
    command = [sys.executable, "-X", "importtime", *map(str, arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = (line.split("|")[-1].strip().split(".") for line in log.splitlines())
    return {".".join(parts[:depth]) for parts in modules for depth in (1, 2)}


def test_help_imports_no_scientific_library():
    loaded = packages_loaded_by("-m", "fewrows", "--help")
    assert "typer" in loaded
    assert not loaded & {"numpy", "scipy", "sklearn", "pandas", "numba", "matplotlib"}


def test_predicting_imports_nothing_slow_that_only_fitting_needs(tmp_path):
    table, model = tmp_path / "new.csv", tmp_path / "model.fewrows"
    table.write_text("dose,age,µg,site,seen\n0.1,0.2,0.3,north,2024-03-05\n", encoding="utf-8")
    fewrows.save(fitted("auto"), model)
    loaded = packages_loaded_by("-m", "fewrows", "predict", model, table)
    assert "scipy.special" in loaded
    assert not loaded & {"numba", "matplotlib", "rich.console"}
