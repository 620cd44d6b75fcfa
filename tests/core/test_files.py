import os
from pathlib import Path

import pytest

from fewrows.core.errors import InputError
from fewrows.core.files import refuse_to_overwrite, replacing, replacing_all

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs modes, pipes or links")


@pytest.fixture
def paths(tmp_path):
    paths = [tmp_path / "a", tmp_path / "b"]
    for path in paths:
        path.write_text("old", "utf-8")
    return paths


def contents(folder):
    return [path.read_text("utf-8") for path in sorted(folder.iterdir())]


def write_new(paths):
    with replacing_all(paths) as drafts:
        for draft in drafts:
            draft.write_text("new", "utf-8")


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_on_the_last_file_keeps_every_old_one(paths, monkeypatch, failure):
    outcomes = [failure, None]

    def fsync(_):
        if error := outcomes.pop():
            raise error

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(type(failure)):
        write_new(paths)
    assert contents(paths[0].parent) == ["old", "old"]


def test_an_interrupt_between_two_moves_does_not_mix_runs(paths, monkeypatch):
    replace = Path.replace

    def replace_then_interrupt(draft, final):
        monkeypatch.undo()
        replace(draft, final)
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", replace_then_interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_new(paths)
    assert contents(paths[0].parent) == ["old", "old"]


def test_a_locked_file_undoes_every_move_and_is_named(paths, tmp_path, lock):
    stale = tmp_path / "stale"
    stale.write_text("stale", "utf-8")
    lock("b")
    renaming = {stale: tmp_path / "set aside"}
    with (
        pytest.raises(PermissionError) as caught,
        replacing_all([tmp_path / "first", *paths], renaming) as drafts,
    ):
        [draft.write_text("new", "utf-8") for draft in drafts]
    assert {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()} == {
        "a": "old",
        "b": "old",
        "stale": "stale",
    }
    assert caught.value.filename == str(paths[1])
    assert caught.value.__notes__ == ["Nothing was changed."]


def test_a_move_that_cannot_be_undone_is_admitted_and_its_earlier_file_kept(paths, lock):
    lock("a", "b", after_moves=1)
    with pytest.raises(PermissionError) as caught:
        write_new(paths)
    (spare,) = paths[0].parent.glob(".*")
    assert (spare.read_text("utf-8"), paths[0].read_text("utf-8")) == ("old", "new")
    assert caught.value.__notes__ == [
        f"{paths[0]} was already written; the earlier one is {spare}."
    ]


@posix_only
def test_a_private_file_stays_private(paths):
    paths[0].chmod(0o600)
    write_new(paths)
    assert paths[0].stat().st_mode & 0o777 == 0o600


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with replacing(tmp_path / "pipe") as draft:
        assert draft == tmp_path / "pipe"
    assert draft.is_fifo()


@posix_only
def test_an_input_is_recognised_through_a_link(paths, tmp_path):
    (tmp_path / "link").symlink_to(paths[0])
    with pytest.raises(InputError, match="overwrite the input"):
        refuse_to_overwrite([paths[0]], [paths[1], tmp_path / "link"])
