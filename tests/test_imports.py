"""What each entry point may load, seen from a fresh interpreter."""

import os
import subprocess
import sys

import numba
import pytest

import fewrows
from fewrows.numerics.jit import jit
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
    assert not loaded & {"numba", "matplotlib", "scipy.stats", "scipy.optimize", "rich.console"}


def test_compiled_code_runs_where_no_cache_can_be_written(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("from fewrows.numerics.jit import jit\nprint(jit(lambda x: 2 * x)(21))")
    # A file in each cache folder's place stops root too, which permissions would not.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    output = subprocess.check_output([sys.executable, script], env=os.environ | places, text=True)
    assert output == "42\n"


@pytest.mark.parametrize(("suffix", "damage"), [("nbi", b""), ("nbc", b"\x80\x05 not a pickle")])
def test_a_damaged_cache_is_compiled_again_and_mended(tmp_path, monkeypatch, suffix, damage):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert jit(_double)(21) == 42
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage)
    assert jit(_double)(21) == 42
    mended = jit(_double)
    assert mended(21) == 42
    assert mended.stats.cache_hits


def _double(x):
    return 2 * x
