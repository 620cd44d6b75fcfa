import os
import subprocess
import sys

import numba
import pytest

from fewrows.core.jit import jit


def test_compiled_code_runs_where_no_cache_can_be_written(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("from fewrows.core.jit import jit\nprint(jit(lambda x: 2 * x)(21))")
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
