"""Windows, spreadsheets and signals. Windows is mocked, so these run anywhere."""

import os
import signal
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pytest
from openpyxl.utils.escape import unescape
from python_calamine import CalamineWorkbook

from fewrows.cli import app, console
from fewrows.core import command_line
from fewrows.core.errors import InputError
from fewrows.table import writing

FIT = "fit study.csv --target result --id sample --model equation --repeats 1 --out run"


def snapshot():
    return {path.name: path.read_bytes() for path in Path("run").iterdir()}


@pytest.mark.parametrize("again", ["--ignore grade", "--no-evaluate"])
def test_a_refit_with_a_file_open_in_excel_changes_nothing_and_says_so(fewrows, lock, again):
    fewrows(FIT)
    before = snapshot()
    lock("predictions.csv")
    status, _, err = fewrows(f"{FIT} {again}")
    assert (status, snapshot()) == (2, before)
    assert f"{Path('run/predictions.csv')}: Access is denied" in err
    assert err.endswith("such as Excel, close it. Nothing was changed.\n")


def test_an_error_after_the_files_are_written_does_not_deny_them(fewrows, monkeypatch):
    def fail(*_):
        raise OSError(5, "Input/output error")

    monkeypatch.setattr("fewrows.cli.commands.show", fail)
    assert fewrows(f"{FIT} --no-evaluate").err.endswith("Error: Input/output error.\n")
    assert "model.fewrows" in snapshot()


def test_on_windows_an_argument_is_no_pattern_but_may_start_at_home(monkeypatch):
    given = {}
    monkeypatch.setattr(app, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(app, "app", lambda words, **keywords: given.update(keywords, words=words))
    app.main(["inspect", "s[1].csv", "~/t.csv", "~x"])
    assert given["words"] == ["inspect", "s[1].csv", str(Path.home() / "t.csv"), "~x"]
    assert given["windows_expand_args"] is False


@pytest.mark.parametrize(
    ("platform", "line"),
    [
        ("win32", r'C:\run\m.fewrows "my run\\" "R&D" "a,b" "say \"no\"" ""'),
        ("darwin", r"""'C:\run\m.fewrows' 'my run\' 'R&D' a,b 'say "no"' ''"""),
    ],
)
def test_a_printed_command_is_quoted_for_the_systems_shell(monkeypatch, platform, line):
    monkeypatch.setattr(command_line, "sys", SimpleNamespace(platform=platform))
    words = ["C:\\run\\m.fewrows", "my run\\", "R&D", "a,b", 'say "no"', ""]
    assert command_line.command_line(words) == line


def test_a_workbook_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    texts = ["007", "=1+1", "#N/A", "Müller", " a\r\nb ", "bell\x07", "_x0041_", "1-2", "TRUE"]
    blocks = [{"=id": [text], "p": [0.1 * n]} for n, text in enumerate(texts)]
    writing.write_table(tmp_path / "p.xlsx", blocks, as_workbook=True)
    sheet = openpyxl.load_workbook(tmp_path / "p.xlsx").active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert [unescape(cell.value) for cell in sheet["A"]] == ["=id", *texts]
    assert [cell.value for cell in sheet["B"][1:]] == pytest.approx([b["p"][0] for b in blocks])


def test_a_table_too_long_for_a_workbook_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_SHEET_ROWS", 3)
    with pytest.raises(InputError, match="at most 3 rows"):
        writing.write_table(tmp_path / "p.xlsx", [{"p": [1, 2]}, {"p": [3]}], as_workbook=True)


def test_fit_and_predict_write_workbooks_that_match_their_csv(fewrows):
    assert fewrows(f"{FIT} --xlsx").status == 0
    for suffix in ("csv", "xlsx"):
        assert fewrows(f"predict run/model.fewrows study.csv --out new.{suffix}").status == 0
    for stem in ("run/predictions", "new"):
        header, first, *rest = (
            CalamineWorkbook.from_path(f"{stem}.xlsx")
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()
        )
        lines = Path(f"{stem}.csv").read_text("utf-8").splitlines()
        assert (",".join(header), first[0], len(rest)) == (lines[0], "000", len(lines) - 2)


def test_a_large_table_is_announced_before_it_is_read(fewrows, monkeypatch):
    monkeypatch.setattr(console, "_LARGE_FILE", 100)
    assert fewrows("fit study.csv --target absent").err.startswith("Reading the table...\nError")


@pytest.mark.skipif(os.name != "posix", reason="Windows has no SIGTERM to catch")
def test_sigterm_leaves_no_draft(fewrows, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGTERM))
    assert fewrows(FIT).status == 143
    assert snapshot() == {}


def test_want_of_memory_is_a_message(fewrows, monkeypatch):
    monkeypatch.setattr("fewrows.study.run.read_training_table", lambda *_: np.empty(2**50))
    outcome = fewrows("fit study.csv --target result")
    assert outcome.status == 2
    assert "ran out of memory" in outcome.err
