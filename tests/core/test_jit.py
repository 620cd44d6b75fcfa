import os
import subprocess
import sys

import numba
import pytest

from fewrows.core.jit import _discard_unfinished, jit


def test_compiled_code_runs_where_no_cache_can_be_written(tmp_path):
    script = tmp_path / "script.py"
    script.write_bytes(b"from fewrows.core.jit import jit\nprint(jit(lambda x: 2 * x)(21))")
    # A file in each cache folder's place stops root too, which permissions would not.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    output = subprocess.check_output([sys.executable, script], env=os.environ | places)
    assert output.strip() == b"42"


@pytest.mark.parametrize(("suffix", "damage"), [("nbi", b""), ("nbc", b"\x80\x05 not a pickle")])
def test_a_damaged_cache_is_compiled_again_and_mended(tmp_path, monkeypatch, suffix, damage):
    def next_run():
        _discard_unfinished.cache_clear()
        compiled = jit(_double)
        assert compiled(21) == 42
        return compiled.stats

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    next_run()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage)
    assert not next_run().cache_hits
    assert next_run().cache_hits


def _double(x):
    return 2 * x
