"""Every Python example in the README, the manual, the docstrings and examples/ runs."""

import doctest
import inspect
import re
import runpy
from importlib import import_module
from pathlib import Path

import pytest
from matplotlib import pyplot

import fewrows
from tests.worked_pages import WORKED_PAGES, follow, pictures

pytestmark = pytest.mark.filterwarnings("ignore::fewrows.TableWarning")

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/**/*.md")) - set(WORKED_PAGES))]
QUOTATION = re.compile(r"^> (.+)", re.MULTILINE)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text(encoding="utf-8"))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_a_pages_examples_run_in_order(page):
    namespace = {}
    for block in BLOCK.findall(page.read_text(encoding="utf-8")):
        exec(compile(block, str(page), "exec"), namespace)


@pytest.mark.studies
@pytest.mark.parametrize("page", WORKED_PAGES, ids=lambda page: page.stem)
def test_a_worked_page_runs_and_gives_what_it_quotes_and_shows(page):
    printed = follow(page)
    for quotation in QUOTATION.findall(page.read_text(encoding="utf-8")):
        assert quotation in printed
    drawn = dict(pictures(page))
    assert drawn
    assert [path for path in drawn if not path.exists()] == []


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_an_example_script_runs_and_prints(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(ROOT.glob("src/**/*.py")) if ">>> " in path.read_text("utf-8")],
    ids=lambda path: str(path.relative_to(ROOT / "src")),
)
def test_every_example_in_a_docstring_runs_and_holds(path):
    module = import_module(".".join(path.relative_to(ROOT / "src").with_suffix("").parts))
    assert doctest.testmod(module) == (0, path.read_text("utf-8").count(">>> "))


@pytest.mark.parametrize("name", fewrows.__all__)
def test_a_public_name_is_in_the_reference_with_each_of_its_parameters(name):
    public = getattr(fewrows, name)
    assert f".{name}\n" in (ROOT / "docs/api.md").read_text(encoding="utf-8")
    if inspect.isfunction(public) or hasattr(public, "fit"):
        entries = re.findall(r"^([\w, ]+?)(?: :.*)?$", inspect.getdoc(public), re.MULTILINE)
        described = {word for entry in entries for word in entry.split(", ")}
        assert set(inspect.signature(public).parameters) - described == set()
