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
from tests.pictures import show_the_same, with_text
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
    stale = [path.name for path, new in drawn.items() if not show_the_same(path.read_bytes(), new)]
    assert not stale, "Redraw these with `make pictures`, and read the page again."


def test_a_picture_is_stale_if_its_words_or_its_curve_have_changed():
    def chart(word, y):
        return f'<svg><text>{word}</text><path d="M0 10L100 {y}"/></svg>'.encode()

    def image(y):
        figure, ax = pyplot.subplots(figsize=(4, 3))
        ax.plot([0, 1], [0.1, y])
        ax.set_ylim(0, 1)
        figure.savefig("line.png")
        return Path("line.png").read_bytes()

    assert show_the_same(chart("age", 50), chart("age", 50.4))
    assert not show_the_same(chart("age", 50), chart("age", 60))
    assert not show_the_same(chart("age", 50), chart("dose", 50))
    assert show_the_same(image(0.5), image(0.501))
    assert not show_the_same(image(0.5), image(0.6))
    assert not show_the_same(with_text(image(0.5), "12%"), with_text(image(0.5), "21%"))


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
        entries = re.findall(r"^\**([\w, ]+?)(?: :.*)?$", inspect.getdoc(public), re.MULTILINE)
        described = {word for entry in entries for word in entry.split(", ")}
        assert set(inspect.signature(public).parameters) - described == set()
